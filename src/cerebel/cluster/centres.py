"""What the methods that place centres share."""

import numpy as np
from scipy.cluster.vq import vq
from sklearn.utils import check_random_state

from cerebel.support.arrays import Floats, Ints

Seed = int | np.random.RandomState | None


def nearest_centre(rows: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Return the index of each row's nearest centre, and the distance to it."""
    origin = centres.mean(axis=0)  # vq expands the square, which loses digits far from the origin
    labels, distances = vq(rows - origin, centres - origin, check_finite=False)
    return labels.astype(np.int64), distances


def sample_rows(rows: np.ndarray, most: int, seed: Seed) -> np.ndarray:
    """Return all the rows, or a random ``most`` of them in their original order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(check_random_state(seed).choice(len(rows), most, replace=False))]


def members(labels: Ints) -> list[Ints]:
    """Return the row numbers of each distinct label, in the order of the labels."""
    order = labels.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def renumber(labels: Ints) -> Ints:
    """Number the distinct labels from 0, in the order in which they first appear."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def centroids(rows: Floats, labels: Ints) -> Floats:
    """Return the mean row of each label, for labels that run from 0 without a gap."""
    return np.column_stack([np.bincount(labels, column) for column in rows.T]) / np.bincount(labels)[:, None]
