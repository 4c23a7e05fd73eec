"""The two control laws, as networks whose named layers hold what is tuned.

Both work in units of half a range. With e = target - y, the feedback is

    v = kp e + ki sum(e) + kd lowpass(change of (weight target - y))

For the PID the target is the reference, and v is the command. The learned law reads how the reference is about to move
and has just moved, as features f that vanish when it is still. Some are pulses of its first speed, which soon fade:

    target = r + T f,    speed = S f,    forward = F f
    u = v + forward + bias + L target + W tanh(H [target, speed, forward, v + forward] + b)

It starts out equal to a PID, and its integral removes any steady error whatever the network has learned.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from cerebel.control.arithmetic import clip
from cerebel.control.tuning.problem import Problem
from cerebel.network import Graph, Network
from cerebel.network.trace import Symbol
from cerebel.support.arrays import Bools, Floats, Ints

FEEDBACK = ("kp", "ki", "kd", "smoothing", "weight")
_MOST_TAPS = 9
_MEMORIES = (0.1, 0.3, 1.0)  # time constants of the filters on the past, as shares of the reach
_LAUNCHES = (0.03, 0.1, 0.3)  # the same, of the pulses that set the plant off from rest
_WEAKEST_DIRECTION = 1e-4


@dataclass(frozen=True)
class Gains:
    """A PID in units of half a range, and of rows.

    Attributes
    ----------
    loops
        Which outputs each command listens to, (n_inputs, n_outputs).
    kp, ki, kd
        The same shape.
    smoothing, weight
        For each output: the derivative filter's pole is (1 + tanh(smoothing)) / 2, and the target's weight in it,
        held between 0 and 1.
    """

    loops: Bools
    kp: Floats
    ki: Floats
    kd: Floats
    smoothing: Floats
    weight: Floats

    @classmethod
    def of(cls, law: Network, loops: Bools) -> "Gains":
        """Read the gains from a law."""
        return cls(loops, *(next(iter(law.layer(name).arrays.values())) for name in FEEDBACK))

    @property
    def values(self) -> Floats:
        """The numbers that tuning moves, in the order of ``index``."""
        return np.concatenate(
            [self.kp[self.loops], self.ki[self.loops], self.kd[self.loops], self.smoothing, self.weight]
        )

    @property
    def ridge(self) -> Floats:
        """A slight pull on the filter and the weight, which would drift without end where the derivative is unused."""
        return np.concatenate([np.zeros(3 * self.loops.sum()), np.full(2 * len(self.weight), 2e-3)])

    def softened(self, factor: float) -> "Gains":
        """The gains of a like loop that is slower by about this factor."""
        return replace(self, kp=self.kp * factor**1.5, ki=self.ki * factor**2.5, kd=self.kd * factor)

    def index(self, law: Network) -> Ints:
        """Where those numbers are among a law's parameters."""
        matrices = [law.parameter_index(name, "weights")[self.loops.ravel()] for name in FEEDBACK[:3]]
        return np.concatenate([*matrices, law.parameter_index("smoothing"), law.parameter_index("weight")])

    def in_units(self, problem: Problem) -> pd.DataFrame:
        """A row for each loop, in the plant's units and seconds."""
        h, scale = problem.sample_time, np.outer(problem.command_span, 1 / problem.output_span)
        i, j = np.nonzero(self.loops)
        columns = {"command": [problem.inputs[n].name for n in i], "measured": [problem.outputs[n].name for n in j]}
        gains = {"kp": self.kp, "ki": self.ki / h, "kd": self.kd * h}
        filtering = {"filter_time": h * np.exp(2 * self.smoothing[j]), "derivative_weight": self.weight[j].clip(0, 1)}
        return pd.DataFrame(columns | {name: (values * scale)[i, j] for name, values in gains.items()} | filtering)


