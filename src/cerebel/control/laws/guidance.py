"""Laws that say where to move: Kanayama's for a wheeled robot, and steering towards a waypoint."""

from typing import Any

import numpy as np

from cerebel.control import checks
from cerebel.control.arithmetic import call, helper
from cerebel.control.controller import Controller, Law
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

_TINY = 1e-12


def kanayama(
    forward: float = 2.0,
    lateral: float = 100.0,
    heading: float = 2.0,
    *,
    sample_time: float,
    measured: checks.Names = ("x", "y", "heading"),
    commands: checks.Names = ("speed", "turn_rate"),
    network: Any = None,
    **settings: Any,
) -> Controller:
    """Track a moving pose. The reference is (x, y, heading, vd, wd), and the commands a speed and a turn rate.

        V = vd cos E3 + forward E1;   W = wd + lateral vd E2 + heading sin E3

    E is the pose's error in the robot's own frame. A ``network`` from (vd, wd, E1, E2, E3) to (V, W) replaces those
    equations. ``settings`` go to ``Controller``.
    """
    measured, commands = checks.channels(measured), checks.channels(commands)
    if (len(measured), len(commands)) != (3, 2):
        raise InputError("Kanayama's law measures x, y and a heading, and commands a speed and a turn rate.")
    law = Law(_kanayama, [forward, lateral, heading]) if network is None else Law(_learned_pose, networks=[network])
    _check_network(law, 5, 2)
    settings = {"description": "Kanayama's law" if network is None else "kinematic network", **settings}
    return Controller(law, measured + commands, measured, commands, sample_time, **settings)


@helper
def pose_error(wanted: Any, pose: Any) -> tuple[Any, Any, Any]:
    """How far the wanted pose lies ahead, to the left, and turned, within half a turn."""
    east, north, turn = wanted[0] - pose[0], wanted[1] - pose[1], wanted[2] - pose[2]
    cos, sin = np.cos(pose[2]), np.sin(pose[2])
    return cos * east + sin * north, cos * north - sin * east, turn - 2 * np.pi * np.rint(turn / (2 * np.pi))


@helper
def kanayama_speeds(wanted: Any, pose: Any, gains: Floats) -> tuple[Any, Any]:
    """V and W for one row of the reference, with the three gains of ``kanayama``."""
    ahead, left, turn = pose_error(wanted, pose)
    speed = wanted[3] * np.cos(turn) + gains[0] * ahead
    return speed, wanted[4] + gains[1] * wanted[3] * left + gains[2] * np.sin(turn)


def _kanayama(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    command[0], command[1] = kanayama_speeds(reference[0], measured, p)


def _learned_pose(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    ahead, left, turn = pose_error(reference[0], measured)
    command[0], command[1] = call(networks, 0, (reference[0, 3], reference[0, 4], ahead, left, turn))


def steering(
    network: Any = None, *, sample_time: float, measured: checks.Names = ("x", "y", "z"), **settings: Any
) -> Controller:
    """Head for the waypoint that the reference gives, in any number of dimensions.

    The commands are a unit direction, ``direction_x`` and so on, and then the ``distance`` left. A ``network`` maps the
    direction that is wanted to the one to command, and so undoes a drift. ``settings`` go to ``Controller``.
    """
    measured = checks.channels(measured)
    law = Law(_steer, [network is not None], networks=[] if network is None else [network])
    _check_network(law, len(measured), len(measured))
    commands = [*(f"direction_{channel.name}" for channel in measured), "distance"]
    return Controller(law, measured, measured, commands, sample_time, **{"description": "steering", **settings})


@helper
def normalise(vector: Any) -> Any:
    """Scale a vector to unit length in place, and give the length that it had. A zero vector stays zero."""
    squares = 0.0
    for value in vector:
        squares = squares + value * value
    length = np.sqrt(squares)
    for i in range(len(vector)):
        vector[i] = vector[i] / np.fmax(length, _TINY)
    return length


def _steer(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    direction = command[:-1]
    for i in range(len(direction)):
        direction[i] = reference[0, i] - measured[i]
    command[-1] = normalise(direction)
    if p[0]:
        for i, corrected in enumerate(call(networks, 0, direction)):
            direction[i] = corrected
        normalise(direction)


def _check_network(law: Law, n_inputs: int, n_outputs: int) -> None:
    for network in law.networks:
        if (network.n_inputs, network.n_outputs) != (n_inputs, n_outputs):
            raise InputError(f"This law needs a network from {n_inputs} values to {n_outputs}, not {network}.")
