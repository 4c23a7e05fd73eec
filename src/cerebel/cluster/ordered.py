"""MNNC for samples that follow one another along a curve. Every cluster is an unbroken run."""

import heapq

import numpy as np

from cerebel.cluster.centres import centroids
from cerebel.support.arrays import Floats, Ints

_JUMP = 5.0  # a step this many times the steps around it is a break in the curve


def band_runs(rows: Floats, levels: int) -> Ints:
    """Number the runs of samples whose distance to the nearer neighbour falls in the same one of ``levels`` bands."""
    steps = np.pad(_steps(rows), 1, constant_values=np.inf)
    nearer = np.minimum(steps[:-1], steps[1:])
    rounding = 1e-6 * nearer.max() + 16 * np.spacing(np.abs(rows).max())
    if len(rows) < 2 or np.ptp(nearer) <= rounding:
        return np.zeros(len(rows), dtype=np.int64)
    bands = np.minimum(levels * (nearer - nearer.min()) // np.ptp(nearer), levels - 1)
    return np.append(0, np.cumsum(np.diff(bands) != 0))


def cut_at_jumps(rows: Floats, runs: Ints) -> Ints:
    """Also end a run where the curve jumps, which the distance to the nearer neighbour cannot show."""
    if len(rows) < 3:
        return runs
    steps = _steps(rows)
    padded = np.pad(steps, 2, constant_values=np.median(steps))
    around = np.max([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], axis=0)
    return np.append(0, np.cumsum((np.diff(runs) != 0) | (steps > _JUMP * around)))


def join_small_runs(rows: Floats, runs: Ints, least_size: int, most_runs: int) -> Ints:
    """Join runs, smallest first, to whichever neighbour raises the squared distances to the centroid less."""
    sizes, means = np.bincount(runs).tolist(), centroids(rows, runs)
    count = len(sizes)
    before, after = list(range(-1, count - 1)), [*range(1, count), -1]
    queue = sorted((size, run) for run, size in enumerate(sizes))
    while count > 1:
        size, run = heapq.heappop(queue)
        if size != sizes[run]:
            continue  # it has grown or gone since it was queued
        if size >= least_size and count <= most_runs:
            break
        _, other = min(
            (size * sizes[other] / (size + sizes[other]) * _squared_length(means[run] - means[other]), other)
            for other in (before[run], after[run])
            if other >= 0
        )
        first, second = sorted((run, other))
        total = size + sizes[other]
        means[first] += (means[second] - means[first]) * (sizes[second] / total)
        sizes[first], sizes[second], after[first] = total, 0, after[second]
        if after[second] >= 0:
            before[after[second]] = first
        heapq.heappush(queue, (total, first))
        count -= 1
    return np.repeat(np.arange(count), [size for size in sizes if size])


def _steps(rows: Floats) -> Floats:
    return np.linalg.norm(np.diff(rows, axis=0), axis=1)


def _squared_length(vector: Floats) -> float:
    return float(vector @ vector)
