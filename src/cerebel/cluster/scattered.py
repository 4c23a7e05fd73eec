"""MNNC for samples in no particular order.

Each level measures every row's spacing over twice as many neighbours as the level before, and links rows from the
closest spaced outwards. Two groups stay apart if the link that would join them is a valley: much wider than the spacing
inside them, compared with how much that spacing varies by chance. So each group is linked at a radius of its own. Fine
levels part close curves, and coarse ones part blobs that touch.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import digamma

from cerebel.cluster.centres import members, renumber, sample_rows
from cerebel.support.arrays import Bools, Floats, Ints
from cerebel.support.errors import InputError
from cerebel.support.jit import kernel

_FINEST_NEIGHBOURS = 4
_LINKS = 12
_COARSE_ROWS = 32_768  # coarse levels see no more in a larger sample
_OUTLYING = 7.0
_MOST_PAIRS = 30_000_000

# The constants of the valley test were fitted to the synthetic sets in benchmarks/shapes.py.
_SIGNIFICANT = 3.6  # at the finest level, among 400 rows; more rows hold deeper chance valleys
_SECOND_LOOK = 0.7  # the share of that which is enough between large groups, where nothing clearer is found
_SHALLOW_SIDE = 0.45
_SMALL_GROUP_DOUBT = 5.0
_CURVE_ALLOWANCE = 0.33
_LEAST_ROUGHNESS, _MOST_ROUGHNESS = 0.3, 0.85


def link_by_levels(rows: Floats, levels: int, least_size: int) -> Ints:
    """Label distinct rows, with -1 for outliers."""
    labels = np.zeros(len(rows), dtype=np.int64)
    if len(rows) < 4:
        return labels
    distances, neighbours = _nearest(rows, _LINKS)
    finest = int(np.clip(least_size - 1, 1, _FINEST_NEIGHBOURS))
    significant = _SIGNIFICANT * (np.log(len(rows)) / np.log(400)) ** 1.5
    looks = [(significant, least_size), (_SECOND_LOOK * significant, max(least_size, len(rows) // 5))]
    for threshold, least_part in looks if len(rows) >= 2 * least_size else []:
        labels = _link(distances, neighbours, finest, least_part, threshold)
        for level in range(1, min(levels, len(rows).bit_length())):
            for group in members(labels):
                parts = _split(rows[group], _FINEST_NEIGHBOURS << level, least_part, threshold / 2 ** (level / 4))
                labels[group] = group[0] + len(rows) * parts
            labels = renumber(labels)
        labels = join_groups(rows, labels, np.bincount(labels) < least_size)
        if labels.any():
            break
    return np.where(_outlying(distances, neighbours, labels, least_size), -1, labels)


def link_at_one_radius(rows: Floats, least_size: int, most_outliers: int) -> Ints:
    """The paper's recipe: drop the loneliest rows, then link at the largest nearest-neighbour distance that is left."""
    labels, kept = np.full(len(rows), -1), np.arange(len(rows))
    for _ in range(min(most_outliers, len(rows) - 3)):
        distances = _nearest(rows[kept], 2)[0]
        loneliest = distances[:, 0].argmax()
        if distances[loneliest, 1] <= distances[loneliest, 0]:
            break
        kept = np.delete(kept, loneliest)
    tree = KDTree(rows[kept])
    radius = _nearest(rows[kept], 1)[0].max(initial=0) * (1 + 1e-9)
    if (count := tree.count_neighbors(tree, radius) // 2) > _MOST_PAIRS:
        raise InputError(f"The literal recipe would link {count:,} pairs, above {_MOST_PAIRS:,}. Use literal=False.")
    pairs = tree.query_pairs(radius, output_type="ndarray").T
    groups = connected_components(coo_array((np.ones(pairs.shape[1]), pairs), shape=(len(kept),) * 2))[1]
    labels[kept] = join_groups(rows[kept], groups, np.bincount(groups) < least_size)
    return labels


def join_groups(rows: Floats, labels: Ints, leaving: Bools) -> Ints:
    """Join each group marked as ``leaving`` to the other group that it comes closest to. The largest always stays."""
    moving = leaving[labels] & (labels != np.bincount(labels).argmax())
    if not moving.any():
        return labels
    gaps, nearest = KDTree(rows[~moving]).query(rows[moving])
    order = gaps.argsort(kind="stable")
    groups, closest = np.unique(labels[moving][order], return_index=True)
    destination = np.arange(len(leaving))
    destination[groups] = labels[~moving][nearest[order[closest]]]
    return renumber(destination[labels])


def _nearest(rows: Floats, count: int) -> tuple[Floats, np.ndarray]:
    """Return the distances to each row's nearest others, and their row numbers."""
    tree = KDTree(rows)
    count = min(count, len(rows) - 1)
    distances, neighbours = np.empty((len(rows), count)), np.empty((len(rows), count), dtype=np.int32)
    # Asking in the tree's own order keeps its nodes in the cache.
    for block in np.array_split(tree.indices, len(rows) // 65_536 + 1) if count else []:
        distances[block], neighbours[block] = tree.query(rows[block], range(2, count + 2))
    return np.maximum(distances, 1e-150, out=distances), neighbours


def _split(rows: Floats, count: int, least_size: int, threshold: float) -> Ints:
    """Label the parts of one group at a coarse level."""
    sample = sample_rows(rows, _COARSE_ROWS, seed=0)
    if len(sample) < 2 * max(count, least_size):
        return np.zeros(len(rows), dtype=np.int64)
    labels = _link(*_nearest(sample, max(count, _LINKS)), count, least_size, threshold)
    if len(sample) == len(rows):
        return labels
    return labels[KDTree(sample).query(rows)[1]] if labels.any() else np.zeros(len(rows), dtype=np.int64)


def _link(distances: Floats, neighbours: Ints, count: int, least_size: int, threshold: float) -> Ints:
    """Label the groups at the level that measures spacing over ``count`` neighbours. Lengths are logarithms."""
    spacing = 0.5 * np.log(np.square(distances[:, :count]).mean(axis=1))
    roughness = np.abs(spacing - spacing[neighbours].mean(axis=1))
    # How fast distance grows with rank gives 1 / dimension: 1 along a curve, 1/2 on a surface.
    far = max(count, min(least_size - 1, 7), 2)
    thinness = np.log(distances[:, far - 1] / distances[:, far // 2 - 1]) / (digamma(far) - digamma(far // 2))

    distances, neighbours = distances[:, :_LINKS], neighbours[:, :_LINKS]
    once = (neighbours > np.arange(len(spacing))[:, None]) | (distances >= distances[:, -1][neighbours])
    starts, ends = np.arange(len(spacing), dtype=np.int32).repeat(once.sum(axis=1)), neighbours[once]
    lengths = np.log(distances[once])
    widths = np.maximum(np.maximum(spacing[starts], spacing[ends]), lengths) + 1e-9 * lengths
    order = widths.argsort()
    totals = np.column_stack([np.ones(len(spacing)), spacing, roughness, thinness])
    return renumber(_grow_groups(starts[order], ends[order], widths[order], totals, count, least_size, threshold))


@kernel
def _grow_groups(
    starts: Ints, ends: Ints, widths: Floats, totals: Floats, count: int, least_size: int, threshold: float
) -> Ints:
    """Apply links, narrowest first, except across valleys. ``totals`` gathers the sums that ``_depth`` reads."""
    parent, settled = np.arange(len(totals)), np.zeros(len(totals), dtype=np.bool_)
    for link in range(len(widths)):
        a, b = _root(parent, starts[link]), _root(parent, ends[link])
        if a == b or (settled[a] and settled[b]):
            continue
        if totals[a, 0] < totals[b, 0]:
            a, b = b, a
        if totals[b, 0] >= least_size:
            depths = _depth(widths[link], totals[a], count), _depth(widths[link], totals[b], count)
            # The deeper side can make up for the other, so that a sparse group can stand apart from a dense one.
            if min(depths) > _SHALLOW_SIDE * threshold and depths[0] * depths[1] > threshold**2:
                settled[a] = settled[b] = True
                continue
        parent[b] = a
        settled[a] |= settled[b]
        for column in range(totals.shape[1]):
            totals[a, column] += totals[b, column]
    for row in range(len(parent)):
        parent[row] = _root(parent, row)
    return parent


@kernel
def _root(parent: Ints, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@kernel
def _depth(width: float, totals: Floats, count: int) -> float:
    """How far a link's width exceeds a group's spacing, in units of that spacing's chance variation."""
    size = totals[0]
    spacing, roughness, thinness = totals[1] / size, totals[2] / size, totals[3] / size
    # Roughness beyond that of random points is a trend in density, and is not chance.
    if_random = thinness / np.sqrt(count)
    chance = min(max(roughness, _LEAST_ROUGHNESS * if_random), _MOST_ROUGHNESS * if_random) + 0.003
    # One gap is enough to break a curve, so curves need wider ones.
    curviness = max(2 * thinness, 1.0)
    excess = width - spacing - _CURVE_ALLOWANCE * (curviness - 1)
    return excess / (chance * curviness**1.3) - _SMALL_GROUP_DOUBT / np.sqrt(size)


def _outlying(distances: Floats, neighbours: Ints, labels: Ints, least_size: int) -> Bools:
    """Mark rows that must reach far for company, compared with both their cluster and their surroundings."""
    reach = distances[:, np.clip(least_size - 2, 0, min(6, distances.shape[1] - 1))]
    usual = np.array([np.median(reach[group]) for group in members(labels)])
    surroundings = np.median(reach[neighbours[:, -3:]], axis=1)
    return reach > _OUTLYING * np.maximum(usual[labels], surroundings)
