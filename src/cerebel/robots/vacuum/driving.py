"""From a policy to a controller. A policy is a static network from ``INPUTS`` to the two wheel speeds."""

from typing import Any

import numpy as np

from cerebel.control import Controller, Law, Run, call, helper
from cerebel.network import Channel
from cerebel.robots.vacuum.robot import (
    BUMP_LEFT,
    BUMP_RIGHT,
    DROP_LEFT,
    DROP_RIGHT,
    SAMPLE_TIME,
    SENSORS,
    TOP_SPEED,
    WHEELS,
)
from cerebel.support.arrays import Floats

WANDER = Channel("wander")
"""A random number, redrawn every 2 s. It is the controllers' reference."""

INPUTS = (*SENSORS, Channel("last_turn", "m/s", -TOP_SPEED, TOP_SPEED), WANDER)
"""``last_turn`` is half of the right wheel's last command minus the left's."""


def controller(policy: Any, description: str = "", *, reflex: bool = False) -> Controller:
    """Drive by a policy. With ``reflex``, a bump or a drop overrides it with a spin of 0.4 to 1.5 s."""
    law = Law(_drive, state=[0.0, 0.0] if reflex else [], networks=[policy])
    return Controller(law, [WANDER], SENSORS, WHEELS, SAMPLE_TIME, (-TOP_SPEED, TOP_SPEED), description=description)


def inputs_during(run: Run) -> Floats:
    """What the policy was given in each row, (rows, len(INPUTS))."""
    turns = (run.commands[:-1, 1] - run.commands[:-1, 0]) / 2
    return np.column_stack([run.measured, np.append(0.0, turns), run.reference])


@helper
def positive(x: Any) -> Any:
    """1 where ``x`` is above zero, and otherwise 0, without a branch."""
    return np.fmax(np.sign(x), 0.0)


@helper
def gather_inputs(reference: Any, measured: Any, command: Any, inputs: Any) -> None:
    """Write a policy's inputs, inside a law."""
    for i in range(len(measured)):
        inputs[i] = measured[i]
    inputs[-2], inputs[-1] = (command[1] - command[0]) / 2, reference[0, 0]


def _drive(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    inputs = np.empty(len(measured) + 2, command.dtype)
    gather_inputs(reference, measured, command, inputs)
    wheels = call(networks, 0, inputs)
    command[0], command[1] = wheels[0], wheels[1]
    if len(state):
        _reflex(reference[0, 0], measured, state, command)


@helper
def _reflex(wander: Any, measured: Any, state: Any, command: Any) -> None:
    """``state`` is the rows of spinning that remain, and the right wheel's speed during them."""
    left, right = measured[DROP_LEFT] + measured[BUMP_LEFT], measured[DROP_RIGHT] + measured[BUMP_RIGHT]
    alarm, idle = positive(left + right), 1 - positive(state[0])
    fresh = 1 - positive(np.abs(state[1]))  # a spin that follows another keeps its direction
    remaining = state[0] + alarm * idle * np.rint(9.5 + 5.5 * wander)
    spinning = positive(remaining)
    state[0] = remaining - spinning
    state[1] = spinning * (state[1] + fresh * TOP_SPEED * (1 - 2 * positive(left - right)))
    command[0], command[1] = (1 - spinning) * command[0] - state[1], (1 - spinning) * command[1] + state[1]
