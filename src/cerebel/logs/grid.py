"""Sampling signals that have times of their own onto one even grid."""

from dataclasses import dataclass

import numpy as np

from cerebel.logs.log import check_grid
from cerebel.logs.signals import Sampled, Signal, Stretch, side_by_side, split_stretches
from cerebel.logs.timeline import LONGEST_BRIDGE, Timeline, make_timeline
from cerebel.logs.wording import count, listed
from cerebel.support.arrays import Bools, Floats, Ints
from cerebel.support.errors import InputError

_SLACK = 1e-4  # of a step, so that rounding never puts a sample after the grid point that it belongs to


@dataclass(frozen=True)
class Trace:
    """The samples that one signal has during one run of the clock, in time order."""

    signal: Signal
    time: Floats
    values: Floats
    line: Timeline | None

    def gaps(self, step: float) -> Bools:
        """Mark each sample that is followed by nothing, or by a gap that matters on a grid of this step."""
        long = np.diff(self.time) > (LONGEST_BRIDGE + 1.5) * step
        return np.append(long & self.line.gaps[1:] if self.line else long, True)

    @property
    def step(self) -> float:
        """Seconds between samples; zero if there is only one."""
        return self.line.step if self.line else 0.0

    @property
    def is_command(self) -> bool:
        """Whether silence means "as before": so it does for a message that is sent on change, or mostly repeats."""
        if self.signal.stream.clock and not self.signal.is_sparse:
            return False
        return self.line is None or not self.line.steady or bool(np.mean(np.diff(self.values) == 0) > 0.5)


def trace_runs(signals: list[Signal], name: str) -> list[list[Trace]]:
    """For each run of the clock in which every signal has a sample, give each signal's trace."""
    streams = list(dict.fromkeys(signal.stream for signal in signals))
    restarted = [stream.timeline for stream in streams if stream.timeline and stream.timeline.restarts.any()]
    if not restarted:
        return [[_trace(signal, np.arange(len(signal.values))) for signal in signals]]
    if len(streams) > 1:
        raise InputError(f"Time restarts in {name}, so signals with different clocks cannot be matched up.")
    runs = np.split(restarted[0].rows, np.flatnonzero(restarted[0].restarts))
    return [[_trace(signal, rows) for signal in signals] for rows in runs]


def _trace(signal: Signal, rows: Ints) -> Trace:
    time, line = signal.stream.time, signal.stream.timeline
    assert time is not None
    rows = rows[~np.isnan(signal.values[rows] + time[rows])]
    time, values = time[rows], signal.values[rows]
    if len(rows) < len(signal.values):
        line = make_timeline(time, [values])
    return Trace(signal, line.time, values[line.rows], line) if line else Trace(signal, time[-1:], values[-1:], None)


def onto_grid(runs: list[list[Trace]], n_inputs: int, step: float, name: str) -> Sampled:
    """Resample each run, whose first ``n_inputs`` traces are inputs, every ``step`` seconds."""
    stretches = []
    for traces in runs:
        if not all(len(trace.time) for trace in traces[:n_inputs]):
            continue
        grid, starts = _make_grid(traces, n_inputs, step, name)
        if len(grid):
            columns = [_sample(trace, grid, step, index < n_inputs) for index, trace in enumerate(traces)]
            inputs, outputs = side_by_side(columns[:n_inputs], len(grid)), side_by_side(columns[n_inputs:], len(grid))
            stretches += split_stretches(Stretch(inputs, outputs, grid, None), starts)
    traces = [trace for run in runs for trace in run if trace.line]
    rates = listed(list(dict.fromkeys(f"{trace.signal.name} {1 / trace.step:.3g} Hz" for trace in traces)))
    notes = [
        f"Resampled to {step:g} s ({rates}): inputs hold their latest value, outputs are interpolated, and whatever "
        "moves faster than the grid is filtered first."
    ]
    for trace in traces:
        if (gaps := np.flatnonzero(trace.gaps(step)[:-1])).size and not trace.is_command:
            where = listed([f"{trace.time[gap]:.6g} s" for gap in gaps])
            notes.append(f"{trace.signal.name} has {count(len(gaps), 'gap')}, after {where}; nothing is made up there.")
    return Sampled(stretches, step, notes)


def _make_grid(traces: list[Trace], n_inputs: int, step: float, name: str) -> tuple[Floats, Bools]:
    """Lay a grid over each spell in which something was recorded, and mark where each spell starts.

    A spell's grid starts on an output sample, once every input has a value, so that even outputs are hit exactly.
    """
    present = [trace for trace in traces if len(trace.time)]
    firsts = np.concatenate([trace.time[np.roll(trace.gaps(step), 1)] for trace in present])
    lasts = np.concatenate([trace.time[trace.gaps(step)] for trace in present])
    order = np.argsort(firsts)
    firsts, lasts = firsts[order], np.maximum.accumulate(lasts[order])
    opens = np.append(True, firsts[1:] > lasts[:-1] + step)
    firsts, lasts = firsts[opens], lasts[np.roll(opens, -1)]
    firsts = np.maximum(firsts, max(trace.time[0] for trace in traces[:n_inputs]))
    for anchor in present[n_inputs : n_inputs + 1]:
        samples = np.append(anchor.time, np.inf)[np.searchsorted(anchor.time, firsts - _SLACK * step)]
        waits = np.where(samples <= lasts, samples - firsts, 0)
        firsts = firsts + waits - step * np.floor(waits / step + _SLACK)
    sizes = np.maximum(np.floor((lasts - firsts) / step + _SLACK) + 1, 0)
    check_grid(sizes.sum(), len(traces), name)
    counts = sizes.astype(np.int64)
    position = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(firsts, counts) + step * position, position == 0


def _sample(trace: Trace, grid: Floats, step: float, is_input: bool) -> Floats:
    """Give a trace's values on the grid, and NaN inside its gaps. An input is made from its past alone."""
    if not len(trace.time):
        return np.full(len(grid), np.nan)
    time, signal, slack = trace.time, trace.signal, _SLACK * step
    values = np.unwrap(trace.values, period=signal.turn) if signal.turn else trace.values
    latest = np.searchsorted(time, grid + slack) - 1
    result = values[latest] if is_input or signal.is_label else np.interp(grid, time, values)
    if trace.step < step / 1.4 and not signal.is_label:
        ends = grid + (slack if is_input else step / 2 - slack)
        result = _filter(time, values, ends - step, ends, result)
    result += (trace.values - values)[latest]  # an angle is wrapped again as it was recorded
    patience = (np.inf if trace.is_command else LONGEST_BRIDGE * trace.step) if is_input else 0.0
    stale = trace.gaps(step)[latest] & (grid - time[latest] > patience + slack)
    return np.where((latest < 0) | stale, np.nan, result)


def _filter(time: Floats, values: Floats, starts: Floats, ends: Floats, unfiltered: Floats) -> Floats:
    """Average over each window in which the signal turns back.

    Anything fast enough to alias turns back in every window. Steps and slow movement do not, and so pass with neither
    blur nor delay. The choice looks at nothing outside the window, which keeps it causal.
    """
    first, stop = np.searchsorted(time, starts), np.searchsorted(time, ends)

    def total(samples: np.ndarray) -> Floats:
        running = np.concatenate([[0], np.cumsum(samples)])
        return running[stop] - running[first]

    change = np.diff(values, prepend=values[0])
    turns_back = (total(change > 0) > 0) & (total(change < 0) > 0)
    return np.where(turns_back, values[0] + total(values - values[0]) / np.maximum(stop - first, 1), unfiltered)
