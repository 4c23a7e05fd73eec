"""Errors that name their cause."""

import difflib
import importlib
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")
_MOST_NAMES_LISTED = 60


class InputError(ValueError):
    """Something the user gave cannot be used. The message says why, and what to try."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among ``known``, listing those that are."""
    names = list(known)
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += f" and {len(names) - _MOST_NAMES_LISTED} more"
    return InputError(f"Unknown {what} {name!r}.{hint} Known: {listed}.")


def choose(what: str, name: str, options: Mapping[str, T]) -> T:
    """Return ``options[name]``, or raise an error that lists the known names."""
    if name not in options:
        raise unknown_name(what, name, options)
    return options[name]


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that holds it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs the {extra!r} extra ({module} is missing). In cerebel's folder, run: pip install '.[{extra}]'"
        ) from error
