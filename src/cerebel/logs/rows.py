"""Sampling a table by keeping its rows."""

import numpy as np

from cerebel.logs.log import Stream
from cerebel.logs.signals import Sampled, Signal, Stretch, side_by_side, split_stretches
from cerebel.logs.timeline import LONGEST_BRIDGE, Timeline
from cerebel.logs.wording import count, listed, some
from cerebel.support.arrays import Bools, Floats, Ints


def keep_rows(inputs: list[Signal], outputs: list[Signal], in_order: bool) -> Sampled:
    """Cut one stream at its gaps and restarts.

    If the rows are to be used ``in_order``, repeats are dropped and short holes are bridged: inputs hold their last
    value there, and outputs count as missing. Otherwise every row stands as it is.
    """
    stream = inputs[0].stream
    rows, time, starts = _slots(stream, in_order)
    notes = describe_timeline(stream, in_order) + describe_missing(outputs, "those rows are not scored")
    notes += describe_missing(
        inputs,
        f"up to {LONGEST_BRIDGE} rows are held and longer runs left out" if in_order else "those rows are left out",
    )
    given, measured = ([np.append(signal.values, np.nan)[rows] for signal in side] for side in (inputs, outputs))
    if in_order or (time is not None and any(signal.is_sparse for signal in inputs)):
        given = [_hold(values, starts, signal.is_sparse) for values, signal in zip(given, inputs, strict=True)]
    whole = Stretch(side_by_side(given, len(rows)), side_by_side(measured, len(rows)), time, rows)
    line = stream.timeline
    return Sampled(split_stretches(whole, starts), line.step if line and line.steady else None, notes)


def _slots(stream: Stream, in_order: bool) -> tuple[Ints, Floats | None, Bools]:
    """Lay out the samples: the row of each (-1 if it was lost), its time, and whether it starts a stretch."""
    line, every = stream.timeline, np.arange(len(stream))
    if line is None:
        return every, None, np.isin(every, stream.restarts)
    starts = line.restarts | line.gaps
    if not in_order and len(line.rows) < len(every):
        return every, stream.time, np.isin(every, line.rows[starts])
    lost = np.where(starts, 0, line.missing) * in_order
    if not lost.any():
        return line.rows, line.time, starts
    places = np.arange(len(lost)) + np.cumsum(lost)
    rows, opening = np.full(places[-1] + 1, -1), np.zeros(places[-1] + 1, dtype=bool)
    rows[places], opening[places] = line.rows, starts
    return rows, np.interp(np.arange(len(rows)), places, line.time), opening


def _hold(values: Floats, starts: Bools, at_any_length: bool) -> Floats:
    """Fill short holes with the value before them, never from an earlier stretch."""
    holes = np.isnan(values)
    if not holes.any():
        return values
    index = np.arange(len(values))
    last = np.maximum.accumulate(np.where(holes & ~starts, 0, index))
    following = np.minimum.accumulate(np.where(holes, len(values), index)[::-1])[::-1]
    return np.where(at_any_length | (following - last <= LONGEST_BRIDGE + 1), values[last], values)


def describe_timeline(stream: Stream, in_order: bool = True) -> list[str]:
    """Say where a stream restarts or has gaps, and what was done about irregular stamps."""
    line = stream.timeline
    if line is None:
        again = [row for row in stream.restarts if 0 < row < len(stream)]
        return [f"The header comes again before {some('row', again)}: a new record starts there."] if again else []
    notes = []
    if line.restarts.any():
        notes.append(f"Time restarts {_after(line, line.restarts)}: a new record starts there.")
    if line.gaps.any():
        longest = np.diff(line.time)[line.gaps[1:]].max()
        gaps = count(line.gaps.sum(), "gap")
        notes.append(f"Time has {gaps} of up to {longest:.3g} s, {_after(line, line.gaps)}: a new record starts there.")
    if not in_order:
        return notes
    if line.reordered:
        notes.append("Rows that were out of time order have been sorted.")
    if repeats := len(stream) - len(line.rows):
        notes.append(f"Left out {count(repeats, 'row')} with a duplicate time stamp, keeping the last of each.")
    if lost := line.missing[~line.gaps].sum():
        notes.append(f"Bridged short gaps of {count(lost, 'sample')} in all: inputs are held, and nothing is scored.")
    if line.steady and line.jitter > 0.05:
        notes.append(f"The time steps jitter by {line.jitter:.0%}; rows are taken as {line.step:g} s apart.")
    return notes


def _after(line: Timeline, marked: Bools) -> str:
    return f"after {listed([f'{time:.6g} s' for time in line.time[np.flatnonzero(marked) - 1]])}"


def describe_missing(signals: list[Signal], consequence: str) -> list[str]:
    """Say which signals have missing values, and where the first is."""
    notes = []
    for signal in signals:
        holes = np.flatnonzero(np.isnan(signal.values))
        if 0 < len(holes) < len(signal.values) and not signal.is_sparse:
            where = locate(signal.stream, holes[:1])
            notes.append(
                f"{signal.name} has a gap of {count(len(holes), 'missing value')}, from {where}: {consequence}."
            )
    return notes


def locate(stream: Stream, rows: Ints) -> str:
    """Point at some rows by their times or, without a clock, by their numbers."""
    if stream.time is None or np.isnan(stream.time[rows]).any():
        return some("row", (rows + 1).tolist())
    return listed([f"{time:.6g} s" for time in stream.time[rows]])