class _Builder:
    """A graph with the inputs of a law, and the parts that both laws share."""

    def __init__(self, problem: Problem, preview: int, n_extra_states: int) -> None:
        m, p = len(problem.inputs), len(problem.outputs)
        sizes = [(preview + 1) * p, p, m, 1, p, p, m, m, m, n_extra_states]
        self.graph = graph = Graph(sum(sizes))
        rows, measured, applied, *state = np.split(graph.inputs, np.cumsum(sizes)[:-1])
        self.started, self.slope, self.signal, self.wanted, self.increment, self.integral = map(self.symbol, state[:6])
        self.rows, self.extra_state = rows.reshape(preview + 1, p), state[6]
        self.output_gain, self.command_unit = 2 / problem.output_span, problem.command_span / 2
        middle = np.array([(channel.low + channel.high) / 2 for channel in problem.outputs])
        self.reference, self.measured = (
            self.symbol(graph.scale(x, self.output_gain, -middle * self.output_gain)) for x in (self.rows[0], measured)
        )
        self.applied = self.symbol(graph.scale(applied, 1 / self.command_unit))

    def symbol(self, slots: Ints) -> Symbol:
        return Symbol(self.graph, slots)

    def linear(self, name: str, x: Symbol, weights: Floats, bias: Floats | float = 0.0) -> Symbol:
        return self.symbol(self.graph.affine(x.slots, weights, bias, name=name, learned=True))

    def feedback(self, gains: Gains, target: Symbol, start: Symbol | float) -> Symbol:
        """Advance the PID's state, and give its command. The integral begins at ``start``."""
        error = target - self.measured
        pole = 0.5 + 0.5 * np.tanh(self.symbol(self.graph.constant(gains.smoothing, "smoothing", learned=True)))
        weight = self.graph.clip(self.graph.constant(gains.weight, "weight", learned=True), 0.0, 1.0)
        signal = self.symbol(weight) * target - self.measured
        change = self.started * (signal - self.signal)
        self.slope, self.signal = change + pole * (self.slope - change), signal
        # Take back as much of the last increment as the limits cut off.
        undone = _no_further(self.applied - self.wanted, -self.increment)
        self.increment = self.linear("ki", error, gains.ki)
        self.integral = self.integral + undone + self.increment + (1.0 - self.started) * start
        return self.linear("kp", error, gains.kp) + self.integral + self.linear("kd", self.slope, gains.kd)

    def build(self, command: Symbol, *extra_state: Symbol) -> Network:
        state = [self.slope, self.signal, command, self.increment, self.integral, *extra_state]
        restored = self.graph.scale(command.slots, self.command_unit)
        return self.graph.build(np.concatenate([restored, self.graph.constant(1.0), *(x.slots for x in state)]))


def pid_law(problem: Problem, gains: Gains) -> Network:
    """A PID with a filtered derivative, whose integral starts at the present command and never winds up."""
    law = _Builder(problem, 0, 0)
    return law.build(law.feedback(gains, law.reference, law.applied))


def learned_law(
    problem: Problem, gains: Gains, preview: int, reach: int, examples: list[Floats], rng: np.random.Generator
) -> Network:
    """The untrained law. It remembers the reference for about ``reach`` rows; ``examples`` scale its features."""
    m, p = gains.loops.shape
    law = _Builder(problem, preview, (len(_MEMORIES) + len(_LAUNCHES)) * p)
    memory, pulses = map(law.symbol, np.split(law.extra_state, [len(_MEMORIES) * p]))
    ahead = _hats(preview, _MOST_TAPS - 2 * (p - 1))
    poles, pulse_poles = (np.exp(-1 / (np.array(shares) * reach)) for shares in (_MEMORIES, _LAUNCHES))
    coming = [law.graph.affine(law.rows[:, j], ahead * law.output_gain[j]) for j in range(p) if preview]
    present = law.symbol(np.repeat(law.reference.slots, len(poles)))
    past = law.started * (present - memory)
    if len(ahead) > 2:
        # At the start, take the reference to have been moving as it is about to. A lone jump is no such movement.
        now, soon = (law.symbol(np.array(coming)[:, tap]) for tap in (0, 2))
        steady = (1.0 - law.started) * _no_further(now, soon)
        past += law.symbol(law.graph.scale(np.repeat(steady.slots, len(poles)), np.tile(1 / (1 - poles), p)))
        pulses += law.symbol(np.repeat(steady.slots, len(_LAUNCHES)))
    faded = law.symbol(law.graph.scale(pulses.slots, np.tile(pulse_poles, p)))
    remembered = present - law.symbol(law.graph.scale(past.slots, np.tile(poles, p)))

    samples = np.vstack([_features(example * law.output_gain, ahead, poles) for example in examples])
    own = [np.concatenate([*coming[j : j + 1], slots]) for j, slots in enumerate(past.slots.reshape(p, -1))]
    whitening, slope = _whitening(samples), np.eye(samples.shape[1])[0]
    features = law.symbol(np.concatenate([law.graph.affine(slots, whitening) for slots in own]))
    pace = np.sqrt(np.mean(samples[:, 0] ** 2))
    speed = law.linear("speed", features, np.kron(np.eye(p), np.linalg.solve(whitening.T, slope) / pace))
    features = law.symbol(np.concatenate([features.slots, law.graph.scale(pulses.slots, 1 / pace)]))
    target = law.reference + law.linear("target", features, np.zeros((p, len(features.slots))))
    forward = law.linear("forward", features, np.zeros((m, len(features.slots))))

    linear = (
        law.feedback(gains, target, 0.0)
        + forward
        + law.linear("level", target, np.zeros((m, p)), problem.idle / law.command_unit)
    )
    seen = law.symbol(np.concatenate([target.slots, speed.slots, forward.slots, linear.slots]))
    weights, bias = _first_units(problem, m, p, rng)
    units = np.tanh(law.linear("units", seen, weights, bias))
    return law.build(linear + law.linear("correction", units, np.zeros((m, len(bias)))), remembered, faded)


