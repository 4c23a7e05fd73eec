"""What a cell of text holds: a number however it is spelled, a time of day, a missing value or a label."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cerebel.logs.names import is_unit, tidy, usual_spelling

_MISSING = re.compile(
    r"|[-+]?(nan(\(ind\))?|inf(inity)?)|n/?a|<na>|nat|null|none|nil|missing|ovf|-{1,3}|\?|#(n/a|nv|[a-z/0]+[!?])", re.I
)
_DIGITS = r"(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*[.,]?|[.,]\d+)"
_NUMBER = re.compile(rf"([-+]?{_DIGITS})([ed][-+]?\d+)? ?([^\d\s.,;:|+-][^\s,;:|]*)?", re.I)
_HEXADECIMAL = re.compile(r"0x[\da-f]{1,16}", re.I)
_PLAIN = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}
_LONGEST_VALUE = 340  # the largest double, written in full
_TRUTH = {"true": 1.0, "false": 0.0}
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|"
    r"\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4}"
)
TIME_OF_DAY = r"\d+:\d\d(?::\d\d)?(?:[.,:]\d+)?"
CLOCK = re.compile(
    rf"{_DATE}|(?:(?:{_DATE}|\d\d\.\d\d\.\d\d|\d+ days?)(?:,? +|[T_]))?{TIME_OF_DAY}"
    r"(?: ?[ap]m)? ?(?:z|utc|[-+][\d:]+)?",
    re.I,
)


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or one of the usual ways to write "no value"."""
    return bool(_MISSING.fullmatch(cell))


@functools.lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """Tell whether a cell looks like a number or a time."""
    if len(cell) > _LONGEST_VALUE:
        return False
    if number := _split_number(cell):
        return any(plain.fullmatch(number[0]) for plain in _PLAIN.values())
    return bool(CLOCK.fullmatch(cell) or _HEXADECIMAL.fullmatch(cell) or cell.lower() in _TRUTH)


def _split_number(cell: str) -> tuple[str, str, str] | None:
    """Split a number into its signed digits, its exponent and the unit typed beside it."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    match = _NUMBER.fullmatch(cell)
    if not match or (match[3] and not is_unit(match[3])):
        return None
    return re.sub("[ ']", "", match[1]), "e" + (match[2] or "e0")[1:], match[3] or ""


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Find the decimal mark from the cells that can be read only one way. ``1,234`` settles nothing."""
    votes = dict.fromkeys(_PLAIN, 0)
    for number in filter(None, map(_split_number, cells)):
        readings = [mark for mark, plain in _PLAIN.items() if plain.fullmatch(number[0])]
        if len(readings) == 1:
            votes[readings[0]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


@dataclass(frozen=True)
class Column:
    """A column read from text. If some cell is not a number, ``values`` holds labels, with None where missing."""

    values: np.ndarray
    unit: str = ""
    bad_row: int = -1
    complaint: str = ""
    damaged: bool = False
    """Whether nearly all the cells are numbers, so that the others must be mistakes."""


def read_column(cells: np.ndarray, usual_mark: str | None) -> Column:
    """Read an array of text and numbers. ``usual_mark`` is the decimal mark of the rest of the file, if known."""
    codes, distinct = pd.factorize(cells)
    texts = {index: tidy(cell) for index, cell in enumerate(distinct) if isinstance(cell, str)}
    mark = decimal_mark(texts.values()) or usual_mark
    numbers = np.full(len(distinct) + 1, np.nan)  # the extra place serves the code for missing, -1
    complaints: dict[int, str] = {}
    unit = ""
    for index, cell in enumerate(distinct):
        try:
            numbers[index], own_unit = _read_number(texts[index], mark) if index in texts else (float(cell), "")
            unit = unit or own_unit
            if own_unit and usual_spelling(own_unit) != usual_spelling(unit):
                raise ValueError(f"is not in {unit}, as the cells above it are")
        except (ValueError, TypeError, OverflowError) as error:
            complaints[index] = f"{tidy(cell)[:40]!r} {error if index in texts else 'is not a number'}"
    if not complaints:
        return Column(numbers[codes], unit)
    bad = np.isin(codes, list(complaints))
    good_count = np.count_nonzero(np.isfinite(numbers[codes]) & ~bad)
    labels = np.array([*(tidy(cell) or None for cell in distinct), None], dtype=object)
    first = int(np.argmax(bad))
    return Column(labels[codes], "", first, complaints[codes[first]], bool(good_count >= 4 * bad.sum()))


def _read_number(cell: str, mark: str | None) -> tuple[float, str]:
    if is_missing(cell):
        return np.nan, ""
    if cell.lower() in _TRUTH:
        return _TRUTH[cell.lower()], ""
    if _HEXADECIMAL.fullmatch(cell):
        return float(int(cell, 16)), ""
    number = _split_number(cell)
    if not number or not _PLAIN[mark or "."].fullmatch(number[0]):
        raise ValueError("is not a number")
    digits, exponent, unit = number
    if mark is None and "," in digits:
        raise ValueError("could have a decimal comma or a thousands comma; save the file with decimal points")
    digits = digits.replace(".", "").replace(",", ".") if mark == "," else digits.replace(",", "")
    return float(digits + exponent), unit
