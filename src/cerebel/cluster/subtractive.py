"""Chiu's subtractive clustering."""

from collections.abc import Iterator
from itertools import islice
from numbers import Integral, Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import gen_batches
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from cerebel.cluster.centres import Seed, nearest_centre, sample_rows
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError

_SHRINKAGES = 0.75 ** np.arange(10)


class SubtractiveClustering(ClusterMixin, BaseEstimator):
    """Centres at the peaks of the data's density, as many as the data call for.

    With every column scaled to [0, 1], a row's potential is ``sum(exp(-4 * distance**2 / radius**2))`` over all rows.
    The highest becomes a centre and takes potential from its surroundings, and so on until little is left. The
    defaults are those of MATLAB's ``subclust``.

    Parameters
    ----------
    radius
        A centre's reach as a share of each column's range: one number, or one per column. Smaller gives more centres.
    n_clusters
        Find exactly this many centres, shrinking the radius if need be. Fewer result only if distinct rows run out.
    max_clusters
        Stop at this many centres.
    squash
        A centre takes potential over ``squash * radius``.
    accept, reject
        A peak above ``accept`` times the first is a centre, and one at or below ``reject`` ends the search. Between
        them, it is a centre if its ratio plus its distance to the nearest centre, in radii, reaches 1.
    max_samples
        Potentials cost the square of the rows, so beyond this many they are measured on a random sample.
    random_state
        Seed for that sample.

    Attributes
    ----------
    cluster_centers_ : array (n_centres, n_features)
        Rows of the data, the densest first.
    sigmas_ : array (n_features,)
        Width of the Gaussian membership that goes with each centre: ``radius * range / sqrt(8)``. A constant column
        counts as having range 1.
    labels_ : array (n_rows,)
        The nearest centre, in units of ``sigmas_``.
    """

    _parameter_constraints: ClassVar[dict] = {
        "radius": [Interval(Real, 0, None, closed="neither"), "array-like"],
        "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "max_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "squash": [Interval(Real, 0, None, closed="neither")],
        "accept": [Interval(Real, 0, 1, closed="both")],
        "reject": [Interval(Real, 0, 1, closed="left")],
        "max_samples": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        radius: ArrayLike = 0.5,
        *,
        n_clusters: int | None = None,
        max_clusters: int | None = None,
        squash: float = 1.25,
        accept: float = 0.5,
        reject: float = 0.15,
        max_samples: int = 3000,
        random_state: Seed = 0,
    ) -> None:
        self.radius = radius
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.squash = squash
        self.accept = accept
        self.reject = reject
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the centres among the rows of ``X`` (n_rows, n_features)."""
        self._validate_params()
        rows = validate_data(self, X, dtype=np.float64)
        radius = np.asarray(self.radius, dtype=np.float64)
        if radius.shape not in {(), (1,), rows.shape[1:]} or not np.all(np.isfinite(radius) & (radius > 0)):
            raise InputError(f"radius must be one positive number, or {rows.shape[1]} of them; got {self.radius!r}.")
        ranges = np.ptp(rows, axis=0)
        reach = radius * np.where(ranges > 0, ranges, 1.0)
        sample = sample_rows(rows, self.max_samples, self.random_state)
        chosen, shrinkage = self._choose((sample - sample.mean(axis=0)) / reach)
        self.cluster_centers_ = sample[chosen]
        self.sigmas_ = shrinkage * reach / np.sqrt(8)
        self.labels_ = self._label(rows)
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return each row's nearest centre."""
        check_is_fitted(self)
        return self._label(validate_data(self, X, dtype=np.float64, reset=False))

    def _label(self, rows: Floats) -> Ints:
        return nearest_centre(rows / self.sigmas_, self.cluster_centers_ / self.sigmas_)[0]

    def _choose(self, points: Floats) -> tuple[list[int], float]:
        """Return which of ``points``, given in radii, are centres, and by what factor the radius had to shrink."""
        if self.n_clusters is None:
            return list(islice(self._peaks(points), self.max_clusters)), 1.0
        wanted = min(self.n_clusters, self.max_clusters or self.n_clusters, len(np.unique(points, axis=0)))
        for shrinkage in _SHRINKAGES:
            chosen = list(islice(self._peaks(points / shrinkage), wanted))
            if len(chosen) == wanted:
                break
        while len(chosen) < wanted:  # what is left is too sparse to peak at any radius
            chosen.append(int(nearest_centre(points, points[chosen])[1].argmax()))
        return chosen, shrinkage

    def _peaks(self, points: Floats) -> Iterator[int]:
        potential = _potentials(points)
        first = potential.max()
        to_centre = np.full(len(points), np.inf)
        while (ratio := potential.max() / first) > self.reject:
            peak = int(potential.argmax())
            if ratio > self.accept or ratio + to_centre[peak] >= 1:
                yield peak
                squared = np.square(points - points[peak]).sum(axis=1)
                potential = np.maximum(potential - potential[peak] * np.exp(-4 * squared / self.squash**2), 0)
                to_centre = np.minimum(to_centre, np.sqrt(squared))
            potential[peak] = 0


def _potentials(points: Floats) -> Floats:
    """Return ``sum(exp(-4 * distance**2))`` for each point, visiting each pair once."""
    squares, ones = np.square(points).sum(axis=1), np.ones(len(points))
    left = np.column_stack([8 * points, -4 * squares, ones])
    right = np.column_stack([points, ones, -4 * squares])
    potential = np.zeros(len(points))
    for block in gen_batches(len(points), 64):
        closeness = left[block] @ right[block.start :].T
        np.exp(closeness.clip(-50, 0, out=closeness), out=closeness)  # exp is slow where it underflows
        potential[block] += closeness.sum(axis=1)
        potential[block.stop :] += closeness[:, block.stop - block.start :].sum(axis=0)
    return potential
