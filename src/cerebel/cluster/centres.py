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


def sample_rows(rows: Floats, most: int, seed: Seed) -> Floats:
    """Return all the rows, or a random ``most`` of them in their original order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(check_random_state(seed).choice(len(rows), most, replace=False))]
