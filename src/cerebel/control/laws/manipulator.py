"""Laws for arms and other rigid bodies with one actuator to a joint: computed torque and sliding mode.

Both measure the n joint angles q and estimate their speeds. Their reference is the wanted angles qd, then speeds, then
accelerations: 3 n columns. ``model`` is the nominal inverse dynamics, a static network or model from (q, q', q'') to
the torques, or from (q, q', v, a) to M(q) a + C(q, q') v + G(q). ``trace`` makes one from a Python function.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks
from cerebel.control.arithmetic import call, clip, helper
from cerebel.control.controller import Controller, Law, static_network
from cerebel.network import Channel, Graph, Network
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

# p starts with what all joints share, and then has one row for each of the law's gains.
_STEP, _SMOOTHING, _LAG_FREE, _POWER, _PATCH, _CORNER, _LEAKAGE, _FEATURES, _ADAPTS, _GAINS = range(10)
_KP, _KD, _KI = range(3)
_SLOPE, _TERMINAL, _REACHING, _SWITCHING, _BOUNDARY, _RATE, _WEIGHTS = range(7)
# The state is a flag that it has started, these rows, and then the law's own.
_LAST, _SPEED, _WANTED, _OWN = range(4)


def computed_torque(
    model: Any,
    kp: ArrayLike,
    kd: ArrayLike,
    ki: ArrayLike = 0.0,
    *,
    sample_time: float,
    measured: checks.Names,
    commands: checks.Names,
    smoothing: float = 0.25,
    lag_free: bool = False,
    **settings: Any,
) -> Controller:
    """Tau = M (qd'' + kd e' + kp e + ki integral(e)) + C q' + G, with e = qd - q.

    The integral pauses while its joint is at a limit. Speeds come from v += smoothing (difference / h - v), which
    lags; with ``lag_free`` that filter gives e' instead, and q' = qd' - e'. ``settings`` go to ``Controller``.
    """
    n = len(measured := checks.channels(measured))
    gains = [checks.each(name, value, n) for name, value in {"kp": kp, "kd": kd, "ki": ki}.items()]
    p = np.concatenate([_shared(sample_time, smoothing, lag_free), *gains])
    law = Law(_computed_torque, p, np.zeros(1 + (_OWN + 1) * n), [_nominal(model, n)])
    return _controller(law, measured, commands, sample_time, {"description": "computed torque", **settings})


def sliding_mode(
    model: Any,
    slope: ArrayLike,
    gain: ArrayLike,
    switching: ArrayLike = 0.0,
    *,
    sample_time: float,
    measured: checks.Names,
    commands: checks.Names,
    terminal: ArrayLike = 0.0,
    power: float = 1 / 3,
    patch: float = 0.01,
    boundary: ArrayLike = 0.05,
    features: Any = None,
    weights: ArrayLike | None = None,
    adaptation: ArrayLike = 0.0,
    leakage: float = 1e-4,
    smoothing: float = 0.25,
    lag_free: bool = False,
    **settings: Any,
) -> Controller:
    """Sliding mode on a linear or fast terminal surface, with a network for the torque that the model misses.

        s = e' + slope e + terminal sign(e) |e|^power
        tau = M (q'' + s') + C (q' + s) + G + gain s + switching clip(s / boundary, -1, 1) + W H
        W' = adaptation (s H - leakage W)

    Parameters
    ----------
    patch
        Below this |e| a quadratic replaces the power, whose slope is infinite at zero. A wider patch chatters less.
    features
        A static network from (q, qd, qd', qd'') to the m values H.
    weights
        W, (n, m); zero by default. With no ``adaptation`` it is frozen. Adaptation pauses while a joint is at a limit.
    smoothing, lag_free, settings
        As for ``computed_torque``.
    """
    n = len(measured := checks.channels(measured))
    networks = [_nominal(model, n), *([] if features is None else [static_network(features)])]
    if networks[-1].n_inputs != 4 * n:
        raise InputError(f"The features must take (q, qd, qd', qd''), {4 * n} values, not {networks[-1].n_inputs}.")
    m = 0 if features is None else networks[1].n_outputs
    start = checks.each("weights", 0.0 if weights is None else weights, n * m)
    named = {"slope": slope, "terminal": terminal, "gain": gain, "switching": switching, "boundary": boundary}
    gains = [checks.each(name, value, n, least=0) for name, value in {**named, "adaptation": adaptation}.items()]
    checks.positive("boundary", gains[_BOUNDARY].min())
    adapts = gains[_RATE].any()
    if not m and (adapts or weights is not None):
        raise InputError("Weights and adaptation need features.")
    shared = _shared(sample_time, smoothing, lag_free)
    shared[_POWER:] = checks.positive("power", power), checks.positive("patch", patch), patch**power, leakage, m, adapts
    state = np.concatenate([np.zeros(1 + _OWN * n), start if adapts else []])
    law = Law(_sliding_mode, np.concatenate([shared, *gains, start]), state, networks)
    return _controller(law, measured, commands, sample_time, {"description": "sliding mode", **settings})


def _shared(sample_time: float, smoothing: float, lag_free: bool) -> Floats:
    if not 0 < smoothing <= 1:
        raise InputError(f"smoothing must be above 0 and at most 1, not {smoothing}.")
    return np.pad([sample_time, smoothing, float(lag_free)], (0, _GAINS - _POWER))


def _nominal(model: Any, n: int) -> Network:
    network = static_network(model)
    if network.n_outputs != n or network.n_inputs not in (3 * n, 4 * n):
        raise InputError(f"The model must map {3 * n} or {4 * n} values to {n} torques, but it is {network}.")
    if network.n_inputs == 4 * n:
        return network
    graph = Graph(4 * n)
    return graph.build(graph.call(network, graph.inputs.reshape(4, n)[[0, 2, 3]]))


def _controller(law: Law, angles: Any, commands: checks.Names, sample_time: float, settings: Any) -> Controller:
    if len(commands := checks.channels(commands)) != len(angles):
        raise InputError(f"Each joint needs an angle and a torque, but got {len(angles)} and {len(commands)}.")
    rates = [Channel(f"{c.name}_{rate}") for rate in ("speed", "acceleration") for c in angles]
    return Controller(law, [*angles, *rates], angles, commands, sample_time, **settings)


@helper
def _joint_speed(i: int, reference: Any, measured: Any, p: Floats, state: Any) -> Any:
    n = len(measured)
    last, speed = 1 + _LAST * n + i, 1 + _SPEED * n + i
    signal = measured[i] - reference[0, i] if p[_LAG_FREE] else measured[i]
    state[speed] = state[speed] + p[_SMOOTHING] * (state[0] * (signal - state[last]) / p[_STEP] - state[speed])
    state[last] = signal
    return state[speed] + reference[0, n + i] if p[_LAG_FREE] else state[speed]


@helper
def _unsaturated(i: int, command: Any, state: Any) -> Any:
    """1 if joint i was given the torque that the law last asked for, else 0."""
    return 1 - np.sign(abs(command[i] - state[1 + _WANTED * len(command) + i]))


def _computed_torque(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    n = len(command)
    k, motion = p[_GAINS:].reshape(-1, n), np.empty(4 * n, command.dtype)
    for i in range(n):
        speed, error = _joint_speed(i, reference, measured, p, state), reference[0, i] - measured[i]
        integral = 1 + _OWN * n + i
        state[integral] = state[integral] + p[_STEP] * _unsaturated(i, command, state) * error
        feedback = k[_KP, i] * error + k[_KD, i] * (reference[0, n + i] - speed) + k[_KI, i] * state[integral]
        motion[i], motion[n + i], motion[2 * n + i] = measured[i], speed, speed
        motion[3 * n + i] = reference[0, 2 * n + i] + feedback
    torque = call(networks, 0, motion)
    for i in range(n):
        state[1 + _WANTED * n + i] = command[i] = torque[i]
    state[0] = 1.0


@helper
def patched_power(error: Any, power: float, patch: float, corner: float) -> tuple[Any, Any]:
    """sign(e) |e|^power and its slope, made quadratic within ``patch`` of zero. ``corner`` is patch^power."""
    inner, outer = np.fmin(abs(error), patch) / patch, np.fmax(abs(error), patch)
    raised = outer**power
    value = corner * (inner * (2 - power + (power - 1) * inner) - 1) + raised
    return np.sign(error) * value, 2 * (1 - power) * corner / patch * (1 - inner) + power * raised / outer


def _sliding_mode(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    n, m = len(command), int(p[_FEATURES])
    k, motion = p[_GAINS:].reshape(-1, n), np.empty(4 * n, command.dtype)
    if m:
        for i in range(n):
            motion[i] = measured[i]
        for i in range(3 * n):
            motion[n + i] = reference[0, i]
        features = call(networks, 1, motion)
    weights = state[1 + _OWN * n :] if p[_ADAPTS] else p[_GAINS + _WEIGHTS * n :]
    for i in range(n):
        speed, error = _joint_speed(i, reference, measured, p, state), reference[0, i] - measured[i]
        pull, steepness = k[_SLOPE, i] * error, k[_SLOPE, i]
        if k[_TERMINAL, i]:
            value, slope = patched_power(error, p[_POWER], p[_PATCH], p[_CORNER])
            pull, steepness = pull + k[_TERMINAL, i] * value, steepness + k[_TERMINAL, i] * slope
        motion[i], motion[n + i], motion[2 * n + i] = measured[i], speed, reference[0, n + i] + pull
        motion[3 * n + i] = reference[0, 2 * n + i] + steepness * (reference[0, n + i] - speed)
        surface, pace = motion[2 * n + i] - speed, p[_STEP] * k[_RATE, i] * _unsaturated(i, command, state)
        command[i] = k[_REACHING, i] * surface + k[_SWITCHING, i] * clip(surface / k[_BOUNDARY, i], -1.0, 1.0)
        step, kept = pace * surface, 1 - pace * p[_LEAKAGE]
        for j in range(m):
            command[i] = command[i] + weights[i * m + j] * features[j]
            if p[_ADAPTS]:
                weights[i * m + j] = kept * weights[i * m + j] + step * features[j]
    torque = call(networks, 0, motion)
    for i in range(n):
        state[1 + _WANTED * n + i] = command[i] = command[i] + torque[i]
    state[0] = 1.0
