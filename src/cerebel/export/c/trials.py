"""Seeded signals over a model's training ranges, which stand in for the log that its file does not hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from cerebel.export.c.subject import Subject, middles, spans
from cerebel.network import Channel, Network
from cerebel.support.arrays import Floats

_STATIC_ROWS = 1500  # of each of four kinds
_RUNS = (30_000, 3000, 3000, 3000)
_CONTROLLER_RUNS = (5000, *[300] * 10)
_PIECE = 150  # rows between choices of signal
_TRIES = 8
_FARTHEST = 1.5  # a run ends where an output is this many half-ranges from the middle of its range
_NUDGE = 1e-10  # of each range
_CHAOS, _EDGE_GROWTH = 1e5, 30.0  # how many times a nudge may grow


@dataclass(frozen=True)
class Trial:
    """Rows of inputs, (n, n_inputs), and the history before them, (warmup, n_inputs + n_outputs)."""

    inputs: Floats
    history: Floats

    def state(self, network: Network) -> Floats:
        """The state before the first row."""
        return network.initial_state(*np.hsplit(self.history, [network.n_inputs]))

    def outputs(self, network: Network) -> Floats:
        """What Python gives."""
        return network.simulate(self.inputs, self.state(network)) if network.n_states else network.evaluate(self.inputs)


def make_trials(subject: Subject) -> list[Trial]:
    """Cover the training ranges: with independent rows for a static model, and otherwise with free runs."""
    random = np.random.default_rng(0)
    if subject.kind == "static":
        return [Trial(_static_rows(subject, random), np.empty((0, subject.network.row_width)))]
    if subject.kind == "controller":
        return [
            _while_repeatable(subject, _controller_run(subject, n, random), _CHAOS, random) for n in _CONTROLLER_RUNS
        ]
    runs, growth = [_free_run(subject, rows, random) for rows in _RUNS], _CHAOS
    # An unstable model soon leaves its range, so it gets many short runs.
    if sum(len(run.inputs) for run in runs) < _RUNS[-1]:
        runs, growth = runs + [_free_run(subject, _RUNS[-1], random) for _ in range(50)], _EDGE_GROWTH
    return [_while_repeatable(subject, run, growth, random) for run in runs + _restarts(subject.network, runs[0])]


def in_units(channels: tuple[Channel, ...], unit_rows: Floats) -> Floats:
    """Map -1 to the low end of each range and 1 to the high end."""
    low, high = np.array([(channel.low, channel.high) for channel in channels]).reshape(-1, 2).T
    return low * (1 - unit_rows) / 2 + high * (1 + unit_rows) / 2


def _static_rows(subject: Subject, random: np.random.Generator) -> Floats:
    shape = (_STATIC_ROWS, len(subject.inputs))
    spread = random.uniform(-1, 1, shape)
    edges = np.where(
        random.random(shape) < random.uniform(0, 1.3, (shape[0], 1)), random.choice([-1, 1], shape), spread
    )
    together = random.uniform(-1, 1, (shape[0], 1)) + 0.2 * random.normal(size=shape)
    anchors = _anchors(subject, spread)
    near = random.choice(anchors, shape[0]) + random.uniform(0, 0.4, (shape[0], 1)) * random.normal(size=shape)
    return in_units(subject.inputs, np.vstack([random.uniform(-1, 1, shape), edges, together, near]).clip(-1, 1))


def _anchors(subject: Subject, unit_rows: Floats) -> Floats:
    """The middle, and the inputs at the first distance layer's centres.

    Real data lie near those centres, which in many dimensions uniform rows never approach.
    """
    network, anchors = subject.network, np.zeros((1, unit_rows.shape[1]))
    if layer := next((layer for layer in network.layers if layer.kind == "distance"), None):
        seen = np.nan_to_num(network.evaluate(in_units(subject.inputs, unit_rows), layer.inputs))
        mean = seen.mean(axis=0)
        inverse = np.linalg.lstsq(seen - mean, unit_rows - unit_rows.mean(axis=0))[0]
        anchors = np.vstack([anchors, (layer["centres"] - mean) @ inverse + unit_rows.mean(axis=0)])
    return anchors


def _signal(random: np.random.Generator, rows: int, start: Floats) -> Floats:
    """Steps, noise or a sine between -1 and 1, smoothed at a random rate so that it goes on from ``start``."""
    shape, time = (rows, len(start)), np.arange(rows)[:, None]
    hold = int(np.exp(random.uniform(0, np.log(2 * _PIECE))))
    if random.random() < 0.7:
        wave = np.repeat(random.uniform(-1, 1, shape), hold, axis=0)[:rows]
    else:
        wave = np.sin(time * random.uniform(1, 3, len(start)) / hold + random.uniform(0, 7, len(start)))
    size = random.choice([1.2, 1.0, 0.5, 0.1])
    level = random.uniform(-1, 1, len(start)) * (1 - size) * random.choice([0.0, 1.0])
    pole = random.choice([0.0, 0.7, 0.95])
    return lfilter([1 - pole], [1, -pole], (level + size * wave).clip(-1, 1), axis=0, zi=pole * start[None])[0]


class _Piece(NamedTuple):
    """A stretch of a run, and of its twin whose inputs are nudged. Distances are in half-ranges from the middle."""

    signal: Floats
    distances: Floats
    on_edge: bool
    states: tuple[Floats, Floats]

    @property
    def demerit(self) -> tuple[bool, bool, float]:
        return self.distances.max() > _FARTHEST, self.on_edge, self.distances[_PIECE // 2 :].max()


def _next_piece(subject: Subject, last: _Piece, random: np.random.Generator) -> _Piece:
    signal = _signal(random, _PIECE + 1, last.signal[-1])
    rows, span = in_units(subject.inputs, signal), spans(subject.outputs)
    outputs, states = subject.network.trajectory(rows, last.states[0])
    twin, twin_states = subject.network.trajectory(_nudged(rows, subject.inputs, random), last.states[1])
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.nan_to_num(2 * np.abs((outputs - middles(subject.outputs)) / span).max(axis=1), nan=np.inf)
        on_edge = subject.source.dynamic and bool((np.abs(twin - outputs) > _EDGE_GROWTH * _NUDGE * span).any())
    return _Piece(signal[:-1], distances, on_edge, (states[-1], twin_states[-1]))


def _pieces(subject: Subject, state: Floats, level: Floats, random: np.random.Generator) -> Iterator[Floats]:
    """Go on choosing inputs as an operator would, until none keeps the outputs near their ranges.

    Where there is a choice, it also avoids knife edges, on which the last bit of an input decides where a run goes.
    """
    piece = _Piece(level[None], np.zeros(1), False, (state, state))
    while True:
        tried = []
        for _ in range(_TRIES):
            tried.append(_next_piece(subject, piece, random))
            if tried[-1].distances.max() <= 1 and not tried[-1].on_edge:
                break
        piece = min(tried, key=lambda option: option.demerit)
        rows, escaped = in_units(subject.inputs, piece.signal), piece.distances > _FARTHEST
        # Outputs that nothing feeds back may stray: they cannot run away.
        if subject.source.dynamic and escaped.any():
            yield rows[: max(1, np.argmax(escaped))]
            return
        yield rows


def _free_run(subject: Subject, rows: int, random: np.random.Generator) -> Trial:
    """Start from rest at random levels, and keep the first run that lasts for ``rows``, or else the longest."""
    network, runs = subject.network, []
    for _ in range(_TRIES if rows > _RUNS[-1] else 2):
        level = random.uniform(-0.7, 0.7, network.row_width) * random.random()
        history = np.tile(in_units(subject.inputs + subject.outputs, level), (network.warmup, 1))
        state = network.initial_state(*np.hsplit(history, [network.n_inputs]))
        pieces = _pieces(subject, state, level[: network.n_inputs], random)
        runs.append(Trial(np.vstack(list(islice(pieces, rows // _PIECE))), history))
        if len(runs[-1].inputs) == rows:
            break
    return max(runs, key=lambda run: len(run.inputs))


def _restarts(network: Network, run: Trial) -> list[Trial]:
    """Start again from histories along a run, so that the initialiser is also tried on moving signals."""
    rows = np.hstack([run.inputs, run.outputs(network)])
    starts = range(network.warmup + _PIECE, len(rows) - _PIECE, _RUNS[-1])
    return [Trial(run.inputs[k : k + 2 * _PIECE], rows[k - network.warmup : k]) for k in starts]


def _controller_run(subject: Subject, rows: int, random: np.random.Generator) -> Trial:
    """Let each measurement follow a reference loosely, so that the commands are not always at their limits."""
    controller = subject.source
    n, m = len(controller.references), len(controller.measured)
    path = np.zeros((1, max(n, m)))
    while len(path) < rows + controller.preview:
        path = np.vstack([path, _signal(random, _PIECE, path[-1])])
    ahead = [in_units(controller.references, path[k : k + rows, :n]) for k in range(controller.preview + 1)]
    miss = _signal(random, rows, np.zeros(m)) * 10 ** random.uniform(-3, 0)
    measured = in_units(controller.measured, path[:rows, :m] + miss)
    for i, channel in enumerate(controller.measured[:n]):
        measured[:, i] = ahead[0][:, i] + miss[:, i] * (channel.high - channel.low) / 2
    return Trial(np.hstack([*ahead, measured]), np.empty((0, subject.network.row_width)))


def _while_repeatable(subject: Subject, trial: Trial, growth: float, random: np.random.Generator) -> Trial:
    """End a run where a tiny nudge has grown ``growth`` times, since no two ways of rounding agree from there on."""
    history = _nudged(trial.history, subject.inputs + subject.outputs, random)
    twin = Trial(_nudged(trial.inputs, subject.inputs, random), history)
    with np.errstate(invalid="ignore", over="ignore"):
        change = twin.outputs(subject.network) - trial.outputs(subject.network)
        parted = ~(np.abs(change) <= growth * _NUDGE * spans(subject.outputs)).all(axis=1)
    return replace(trial, inputs=trial.inputs[: max(1, np.argmax(parted))]) if parted.any() else trial


def _nudged(rows: Floats, channels: tuple[Channel, ...], random: np.random.Generator) -> Floats:
    return rows + _NUDGE * spans(channels) * random.choice([-1, 1], rows.shape)
