"""Records in standard units, and the stretches of them that a fit may use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cerebel.network import Scaling
from cerebel.network.free_run import Segments
from cerebel.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Signals:
    """All records laid end to end, standardised.

    Attributes
    ----------
    inputs, outputs
        (n, n_inputs) and (n, n_outputs); a missing output is NaN.
    pieces
        (first row, end row) of each unbroken stretch in use. No lag crosses from one to another.
    """

    inputs: Floats
    outputs: Floats
    pieces: Ints
    input_scaling: Scaling
    output_scaling: Scaling

    @classmethod
    def of(cls, inputs: Sequence[Floats], outputs: Sequence[Floats]) -> "Signals":
        """Join and standardise records."""
        u, y = np.vstack(inputs), np.vstack(outputs)
        bounds = np.cumsum([0, *map(len, inputs)])
        by_input, by_output = Scaling.of(u), Scaling.of(y)
        pieces = np.column_stack([bounds[:-1], bounds[1:]])
        return cls(by_input.standardise(u), by_output.standardise(y), pieces, by_input, by_output)

    def within(self, pieces: Ints) -> "Signals":
        """The same records, with other stretches in use."""
        return replace(self, pieces=pieces)

    def hiding(self, rows: Ints) -> "Signals":
        """The same records, with the outputs of some rows missing."""
        outputs = self.outputs.copy()
        outputs[rows] = np.nan
        return replace(self, outputs=outputs)

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """Results that depend on nothing but these signals and their key."""
        return {}

    @property
    def n_rows(self) -> int:
        """How many rows are in use."""
        return int(np.diff(self.pieces).sum())

    @property
    def longest(self) -> int:
        """The length of the longest stretch."""
        return int(np.diff(self.pieces).max())

    @cached_property
    def rows(self) -> Ints:
        """The rows in use."""
        return np.concatenate([np.arange(first, end) for first, end in self.pieces])

    @cached_property
    def _measured_before(self) -> Ints:
        """For each row in use, how many rows just before it, in its stretch, have every output."""
        counts = []
        for first, end in self.pieces:
            row = np.arange(end - first)
            after_gap = np.concatenate([[False], np.isnan(self.outputs[first : end - 1]).any(axis=1)])
            counts.append(row - np.maximum.accumulate(np.where(after_gap, row, 0)))
        return np.concatenate(counts)

    def rows_with_history(self, warmup: int) -> Ints:
        """The rows that follow ``warmup`` fully measured ones."""
        return self.rows[self._measured_before >= warmup]

    def regression_rows(self, warmup: int, most: int = 20_000) -> Ints:
        """Up to ``most`` rows that have a history and are measured themselves, spread evenly."""
        rows = self.rows_with_history(warmup)
        rows = rows[~np.isnan(self.outputs[rows]).any(axis=1)]
        return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]

    def segments(self, warmup: int, length: int, stride: int | None = None) -> Segments:
        """Cover the stretches with runs of about ``length`` rows, which overlap if ``stride`` is shorter."""
        possible = self.rows_with_history(warmup)
        starts, ends = [possible[:0]], [possible[:0]]
        for first, end in self.pieces:
            own = possible[np.searchsorted(possible, first) : np.searchsorted(possible, end)]
            if len(own):
                count = -(-(end - own[0]) // (stride or length))
                wanted = np.linspace(own[0], end, count, endpoint=False).astype(int)
                chosen = np.unique(own[np.searchsorted(own, wanted).clip(max=len(own) - 1)])
                starts.append(chosen)
                following = np.append(chosen[1:], end)
                ends.append(np.minimum(chosen + length, end) if stride else following)
        first_rows = np.concatenate(starts)
        return Segments(self.inputs, self.outputs, first_rows, np.concatenate(ends) - first_rows)

    @cached_property
    def step_spread(self) -> Floats:
        """The root mean square change of each output from one row to the next."""
        rows = self.regression_rows(1)
        return np.sqrt(np.mean((self.outputs[rows] - self.outputs[rows - 1]) ** 2, axis=0)).clip(1e-9)

    def lagged_values(self, integrating: Bools, outputs: Floats, rows: Ints) -> Floats:
        """What a backbone predicts at ``rows``: each output, or its standardised change if it integrates."""
        if not integrating.any():
            return outputs[rows]
        return np.where(integrating, (outputs[rows] - outputs[rows - 1]) / self.step_spread, outputs[rows])
