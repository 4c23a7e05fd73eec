"""Reading a user's waypoints."""

import re
from typing import Any

import numpy as np

from cerebel.logs import Log, read
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "\N{MICRO SIGN}m": 1e-6, "\N{GREEK SMALL LETTER MU}m": 1e-6}
_METRES |= {"km": 1e3, "in": 0.0254, "ft": 0.3048}


def read_path(source: Any, axes: str, unit: str) -> Floats:
    """Give (n, len(axes)) points in ``unit``, without repeats, from a log or an array.

    Columns are found by the letters in ``axes``, as in ``x``, ``X (mm)`` or ``pos_x_m``; a table with no other columns
    may use any names. A column with no unit is taken to be in ``unit``.
    """
    if isinstance(source, np.ndarray | list | tuple):
        source = {f"column {i}": column for i, column in enumerate(np.transpose(source))}
    log = read(source)
    points = np.column_stack([numbers(log, name) * _scale(log, name, unit) for name in _columns(log, axes)])
    points = points[np.concatenate([[True], np.diff(points, axis=0).any(axis=1)])]
    if len(points) < 2:
        raise InputError(f"A path needs at least two different points, but {log.name} has one.")
    return points


def numbers(log: Log, name: str) -> Floats:
    """A column in which every cell must be a finite number."""
    stream, column = log.require(name)
    values = stream.numbers(column)
    if not np.isfinite(values).all():
        raise InputError(f"{log.name} has no number for {name!r} in data row {np.argmin(np.isfinite(values)) + 1}.")
    return values


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _columns(log: Log, axes: str) -> list[str]:
    found = [[name for name in log.channels if axis in _words(name)] for axis in axes]
    if all(len(names) == 1 for names in found):
        return [names[0] for names in found]
    if len(log.channels) == len(axes) and not any(found) and log.sample_time is None:
        return log.channels
    raise InputError(
        f"A path needs exactly one column for each of {', '.join(axes)}, but {log.name} has: {', '.join(log.channels)}."
    )


def _scale(log: Log, name: str, unit: str) -> float:
    written = log.units[name] or next((word for word in _words(name)[1:] if word in _METRES), unit)
    if written not in _METRES:
        raise InputError(f"{name!r} in {log.name} is in {written}, but a path needs one of {', '.join(_METRES)}.")
    return _METRES[written] / _METRES[unit]
