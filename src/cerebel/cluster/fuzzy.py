"""Fuzzy c-means."""

from numbers import Integral, Real
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from cerebel.cluster.centres import Seed, nearest_centre, sample_rows
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError
from cerebel.support.jit import VECTOR_MATH, kernel

_BLOCK = 256
_TINY = 1e-300
_SEEDING_ROWS = 2048
_SEEDING_STARTS = 3
_SEEDING_ITERATIONS = 30
# Each makes the exponent 1 / (m - 1) a power of two, which needs no call to pow.
_FUZZIFIERS = (2.0, 1.5, 1.25, 1.125, 1.0625)
# Two centres have merged when they are closer than this share of a typical row's distance to its centre.
_MERGED = 0.25


class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Clusters in which every row holds a share.

    Minimises ``sum(u**m * D)``, with ``D`` the squared distance from a row to a centre, by alternating
    ``u = D**(-1 / (m - 1))``, normalised over the clusters, and ``centre = sum(u**m * x) / sum(u**m)``. It starts from
    the best of several k-means++ seedings. Columns are used in their own units: standardise them if those differ.

    Parameters
    ----------
    n_clusters
        Number of centres.
    max_iter
        Most iterations over the whole data.
    tol
        Stop when every centre moves less than this share of the data's spread. With 0, run ``max_iter`` iterations.
    m
        Fuzzifier, above 1; near 1 the result approaches k-means. By default it is 2, lowered only if centres would
        otherwise merge, as they do with many columns.
    random_state
        Seed for the starting centres.

    Attributes
    ----------
    cluster_centers_ : array (n_clusters, n_features)
    labels_ : array (n_rows,)
        The cluster in which each row has its largest share.
    m_ : float
        The fuzzifier used.
    objective_history_ : array (n_iter_,)
        The objective at the start of each iteration. It never rises.
    n_iter_ : int
    """

    _parameter_constraints: ClassVar[dict] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "m": [Interval(Real, 1, None, closed="neither"), None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 3,
        max_iter: int = 300,
        tol: float = 1e-5,
        m: float | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.m = m
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Place the centres among the rows of ``X`` (n_rows, n_features)."""
        self._validate_params()
        rows = validate_data(self, X, dtype=np.float64)
        if len(rows) < self.n_clusters:
            raise InputError(f"n_samples={len(rows)} is too few for n_clusters={self.n_clusters}.")
        origin = rows.mean(axis=0)
        scaled = rows - origin
        spread = np.linalg.norm(scaled) / np.sqrt(len(rows)) or 1.0
        scaled /= spread
        start, self.m_ = self._seed(scaled)
        centres, history = _iterate(scaled, start, self.m_, self.max_iter, self.tol)
        self.cluster_centers_ = origin + spread * centres
        self.objective_history_ = spread**2 * np.array(history)
        self.n_iter_ = len(history)
        self.labels_ = nearest_centre(rows, self.cluster_centers_)[0]
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return the cluster in which each row has its largest share."""
        check_is_fitted(self)
        return nearest_centre(validate_data(self, X, dtype=np.float64, reset=False), self.cluster_centers_)[0]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the memberships (n_rows, n_clusters); each row sums to 1."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return memberships(cdist(rows, self.cluster_centers_, "sqeuclidean"), self.m_)

    def _seed(self, rows: Floats) -> tuple[Floats, float]:
        """Choose the starting centres and the fuzzifier by short runs on a sample."""
        random = check_random_state(self.random_state)
        sample = sample_rows(rows, max(_SEEDING_ROWS, 20 * self.n_clusters), random)
        trials = 4 + 2 * int(np.log(self.n_clusters))
        starts = [
            kmeans_plusplus(sample, self.n_clusters, random_state=random, n_local_trials=trials)[0]
            for _ in range(_SEEDING_STARTS)
        ]
        for m in _FUZZIFIERS if self.m is None else (float(self.m),):
            runs = [_iterate(sample, start, m, _SEEDING_ITERATIONS, tol=1e-3) for start in starts]
            centres = min(runs, key=lambda run: run.history[-1]).centres
            if pdist(centres).min(initial=np.inf) >= _MERGED * np.median(nearest_centre(sample, centres)[1]):
                break
        return centres, m


def memberships(squared_distances: Floats, m: float = 2.0) -> Floats:
    """Return ``D**(-1 / (m - 1))`` normalised over each row, for squared distances ``D`` (n_rows, n_clusters).

    Any non-negative dissimilarity serves. A row at distance zero belongs to that cluster alone.
    """
    distances = np.ascontiguousarray(np.transpose(squared_distances), dtype=np.float64)
    shares = np.empty_like(distances)
    _share_out(distances, float(m), shares)
    return shares.T


class _Run(NamedTuple):
    centres: Floats
    history: list[float]


def _iterate(rows: Floats, centres: Floats, m: float, max_iter: int, tol: float) -> _Run:
    columns = np.ascontiguousarray(rows.T)
    history = []
    for _ in range(max_iter):
        previous = centres
        centres, objective = _move_centres(columns, np.ascontiguousarray(centres), m)
        history.append(objective)
        if np.abs(centres - previous).max() < tol:
            break
    return _Run(centres, history)


@kernel(fastmath=VECTOR_MATH)
def _share_out(distances: Floats, m: float, shares: Floats) -> None:
    """Fill ``shares`` with the memberships for ``distances``, both (n_clusters, n_rows)."""
    clusters, rows = distances.shape
    least, total = np.full(rows, np.inf), np.zeros(rows)
    for i in range(clusters):
        for k in range(rows):
            least[k] = min(least[k], distances[i, k] + _TINY)
    for i in range(clusters):
        for k in range(rows):
            shares[i, k] = least[k] / (distances[i, k] + _TINY)  # at most 1, so no power of it overflows
        exponent = 1.0 / (m - 1.0)
        while exponent % 2.0 == 0.0:
            exponent /= 2.0
            for k in range(rows):
                shares[i, k] *= shares[i, k]
        if exponent != 1.0:
            for k in range(rows):
                shares[i, k] **= exponent
        for k in range(rows):
            total[k] += shares[i, k]
    for k in range(rows):
        total[k] = 1.0 / total[k]
    for i in range(clusters):
        for k in range(rows):
            shares[i, k] *= total[k]


@kernel(fastmath=VECTOR_MATH)
def _weights(distances: Floats, m: float) -> tuple[Floats, float]:
    """Return ``u**m`` and the objective.

    ``u**(m - 1) * D`` is the same for every cluster, and is the row's part of the objective: one power serves.
    """
    clusters, rows = distances.shape
    weights = np.empty_like(distances)
    _share_out(distances, m, weights)
    largest, least = np.zeros(rows), np.full(rows, np.inf)
    for i in range(clusters):
        for k in range(rows):
            largest[k] = max(largest[k], weights[i, k])
            least[k] = min(least[k], distances[i, k] + _TINY)
    objective = 0.0
    for k in range(rows):
        least[k] *= largest[k] if m == 2.0 else largest[k] ** (m - 1.0)
        objective += least[k]
    for i in range(clusters):
        for k in range(rows):
            weights[i, k] *= least[k] / (distances[i, k] + _TINY)
    return weights, objective


@kernel(fastmath=VECTOR_MATH)
def _move_centres(columns: Floats, centres: Floats, m: float) -> tuple[Floats, float]:
    """Make one iteration over ``columns`` (n_features, n_rows), in blocks that stay in the cache."""
    clusters, features = centres.shape
    # A speck of weight on the present centre holds a cluster that no row belongs to.
    sums, totals, objective = centres * 1e-200, np.full(clusters, 1e-200), 0.0
    ones = np.ones(_BLOCK)
    for first in range(0, columns.shape[1], _BLOCK):
        rows = min(_BLOCK, columns.shape[1] - first)
        distances = np.zeros((clusters, rows))
        for j in range(features):
            column = columns[j, first : first + rows]
            for i in range(clusters):
                centre = centres[i, j]
                for k in range(rows):
                    distances[i, k] += (column[k] - centre) ** 2
        weights, part = _weights(distances, m)
        objective += part
        for i in range(clusters):
            totals[i] += _dot(weights[i], ones)
            for j in range(features):
                sums[i, j] += _dot(weights[i], columns[j, first : first + rows])
    for i in range(clusters):
        for j in range(features):
            sums[i, j] /= totals[i]
    return sums, objective


@kernel(fastmath=VECTOR_MATH)
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total
