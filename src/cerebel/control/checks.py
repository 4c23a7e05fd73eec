"""Checking what users give to the loop, which itself checks nothing."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network import Channel
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError, unknown_name

Names = str | Iterable[str | Channel]


def channels(names: Names) -> tuple[Channel, ...]:
    """Make channels from one name, or from several names or channels."""
    made = tuple(c if isinstance(c, Channel) else Channel(c) for c in ([names] if isinstance(names, str) else names))
    if len({c.name for c in made}) < len(made):
        raise InputError(f"Names must differ, but these repeat: {', '.join(c.name for c in made)}.")
    return made


def each(what: str, value: ArrayLike, count: int, least: float = -np.inf, endless: bool = False) -> Floats:
    """Give ``count`` numbers from one or from that many. They must be finite unless ``endless``."""
    values = np.array(value, dtype=np.float64).ravel()
    if len(values) not in (1, count):
        raise InputError(f"{what} needs one value or {count}, not {len(values)}.")
    if not ((values >= least) & (endless | np.isfinite(values))).all():
        need = "finite" if least == -np.inf else f"a number from {least:g} up"
        raise InputError(f"{what} must be {need}, not {values.tolist()}.")
    return np.resize(values, count)


def whole(what: str, value: int, least: int = 0) -> int:
    """Require a whole number."""
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def positive(what: str, value: float) -> float:
    """Require a finite number above zero."""
    if not 0 < value < np.inf:
        raise InputError(f"{what} must be positive, not {value}.")
    return float(value)


def bounds(limits: ArrayLike | None, count: int) -> Floats:
    """Give (count, 2) limits from None, one (low, high) pair, or one pair for each command."""
    pairs = np.atleast_2d(np.array((-np.inf, np.inf) if limits is None else limits, dtype=np.float64))
    if pairs.shape not in [(1, 2), (count, 2)] or not (pairs[:, 0] < pairs[:, 1]).all():
        each = f", or one for each of the {count} commands" if count > 1 else ""
        raise InputError(f"Limits must be one (low, high) pair{each}, with low below high; got {pairs.tolist()}.")
    return np.resize(pairs, (count, 2))


def table(what: str, values: ArrayLike, width: int, rows: int | None = None) -> Floats:
    """Give a finite (rows, width) array. One column may come as a vector."""
    array = np.array(values, dtype=np.float64, order="C")
    if array.ndim == 1 and width == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] != width or not len(array) or rows not in (None, len(array)):
        raise InputError(f"{what} must be shaped ({rows or 'rows'}, {width}), not {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{what} is not finite in row {np.argwhere(~np.isfinite(array))[0, 0]} (counting from 0).")
    return array


def match(what: str, wanted: Sequence[Channel], offered: Sequence[Channel]) -> Ints:
    """Find each wanted channel by name; or by position, where the lists are as long and share no name."""
    known = [channel.name for channel in offered]
    missing = [channel.name for channel in wanted if channel.name not in known]
    if len(missing) == len(wanted) == len(offered):
        return np.arange(len(wanted))
    if missing:
        raise unknown_name(what, missing[0], known)
    return np.array([known.index(channel.name) for channel in wanted], dtype=np.int64)
