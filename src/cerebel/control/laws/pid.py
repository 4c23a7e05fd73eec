"""PID control with anti-windup, and no control at all."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks
from cerebel.control.arithmetic import clip, helper
from cerebel.control.controller import Controller, Law
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

PID_PARAMETERS, PID_STATES = 5, 6


def pid(
    kp: ArrayLike,
    ki: ArrayLike = 0.0,
    kd: ArrayLike = 0.0,
    *,
    sample_time: float,
    measured: checks.Names = "y",
    commands: checks.Names = "u",
    filter_time: ArrayLike = 0.0,
    derivative_weight: ArrayLike = 0.0,
    **settings: Any,
) -> Controller:
    """One PID loop from each measurement to the command in the same place.

        u = kp (r - y) + ki integral(r - y) + kd s / (filter_time s + 1) (derivative_weight r - y)

    Each gain is one number, or one for each loop. The integral starts at the present command, and does not grow
    against a limit or a rate limit. ``settings`` go to ``Controller``: ``limits``, ``rate_limits`` and ``lag``.
    """
    measured, commands = checks.channels(measured), checks.channels(commands)
    if len(measured) != len(commands):
        raise InputError(f"A PID pairs each measurement with a command, but got {len(measured)} and {len(commands)}.")
    gains = pid_parameters(len(commands), sample_time, kp, ki, kd, filter_time, derivative_weight)
    law = Law(_pid, gains, np.zeros(PID_STATES * len(commands)))
    return Controller(law, measured, measured, commands, sample_time, **{"description": "PID", **settings})


def pid_parameters(
    loops: int,
    sample_time: float,
    kp: ArrayLike,
    ki: ArrayLike = 0.0,
    kd: ArrayLike = 0.0,
    filter_time: ArrayLike = 0.0,
    derivative_weight: ArrayLike = 0.0,
) -> Floats:
    """Discretise the gains for ``pid_step``, by backward differences."""
    h, lag = checks.positive("The sample time", sample_time), checks.each("filter_time", filter_time, loops, least=0)
    named = {"kp": kp, "ki": ki, "kd": kd, "derivative_weight": derivative_weight}
    p, i, d, weight = (checks.each(name, value, loops) for name, value in named.items())
    return np.column_stack([p, i * h, d / (lag + h), lag / (lag + h), weight]).ravel()


@helper
def pid_step(loop: int, target: Any, reading: Any, feedforward: Any, applied: Any, p: Floats, state: Any) -> Any:
    """Advance one loop and give its command, ``feedforward`` included. ``applied`` is its last command.

    Loop i uses the i-th group of ``PID_PARAMETERS`` values in ``p``, and of ``PID_STATES`` zeros in ``state``.
    """
    g, s = loop * PID_PARAMETERS, loop * PID_STATES
    started, error = state[s], target - reading
    command = p[g] * error + feedforward
    if p[g + 2]:
        signal = p[g + 4] * target - reading
        state[s + 1] = p[g + 3] * state[s + 1] + p[g + 2] * started * (signal - state[s + 2])
        state[s + 2] = signal
        command = command + state[s + 1]
    if p[g + 1]:
        # Take back as much of the last increment as the limits cut off.
        undone = clip(applied - state[s + 3], np.fmin(-state[s + 4], 0.0), np.fmax(-state[s + 4], 0.0))
        state[s + 4] = p[g + 1] * error
        state[s + 5] = state[s + 5] + undone + state[s + 4] + (1 - started) * applied
        state[s + 3] = command = command + state[s + 5]
    state[s] = 1.0
    return command


def _pid(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    for i in range(len(command)):
        command[i] = pid_step(i, reference[0, i], measured[i], 0.0, command[i], p, state)


def open_loop(commands: checks.Names, sample_time: float, **settings: Any) -> Controller:
    """Pass the reference straight to the plant, as in an identification experiment."""
    commands = checks.channels(commands)
    return Controller(Law(_pass), commands, (), commands, sample_time, **{"description": "open loop", **settings})


def _pass(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    for i in range(len(command)):
        command[i] = reference[0, i]
