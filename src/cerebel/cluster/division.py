"""Dividing clusters until there are as many as a network needs centres."""

import heapq

import numpy as np

from cerebel.cluster.centres import centroids, members, nearest_centre, renumber
from cerebel.support.arrays import Floats, Ints

_SETTLING_ITERATIONS = 20


def divide(rows: Floats, labels: Ints, wanted: int, ordered: bool) -> Ints:
    """Cut clusters in two, the most rewarding cut first, until there are ``wanted`` or none can be cut.

    No part spans two of the given clusters, and parts of ``ordered`` rows are unbroken runs.
    """
    groups = members(labels)
    if len(groups) >= wanted:
        return labels
    queue = sorted(_best_cut(rows, group, ordered) for group in groups)
    parts = labels.copy()
    for label in range(len(groups), wanted):
        change, _, kept, moved = heapq.heappop(queue)
        if change == 0:
            break
        parts[moved] = label
        for half in kept, moved:
            heapq.heappush(queue, _best_cut(rows, half, ordered))
    if not ordered:
        for group in groups:
            parts[group] = group[0] + len(rows) * _settle(rows[group], renumber(parts[group]))
    return parts


def _best_cut(rows: Floats, group: Ints, ordered: bool) -> tuple[float, int, Ints, Ints]:
    """Return the change in squared error, a tie-breaker, and the two halves."""
    offsets = rows[group] - rows[group[0]]
    if not offsets.any():
        return 0.0, group[0], group, group[:0]
    offsets -= offsets.mean(axis=0)
    if not ordered:
        order = (offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]).argsort(kind="stable")
        group, offsets = group[order], offsets[order]
    left = np.arange(1, len(group))
    gains = np.square(offsets[:-1].cumsum(axis=0)).sum(axis=1) * len(group) / (left * left[::-1])
    cut = gains.argmax() + 1
    return -gains.max(), group[0], group[:cut], group[cut:]


def _settle(rows: Floats, parts: Ints) -> Ints:
    """Even out the parts by Lloyd's iteration, without losing any."""
    for _ in range(_SETTLING_ITERATIONS):
        centres = centroids(rows, parts)
        nearest = nearest_centre(rows, centres)[0]
        if np.array_equal(nearest, parts) or not np.bincount(nearest, minlength=len(centres)).all():
            break
        parts = nearest
    return parts
