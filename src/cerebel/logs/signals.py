"""The chosen channels of one log, and the unbroken stretches that they are cut into."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cerebel.logs.log import Stream
from cerebel.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Signal:
    """One raw channel as numbers, a value for each row of its stream.

    ``turn`` is the period of an angle that may wrap, and ``is_label`` marks class indices, which cannot be averaged.
    """

    name: str
    unit: str
    stream: Stream
    values: Floats
    turn: float | None = None
    is_label: bool = False

    @cached_property
    def is_sparse(self) -> bool:
        """Whether it fills only some rows all along, as a slower signal in a shared table does."""
        known = ~np.isnan(self.values)
        return bool(known.mean() < 0.7 and np.count_nonzero(known[:-1] & ~known[1:]) > max(4, 0.3 * known.sum()))


@dataclass(frozen=True)
class Stretch:
    """Evenly spaced samples of the input signals, all present, and of the output signals, NaN where missing.

    ``rows`` gives each sample's row in the log, or -1 for a filled-in one; it is None on a grid of its own.
    """

    inputs: Floats
    outputs: Floats
    time: Floats | None
    rows: Ints | None


@dataclass(frozen=True)
class Sampled:
    """A log cut into stretches, with their sample time and what was done to get them."""

    stretches: list[Stretch]
    sample_time: float | None
    notes: list[str]


def split_stretches(whole: Stretch, starts: np.ndarray) -> list[Stretch]:
    """Cut before each row marked in ``starts``, and leave out the rows that lack an input."""
    usable = np.asarray(np.isfinite(whole.inputs).all(axis=1))
    cuts = np.flatnonzero(starts[1:] | (usable[1:] != usable[:-1])) + 1
    parts = [slice(first, stop) for first, stop in zip([0, *cuts], [*cuts, len(usable)], strict=True) if usable[first]]
    return [
        Stretch(
            whole.inputs[part],
            whole.outputs[part],
            None if whole.time is None else whole.time[part],
            None if whole.rows is None else whole.rows[part],
        )
        for part in parts
    ]


def side_by_side(columns: list[Floats], rows: int) -> Floats:
    """Stack columns, of which there may be none, into a matrix."""
    return np.column_stack(columns) if columns else np.empty((rows, 0))
