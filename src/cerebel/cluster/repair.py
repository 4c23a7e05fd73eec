"""Finding and mending outliers among ordered samples."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter
from sklearn.utils import check_array

from cerebel.cluster.ordered import band_runs
from cerebel.support.arrays import Bools, Floats
from cerebel.support.errors import InputError

# A spike stands out from the running median by this many typical bends (near 4 deviations of white noise) ...
_BENDS = 5.0
# ... and by this many typical steps, which the corner of a clean curve does not.
_STEPS = 2.0
_NEIGHBOURHOOD = 31
_PAPER_LEVELS = 4


def find_outliers(samples: ArrayLike, literal: bool = False) -> Bools:
    """Mark the isolated ones among ordered samples, (n,) or (n, k). The first and the last are never marked.

    A sample is isolated if, in any column, it stands far from the median of the five around it, judged by how rough
    that column is nearby. Units do not matter, and steps and corners pass. With ``literal``, it is isolated if the
    paper's four distance levels leave it in a run of its own.
    """
    rows = _as_rows(samples)
    if len(rows) < 3:
        return np.zeros(len(rows), dtype=bool)
    if literal:
        runs = band_runs(rows, _PAPER_LEVELS)
        isolated = np.bincount(runs)[runs] == 1
    else:
        isolated = np.any([_spikes(column) for column in rows.T], axis=0)
    isolated[[0, -1]] = False
    return isolated


def repair_outliers(samples: ArrayLike, passes: int = 10, literal: bool = False) -> Floats:
    """Return a copy of ordered samples, (n,) or (n, k), with the isolated ones drawn back to the curve.

    In each of ``passes``, a sample marked by `find_outliers` moves to the centroid of the triangle that it forms with
    its two neighbours, which removes two thirds of its error. Other samples are untouched. With ``literal`` it moves
    only while it is farther from that centroid than both neighbours, a test that depends on the columns' units.
    """
    if passes < 1:
        raise InputError(f"passes must be at least 1; got {passes}.")
    rows = _as_rows(samples).copy()
    isolated = np.flatnonzero(find_outliers(rows, literal))
    for _ in range(passes):
        triangles = rows[isolated + np.array([[0], [-1], [1]])]
        centroid = triangles.mean(axis=0)
        moving = np.linalg.norm(triangles - centroid, axis=2).argmax(axis=0) == 0 if literal else slice(None)
        rows[isolated[moving]] = centroid[moving]
    return rows.reshape(np.shape(samples))


def _as_rows(samples: ArrayLike) -> Floats:
    values = check_array(samples, dtype=np.float64, ensure_2d=False)
    return values.reshape(len(values), -1)


def _spikes(column: Floats) -> Bools:
    excess = np.abs(column - median_filter(column, 5, mode="nearest"))
    bends, steps = np.abs(np.diff(column, 2)) / 2, np.abs(np.diff(column))
    return (excess > _BENDS * _typical(np.pad(bends, 1, "edge"))) & (excess > _STEPS * _typical(np.append(steps, 0)))


def _typical(sizes: Floats) -> Floats:
    return np.maximum(median_filter(sizes, min(_NEIGHBOURHOOD, len(sizes)), mode="reflect"), np.median(sizes))
