"""A log: named channels, in one or more streams that each have their own clock."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cerebel.logs.names import loosely, split_unit
from cerebel.logs.timeline import Timeline, make_timeline
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, unknown_name

_SWITCHES = {"on": 1.0, "off": 0.0, "yes": 1.0, "no": 0.0}
MOST_GRID_VALUES = 500_000_000


class Fault(NamedTuple):
    """Why a column is not numbers, and whether that looks like damage rather than a column of labels."""

    message: str
    damaged: bool


@dataclass(eq=False)
class Stream:
    """Channels that were sampled together: a table, or one topic of a bag.

    Columns hold doubles with NaN where missing, or labels with None. ``time`` is each row's, in seconds, and ``clock``
    the column that it came from. ``restarts`` are the rows that follow a repeated header.
    """

    columns: dict[str, np.ndarray]
    units: dict[str, str]
    clock: str | None = None
    time: Floats | None = None
    notes: list[str] = field(default_factory=list)
    restarts: list[int] = field(default_factory=list)
    faults: dict[str, Fault] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def timeline(self) -> Timeline | None:
        """The rows in time order, with their rate and their gaps."""
        return None if self.time is None else make_timeline(self.time, list(self.columns.values()))

    def numbers(self, name: str) -> Floats:
        """Return a column as numbers, or say which cell is not one."""
        if name not in self.faults:
            return self.columns[name]
        labels = pd.Series(self.columns[name], dtype=object)
        switches = labels.str.lower().map(_SWITCHES)
        if switches.count() == labels.count():
            return switches.to_numpy(np.float64)
        advice = "" if self.faults[name].damaged else " Text can only be the single output of a static model."
        raise InputError(self.faults[name].message + advice)


class Log:
    """Named channels with their units and times. Get one from ``read``.

    ``log[name]`` gives a channel's samples as recorded, with NaN where one is missing. The name's case and its unit
    need not be typed. A bag's topics are decoded when they are first needed.

    Attributes
    ----------
    name
        The file's name.
    is_bag
        Whether the channels come from messages, and so have no rows in common.
    """

    def __init__(
        self,
        name: str,
        streams: Mapping[str, Stream | Callable[[], Stream]],
        notes: list[str] | None = None,
        is_bag: bool = False,
    ) -> None:
        self.name, self.is_bag = name, is_bag
        self._streams = dict(streams)
        self._notes = notes or []

    def __repr__(self) -> str:
        return f"Log({self.name}: {', '.join(self._streams if self.is_bag else self.channels)})"

    def __getitem__(self, name: str) -> np.ndarray:
        stream, column = self.require(name)
        return stream.columns[column]

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.channels)

    @property
    def channels(self) -> list[str]:
        """The names of all channels, a table's time column included."""
        return [name for stream in self.streams() for name in stream.columns]

    @property
    def units(self) -> dict[str, str]:
        """Each channel's unit; empty where the log gives none."""
        return {name: unit for stream in self.streams() for name, unit in stream.units.items()}

    @property
    def sample_time(self) -> float | None:
        """Seconds between rows, in the fastest stream; None if the log has no time."""
        return min((stream.timeline.step for stream in self.streams() if stream.timeline), default=None)

    @property
    def notes(self) -> list[str]:
        """What was skipped or assumed in reading the log so far."""
        decoded = [stream for stream in self._streams.values() if isinstance(stream, Stream)]
        return self._notes + [note for stream in decoded for note in stream.notes]

    def streams(self, pattern: str = "*") -> list[Stream]:
        """Return the streams that could hold a name or pattern, decoding no others."""
        start = loosely(pattern).split("*")[0].split("?")[0].split("[")[0]
        found = []
        for key, stream in self._streams.items():
            topic = loosely(key) + "."
            if not self.is_bag or topic.startswith(start) or start.startswith(topic):
                self._streams[key] = decoded = stream if isinstance(stream, Stream) else stream()
                found.append(decoded)
        return found

    def find(self, name: str) -> tuple[Stream, str] | None:
        """Give the stream and the exact name of the channel that a user means by ``name``, if there is one."""
        streams = self.streams(name)
        for stream in streams:
            if name in stream.columns:
                return stream, name
        for spelling in (name, split_unit(name)[0], f"{name}.data", f"col{name}"):
            key = loosely(spelling)
            matches = [(stream, other) for stream in streams for other in stream.columns if loosely(other) == key]
            if len(matches) > 1:
                raise InputError(f"In {self.name}, {name!r} could be {' or '.join(other for _, other in matches)}.")
            if matches:
                return matches[0]
        return None

    def require(self, name: str) -> tuple[Stream, str]:
        """As ``find``, but an unknown name is an error that lists the known ones."""
        if found := self.find(name):
            return found
        near = [other for stream in self.streams(name) for other in stream.columns]
        raise InputError(f"{self.name}: {unknown_name('column', name, near or self.channels)}")

    def to_frame(self) -> pd.DataFrame:
        """Return every channel in one table.

        A table keeps its rows. A bag's topics go onto the grid of the fastest, each holding its latest value, after a
        ``time`` column. Other streams of unequal length are padded with NaN.
        """
        streams, step = self.streams(), self.sample_time
        if not self.is_bag or step is None:
            return pd.concat([pd.DataFrame(stream.columns) for stream in streams], axis=1)
        timed = [(stream, stream.time) for stream in streams if stream.time is not None and len(stream)]
        start, end = min(stamps[0] for _, stamps in timed), max(stamps[-1] for _, stamps in timed)
        check_grid((end - start) / step, len(self.channels), self.name)
        grid = start + step * np.arange(int((end - start) / step + 1e-6) + 1)
        tables = [
            pd.DataFrame(stream.columns).reindex(np.searchsorted(stamps, grid + 1e-6 * step) - 1).reset_index(drop=True)
            for stream, stamps in timed
        ]
        return pd.concat([pd.DataFrame({"time": grid}), *tables], axis=1)


def check_grid(rows: float, channels: int, name: str) -> None:
    """Refuse a grid past the limit on its size."""
    if rows * channels > MOST_GRID_VALUES:
        raise InputError(
            f"{name} would take {rows:,.0f} rows of {channels} channels; the limit is {MOST_GRID_VALUES:,} values. "
            "Choose fewer channels or a longer sample time."
        )
