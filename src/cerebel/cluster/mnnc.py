"""Modified nearest-neighbour clustering."""

from numbers import Integral
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import validate_data

from cerebel.cluster.centres import centroids, renumber
from cerebel.cluster.division import divide
from cerebel.cluster.ordered import band_runs, cut_at_jumps, join_small_runs
from cerebel.cluster.repair import find_outliers
from cerebel.cluster.scattered import join_groups, link_at_one_radius, link_by_levels
from cerebel.support.arrays import Floats, Ints


class MNNC(ClusterMixin, BaseEstimator):
    """Clusters of any shape and density, found from the distances between neighbouring rows.

    It needs neither a radius nor a count, draws nothing at random, and takes n log n time in few dimensions. Columns
    are used in their own units: standardise them if those differ. Scattered rows that repeat count once.

    Parameters
    ----------
    n_clusters
        Join the smallest clusters, or divide the widest, until there are this many, as for the centres of an RBF
        network. Fewer result only if distinct rows run out. By default, keep the clusters that the data show.
    ordered
        The rows follow one another along a curve, and each cluster is an unbroken run of similar spacing.
    levels
        Distance levels, the paper's H. For ordered rows they are equal bands of spacing. For scattered rows they
        measure spacing over 4, 8, 16... neighbours, and more of them part blobs that overlap more.
    min_cluster_size
        Smaller groups join a neighbouring cluster. The default is 8, or less with under 48 rows.
    literal
        Follow the paper to the letter. Scattered rows are then linked at a single radius, so clusters must be of one
        density. Ordered rows are not searched for outliers or jumps.
    max_outliers
        How many of the loneliest scattered rows the literal recipe drops.

    Attributes
    ----------
    labels_ : array (n_rows,)
        Clusters numbered by first appearance, and -1 for outliers.
    outliers_ : array (n_rows,) of bool
    cluster_centers_ : array (n_clusters_, n_features)
        Centroids, which leave out the outliers.
    n_clusters_ : int
    """

    _parameter_constraints: ClassVar[dict] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "ordered": ["boolean"],
        "levels": [Interval(Integral, 1, None, closed="left")],
        "min_cluster_size": [Interval(Integral, 1, None, closed="left"), None],
        "literal": ["boolean"],
        "max_outliers": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        ordered: bool = False,
        levels: int = 4,
        min_cluster_size: int | None = None,
        literal: bool = False,
        max_outliers: int = 3,
    ) -> None:
        self.n_clusters = n_clusters
        self.ordered = ordered
        self.levels = levels
        self.min_cluster_size = min_cluster_size
        self.literal = literal
        self.max_outliers = max_outliers

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of ``X`` (n_rows, n_features)."""
        self._validate_params()
        rows = validate_data(self, X, dtype=np.float64)
        labels = self._label_ordered(rows) if self.ordered else self._label_scattered(rows)
        self.outliers_ = labels < 0
        kept = ~self.outliers_
        labels[kept] = renumber(divide(rows[kept], renumber(labels[kept]), self.n_clusters or 1, self.ordered))
        self.labels_ = labels
        self.cluster_centers_ = centroids(rows[kept], labels[kept])
        self.n_clusters_ = len(self.cluster_centers_)
        return self

    def _least_size(self, n_rows: int) -> int:
        return self.min_cluster_size or int(np.clip(n_rows // 6, 3, 8))

    def _label_ordered(self, rows: Floats) -> Ints:
        labels = np.full(len(rows), -1)
        kept = slice(None) if self.literal else ~find_outliers(rows)
        curve = rows[kept]
        runs = band_runs(curve, self.levels)
        if not self.literal:
            runs = cut_at_jumps(curve, runs)
        labels[kept] = join_small_runs(curve, runs, self._least_size(len(rows)), self.n_clusters or len(rows))
        return labels

    def _label_scattered(self, rows: Floats) -> Ints:
        distinct, inverse = np.unique(rows, axis=0, return_inverse=True)
        least_size = self._least_size(len(distinct))
        if self.literal:
            labels = link_at_one_radius(distinct, least_size, self.max_outliers)
        else:
            labels = link_by_levels(distinct, self.levels, least_size)
        if self.n_clusters:
            kept = labels >= 0
            labels[kept] = _join_smallest(distinct[kept], renumber(labels[kept]), self.n_clusters)
        return labels[inverse.ravel()]


def _join_smallest(rows: Floats, labels: Ints, wanted: int) -> Ints:
    """Join clusters to their neighbours until ``wanted`` are left, half the surplus at a time."""
    while (surplus := labels.max() + 1 - wanted) > 0:
        rank = np.argsort(-np.bincount(labels), kind="stable")[::-1].argsort()
        labels = join_groups(rows, labels, rank < (surplus + 1) // 2)
    return labels