def _no_further(x: Any, end: Any) -> Symbol:
    """Hold ``x`` between zero and ``end``."""
    return clip(x, np.fmin(end, 0.0), np.fmax(end, 0.0))


def _hats(preview: int, most: int) -> Floats:
    """Weights (tap, row) that average the reference's slope over overlapping stretches, which widen with distance."""
    if not preview:
        return np.empty((0, 1))
    count = min(most, preview)
    knots = np.arange(count) + (preview - count) * np.linspace(0, 1, count) ** 1.5
    hats = np.array([np.interp(np.arange(preview), knots, peak) for peak in np.eye(count)])
    return np.asarray(hats / hats.sum(axis=1, keepdims=True) @ np.diff(np.eye(preview + 1), axis=0))


def _features(reference: Floats, ahead: Floats, poles: Floats) -> Floats:
    """The features of one reference, with its columns one after another."""
    columns = (reference - reference[0]).T
    windows = np.lib.stride_tricks.sliding_window_view(columns, ahead.shape[1], axis=1)
    past = np.stack([lfilter([1, -1], [1, -pole], windows[..., 0]) for pole in poles], axis=-1)
    return np.concatenate([windows @ ahead.T, past], axis=-1).reshape(-1, len(ahead) + len(poles))


def _whitening(samples: Floats) -> Floats:
    """A matrix that makes the features uncorrelated, without magnifying what the examples hardly show."""
    sizes = np.sqrt(np.mean(samples**2, axis=0))
    variances, directions = np.linalg.eigh((samples / sizes).T @ (samples / sizes) / len(samples))
    return np.asarray((directions / np.sqrt(variances + _WEAKEST_DIRECTION * variances[-1])).T / sizes)


def _first_units(problem: Problem, m: int, p: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Start the units as the usual culprits: a load that bends with position, friction, a dead zone, saturation."""
    position, speed, command = np.arange(p), p + np.arange(p), 2 * p + m + np.arange(m)
    middle = problem.limits.mean(axis=1) * 2 / problem.command_span
    shapes = [(i, 1.5, offset) for i in position for offset in (-0.8, 0.8)]
    shapes += [(i, sharpness, 0.0) for i in speed for sharpness in (1.5, 10.0)]
    for i, centre in zip(command, middle, strict=True):
        shapes += [
            (i, sharpness, offset - sharpness * centre) for sharpness, offset in ((8.0, 0), (2.5, -1.5), (2.5, 1.5))
        ]
    weights = 0.05 * rng.standard_normal((len(shapes), 2 * (p + m)))
    for unit, (i, sharpness, _) in enumerate(shapes):
        weights[unit, i] = sharpness
    return weights, np.array([offset for _, _, offset in shapes])
