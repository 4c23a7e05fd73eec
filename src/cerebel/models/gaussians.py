"""Gaussian units, exp(-|x - c|^2 / (2 width^2)), and where to put them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus

from cerebel.cluster.centres import Seed, nearest_centre, sample_rows
from cerebel.network import Graph
from cerebel.support.arrays import Floats, Ints

_SAMPLE_ROWS = 4000
_KMEANS_ITERATIONS = 30
_CANDIDATES = 1000


def gaussians(rows: Floats, centres: Floats, width: float) -> Floats:
    """Give each unit's value at each row, (n_rows, n_centres)."""
    values = cdist(rows, centres, "sqeuclidean")
    values *= -0.5 / width**2
    return np.exp(values.clip(min=-300.0, out=values), out=values)  # subnormal numbers are slow


def add_gaussians(graph: Graph, centres: Floats, widths: ArrayLike) -> Ints:
    """Add a layer "units" on the graph's inputs. ``widths`` is one number, or shaped (n_centres, 1 or n_inputs)."""
    gains = np.sqrt(0.5) / np.atleast_2d(widths)
    return graph.function("decay", graph.add("distance", graph.inputs, centres, gains, name="units", learned=True))


def distinct_rows(rows: Floats, most: int, seed: Seed) -> Floats:
    """Give up to ``most`` different rows, drawn at random."""
    return sample_rows(np.unique(sample_rows(rows, max(20 * most, _SAMPLE_ROWS), seed), axis=0), most, seed)


def kmeans_centres(rows: Floats, count: int, seed: Seed) -> Floats:
    """Give ``count`` centres, or the distinct rows if there are no more than that.

    scikit-learn's KMeans sums in threads, so its last bits vary from run to run.
    """
    sample = sample_rows(rows, max(_SAMPLE_ROWS, 10 * count), seed)
    if len(distinct := np.unique(sample, axis=0)) <= count:
        return distinct
    centres = kmeans_plusplus(sample, count, random_state=seed)[0]
    for _ in range(_KMEANS_ITERATIONS):
        previous, centres = centres, centroids(sample, nearest_centre(sample, centres)[0])
        if np.array_equal(centres, previous):
            break
    return centres


def centroids(rows: Floats, labels: Ints) -> Floats:
    """Give the mean of each cluster that has rows. A negative label marks noise."""
    _, index, counts = np.unique(labels[labels >= 0], return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(index, column) / counts for column in rows[labels >= 0].T])


def greedy_centres(inputs: Floats, targets: Floats, count: int, width: float, seed: Seed) -> Floats:
    """Choose rows as centres one by one, each time the one that lowers the squared error most.

    This is orthogonal least squares beside a bias. It stops early when no candidate adds anything new.
    """
    candidates = distinct_rows(inputs, max(_CANDIDATES, count), seed)
    rows = sample_rows(np.arange(len(inputs)), max(_SAMPLE_ROWS, count), seed)
    units = gaussians(inputs[rows], candidates, width)
    units -= units.mean(axis=0)
    gram, moments = units.T @ units, units.T @ targets[rows]
    fresh, least = gram.diagonal().copy(), 1e-10 * gram.diagonal().max()
    factor = np.zeros((count, len(candidates)))
    chosen: list[int] = []
    while len(chosen) < count and (usable := fresh > least).any():
        best = int(np.where(usable, np.square(moments).sum(axis=1) / np.where(usable, fresh, 1.0), -1.0).argmax())
        along = (gram[best] - factor[:, best] @ factor) / np.sqrt(fresh[best])
        moments -= np.outer(along, moments[best] / np.sqrt(fresh[best]))
        fresh -= along**2
        factor[len(chosen)] = along
        chosen.append(best)
    return candidates[chosen or [0]]
