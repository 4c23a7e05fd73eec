"""Standardising columns, in arrays and inside networks."""

from dataclasses import dataclass

import numpy as np

from cerebel.network.graph import Graph
from cerebel.support.arrays import Floats, Ints

# Inputs are held within this many spreads of the mean, so that no square overflows, even in a C float.
_FARTHEST = 1e6


@dataclass(frozen=True)
class Scaling:
    """z = (x - centre) / spread for each column. A constant column has spread 0 and always maps to 0."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        """Take the mean and standard deviation of each column of (n, k), ignoring NaN."""
        mean, deviation = (np.nanmean, np.nanstd) if np.isnan(values).any() else (np.mean, np.std)
        # Offsets from one row are exactly zero in a constant column, where a mean would round.
        anchor = np.fmax.reduce(values, axis=0)
        offsets = values - anchor
        centre, spread = anchor + mean(offsets, axis=0), deviation(offsets, axis=0)
        return cls(centre, np.where(spread > 4 * np.spacing(np.abs(centre)), spread, 0.0))

    @property
    def gain(self) -> Floats:
        """1 / spread, or 0 for a constant column."""
        return np.divide(1.0, self.spread, out=np.zeros_like(self.spread), where=self.spread > 0)

    def standardise(self, values: Floats) -> Floats:
        """Map rows in users' units to standard ones."""
        return np.ascontiguousarray((values - self.centre) * self.gain)

    def add_guard(self, graph: Graph, x: Ints) -> Ints:
        """Add the clip that keeps absurd inputs from overflowing anything."""
        reach = _FARTHEST * self.spread
        return graph.clip(x, self.centre - reach, self.centre + reach, name="guard")

    def add_standardise(self, graph: Graph, x: Ints) -> Ints:
        """Add the layers that map users' units to standard ones."""
        return graph.scale(self.add_guard(graph, x), self.gain, -self.centre * self.gain, name="standardise")

    def add_restore(self, graph: Graph, z: Ints) -> Ints:
        """Add the layer that maps standard units back to users'."""
        return graph.scale(z, self.spread, self.centre, name="restore")
