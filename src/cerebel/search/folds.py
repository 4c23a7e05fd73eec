"""Which rows are searched on, and which are held out. Neighbouring rows are near copies, so both go by stretches."""

import numpy as np

from cerebel.support.arrays import Ints

N_FOLDS = 4
_SHORTEST_HELD_OUT = 64
_MOST_PER_FOLD = 3
_SPREAD_STRETCHES = 8


def rows_of(pieces: Ints) -> Ints:
    """List the rows of some (first, end) stretches."""
    return np.concatenate([np.arange(0), *(np.arange(first, end) for first, end in pieces)])


def thinned(pieces: Ints, most_rows: int) -> Ints:
    """Keep at most ``most_rows``, as a few long stretches spread over the whole."""
    lengths = np.diff(pieces)
    total, length = int(lengths.sum()), most_rows // _SPREAD_STRETCHES
    if total <= most_rows:
        return pieces
    before = np.cumsum(lengths, axis=0) - lengths
    firsts = np.linspace(0, total - length, _SPREAD_STRETCHES).astype(int)
    chosen = np.vstack(
        [pieces[:, :1] + (np.array([first, first + length]) - before).clip(0, lengths) for first in firsts]
    )
    return chosen[chosen[:, 1] > chosen[:, 0]]


def held_out(pieces: Ints, n_folds: int) -> list[Ints]:
    """Deal stretches to the folds in turn, and give the rows of ``n_folds`` folds, that with the latest rows first."""
    rows = rows_of(pieces)
    per_fold = int(np.clip(len(rows) // (N_FOLDS * _SHORTEST_HELD_OUT), 1, _MOST_PER_FOLD))
    stretches = np.array_split(rows, N_FOLDS * per_fold)
    return [np.concatenate(stretches[fold::N_FOLDS]) for fold in (3, 1, 2, 0)[:n_folds]]


def folds_for(n_rows: int) -> int:
    """A short log needs every row held out once. A long one needs two folds, to see how far their models differ."""
    return N_FOLDS if n_rows <= 4000 else 2
