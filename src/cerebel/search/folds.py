"""Which rows are searched on, and which are held out. Neighbouring rows are near copies, so both go by stretches."""

import numpy as np

from cerebel.support.arrays import Ints

N_FOLDS = 4
_SHORTEST_HELD_OUT = 64
_MOST_PER_FOLD = 4
_SPREAD_STRETCHES = 8


def rows_of(pieces: Ints) -> Ints:
    """List the rows of some (first, end) stretches."""
    return np.concatenate([np.arange(0), *(np.arange(first, end) for first, end in pieces)])


def _select(pieces: Ints, spans: list[tuple[int, int]]) -> Ints:
    """The stretches that cover ``spans``, which count rows as though the pieces were laid end to end."""
    before = np.concatenate([[0], np.cumsum(np.diff(pieces))])
    parts = [pieces[:, :1] + (np.array(span) - before[:-1, None]).clip(0, np.diff(pieces)) for span in spans]
    chosen = np.vstack(parts)
    return chosen[chosen[:, 1] > chosen[:, 0]]


def thinned(pieces: Ints, most_rows: int) -> Ints:
    """Keep at most ``most_rows``, as a few long stretches spread over the whole."""
    total, length = int(np.diff(pieces).sum()), most_rows // _SPREAD_STRETCHES
    if total <= most_rows:
        return pieces
    return _select(
        pieces, [(first, first + length) for first in np.linspace(0, total - length, _SPREAD_STRETCHES).astype(int)]
    )


def split(pieces: Ints, n_used: int) -> list[tuple[Ints, Ints]]:
    """Deal stretches to the folds in turn, giving (kept, held out) for ``n_used`` folds, the latest rows first."""
    total = int(np.diff(pieces).sum())
    per_fold = int(np.clip(total // (N_FOLDS * _SHORTEST_HELD_OUT), 1, _MOST_PER_FOLD))
    edges = np.linspace(0, total, N_FOLDS * per_fold + 1).astype(int)
    folds = []
    for fold in (3, 1, 2, 0)[:n_used]:
        held = [(edges[block], edges[block + 1]) for block in range(fold, len(edges) - 1, N_FOLDS)]
        cuts = [0, *np.ravel(held), total]
        folds.append((_select(pieces, list(zip(cuts[::2], cuts[1::2], strict=True))), _select(pieces, held)))
    return folds


def folds_for(n_rows: int) -> int:
    """A short log needs every row held out once. On a long one, a quarter of them says enough."""
    return N_FOLDS if n_rows <= 4000 else 2 if n_rows <= 12_000 else 1
