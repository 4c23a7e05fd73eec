"""A first look at a log: what is in it, and a guess at what to fit."""

import re
from dataclasses import dataclass

import numpy as np

from cerebel.logs.dataset import MOST_CLASSES
from cerebel.logs.grid import trace_runs
from cerebel.logs.log import Log, Stream
from cerebel.logs.names import name_words
from cerebel.logs.rows import describe_timeline
from cerebel.logs.signals import Signal
from cerebel.support.arrays import Floats

_COMMAND_WORDS = {"u", "in", "input", "cmd", "command", "pwm", "duty", "volts", "voltage", "throttle", "control"}
_SIDE_WORDS = {"ref", "reference", "setpoint", "target", "desired", "index", "seq", "id", "sample", "battery"}
_MOST_SUGGESTED = 6
_ROWS_COMPARED = 200_000


@dataclass(frozen=True)
class ChannelSummary:
    """One channel's facts. ``rate`` is in Hz; it and the range are None where they do not apply."""

    name: str
    unit: str
    kind: str
    samples: int
    missing: int
    rate: float | None
    gaps: int
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Overview:
    """Every channel's facts, and the channels that look most like a plant's inputs and outputs."""

    channels: list[ChannelSummary]
    notes: list[str]
    inputs: list[str]
    outputs: list[str]
    static: bool


def overview(log: Log) -> Overview:
    """Summarise a log. For a bag, this decodes every topic."""
    streams = [stream for stream in log.streams() if stream.columns]
    channels = [_summarise(stream, name, log.name) for stream in streams for name in stream.columns]
    notes = log.notes
    for stream in streams:
        topic = next(iter(stream.columns)).partition(".")[0]
        found = describe_timeline(stream, in_order=not log.is_bag)
        notes += [f"{topic}: {note}" if len(streams) > 1 else note for note in found]
    usable = streams if log.is_bag else streams[:1]
    return Overview(channels, notes, *_guess_roles(usable))


def curve(log: Log, name: str) -> tuple[Floats, Floats]:
    """Give a channel's times (or row numbers) and values for drawing, with NaN at each gap and restart."""
    stream, column = log.require(name)
    values, line = stream.columns[column], stream.timeline
    if line is None:
        return np.arange(1.0, len(values) + 1), values
    time, values, breaks = line.time, values[line.rows], np.flatnonzero(line.gaps | line.restarts)
    if Signal(name, "", stream, values).is_sparse:
        return time[~np.isnan(values)], values[~np.isnan(values)]
    return np.insert(time, breaks, time[breaks]), np.insert(values, breaks, np.nan)


def _summarise(stream: Stream, name: str, log_name: str) -> ChannelSummary:
    values, line, is_text = stream.columns[name], stream.timeline, name in stream.faults
    numbers = np.where(np.equal(values, np.array(None)), np.nan, 0.0) if is_text else values
    signal = Signal(name, stream.units[name], stream, numbers)
    if line and signal.is_sparse:
        line = trace_runs([signal], log_name)[0][0].line
    known = numbers[~np.isnan(numbers)]
    low, high = (float(known.min()), float(known.max())) if len(known) and not is_text else (None, None)
    kind = "text" if is_text else "time" if name == stream.clock else "number"
    rate, gaps = (1 / line.step, int(line.gaps.sum())) if line else (None, 0)
    return ChannelSummary(name, signal.unit, kind, len(known), len(values) - len(known), rate, gaps, low, high)


def _guess_roles(streams: list[Stream]) -> tuple[list[str], list[str], bool]:
    """Take as inputs what is named like a command, or else the first channel; as output, what best follows them."""
    moving = {
        name: stream
        for stream in streams
        for name, values in stream.columns.items()
        if name != stream.clock and name not in stream.faults and _moves(values)
    }
    texts = [(name, stream.columns[name]) for stream in streams for name in stream.faults]
    labels = [name for name, values in texts if 2 <= len(set(values) - {None}) <= MOST_CLASSES]
    if labels and moving and streams[0].time is None:
        return list(moving), labels[-1:], True
    moving = {name: stream for name, stream in moving.items() if not _named(name, _SIDE_WORDS)} or moving
    if len(moving) < 2:
        return [], [], False
    named = [name for name in moving if _named(name, _COMMAND_WORDS)]
    inputs = (named if 0 < len(named) < len(moving) else list(moving)[:1])[:_MOST_SUGGESTED]
    others = [name for name in moving if name not in named + inputs] or list(moving)[-1:]
    return inputs, [max(others, key=lambda name: _likeness(moving, inputs, name))], False


def _moves(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)][:_ROWS_COMPARED]
    return len(known) > 2 and bool(np.ptp(np.diff(known)) > 0)  # neither a constant nor a counter


def _named(name: str, words: set[str]) -> bool:
    return any(re.sub(r"\d+$", "", word) in words for word in name_words(name))


def _likeness(streams: dict[str, Stream], inputs: list[str], name: str) -> float:
    """The largest correlation of any input with a channel, or with its rate of change."""
    time, values = _samples(streams[name], name)
    commands = [np.interp(time, *_samples(streams[channel], channel)) for channel in inputs]
    pairs = [(y, u) for u in commands for y in (values, _typical_rate(values))]
    return max((abs(np.corrcoef(y, u)[0, 1]) for y, u in pairs if np.ptp(u) and np.ptp(y)), default=0.0)


def _typical_rate(values: Floats) -> Floats:
    """The change from sample to sample, without the leaps across gaps."""
    rate = np.gradient(values)
    return np.clip(rate, *np.quantile(rate, [0.01, 0.99]))


def _samples(stream: Stream, name: str) -> tuple[Floats, Floats]:
    """The known values of a channel, with their times or else their row numbers."""
    rows = np.flatnonzero(~np.isnan(stream.columns[name]))[:_ROWS_COMPARED]
    return rows.astype(np.float64) if stream.time is None else stream.time[rows], stream.columns[name][rows]
