"""Phrases for notes."""

from collections.abc import Sequence

_MOST_LISTED = 5


def count(number: int, noun: str) -> str:
    """Say how many: ``1 row``, ``2,000 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object]) -> str:
    """List the first few items, and count the others."""
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(map(str, items[:_MOST_LISTED])) + more


def some(noun: str, items: Sequence[object]) -> str:
    """List items after their noun: ``line 4``, ``lines 4, 9``."""
    return f"{noun}{'' if len(items) == 1 else 's'} {listed(items)}"
