"""Finding a table's time column, and reading it as seconds."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from cerebel.logs.cells import CLOCK
from cerebel.logs.names import SECONDS_IN, name_words, usual_spelling
from cerebel.support.arrays import Floats

_TIME_WORDS = re.compile(
    r"(date|sim|run)?time(stamps?)?|stamp|elapsed|uptime|zeit(stempel)?|temps|tiempo|tempo|tijd|时间"
)
_SHORT_NAMES = {"t", "ts", "tout", "xvalue"}
_PARTS = re.compile(
    r"^(?P<date>.*?)[ T_,]*(?:(?P<hours>\d+):)??(?P<minutes>\d+):(?P<seconds>\d\d)(?:[.,](?P<fraction>\d+)|"
    r":(?P<millis>\d{3}))? ?(?P<half>[AP]M)? ?(?:Z|UTC|[-+][\d:]+)?$"
)
_EPOCH = 6e8, 5e9  # seconds since 1970, for the years that a log can have
_DAY_NUMBERS = (33e3, 55e3), (727e3, 749e3)  # the years 1990 to 2050
_DAY = 86400.0
_SAMPLE = 20_000


def text_to_seconds(cells: np.ndarray) -> Floats | None:
    """Read dates with times, or times of day, as seconds from the first. Give NaN for a cell that is neither.

    Returns None if the column does not hold times.
    """
    first = [cell for cell in cells[:50] if isinstance(cell, str) and cell.strip()][:5]
    if 2 * sum(":" in cell and bool(CLOCK.fullmatch(cell.strip())) for cell in first) <= len(first):
        return None
    text = pd.Series(cells, dtype="string").str.strip()
    if re.match(r"\s*\d{4}-\d\d-\d\d[T ][^,M]*$", first[-1]):
        return stamps_to_seconds(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))
    parts = text.str.upper().str.extract(_PARTS)
    hours, minutes, seconds = (parts[name].astype(float).to_numpy() for name in ("hours", "minutes", "seconds"))
    dated = (parts["date"].fillna("") != "").to_numpy(bool) | parts["half"].notna().to_numpy()
    short = np.isnan(hours) & dated  # after a date, 10:15 is hours and minutes
    hours, minutes, seconds = np.where(short, [minutes, seconds, 0 * seconds], [hours, minutes, seconds])
    half = parts["half"].fillna("").to_numpy(object)
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "PM"))
    fraction = ("0." + parts["fraction"].fillna(parts["millis"]).fillna("0")).astype(float).to_numpy()
    whole = 3600 * np.nan_to_num(hours) + 60 * minutes + seconds
    whole += _date_seconds(parts["date"]) if parts["date"].str.len().max() else _rollovers(whole, np.isnan(hours).all())
    start = np.argmax(np.isfinite(whole))
    return (whole - whole[start]) + (fraction - fraction[start])


def _date_seconds(dates: pd.Series) -> Floats:
    """Read dates day first or month first, whichever gives the shorter log; within one day it makes no difference."""
    codes, distinct = pd.factorize(dates)
    if distinct.str.contains("DAY").any():
        return np.append(distinct.str.extract(r"(\d+)")[0].astype(float).fillna(0) * _DAY, np.nan)[codes]
    readings = [
        stamps_to_seconds(pd.Series(pd.to_datetime(distinct, format="mixed", dayfirst=dayfirst, errors="coerce")))
        for dayfirst in (False, True)
    ]
    return np.append(min(readings, key=lambda seconds: np.nansum(np.abs(seconds))), np.nan)[codes]


def _rollovers(seconds: Floats, hourly: bool) -> Floats:
    """What to add to a clock that passes midnight or, if it shows no hours, the full hour."""
    period = 3600.0 if hourly else _DAY
    steps = pd.Series(seconds).ffill().diff().to_numpy()
    return period * np.cumsum((steps < -0.95 * period) & (steps >= -period))


def stamps_to_seconds(stamps: pd.Series) -> Floats:
    """Count dates, or durations, in seconds from the first."""
    known = stamps.dropna()
    if known.empty:
        return np.full(len(stamps), np.nan)
    return ((stamps - known.iloc[0]) / pd.Timedelta(seconds=1)).to_numpy(np.float64, na_value=np.nan)


def find_clock(
    columns: Mapping[str, np.ndarray], units: Mapping[str, str], stamped: list[str], numbered: bool
) -> str | None:
    """Name the time column, if there is one.

    ``stamped`` columns were written as times. In a table of ``numbered`` columns only the first can be the clock.
    """
    ranked = []
    for position, (name, values) in enumerate(columns.items()):
        if values.dtype.kind not in "fiu" or usual_spelling(units[name] or "s") not in SECONDS_IN:
            continue
        rank = 2 if name in stamped else _rank_name(name)
        if rank == 0 and not (numbered and position == 0):
            continue
        sample = values[:_SAMPLE].astype(np.float64)
        sample = sample[np.isfinite(sample)]
        steps = np.diff(sample)
        if not steps.any():
            continue
        forward, backward = np.mean(steps > 0), np.mean(steps < 0)
        ordered = backward <= forward / 3 and (rank > 1 or forward > 0.5)
        if rank == 0 or name == "T":  # a count, a temperature or a torque may rise too
            counts = not (sample % 1).any() and not _epoch_unit(sample[0])
            ordered = ordered and _is_even(steps) and not (counts and rank == 0)
        elif not ordered and rank > 1:  # newest first, or shuffled
            ordered = _is_even(np.diff(np.sort(values[np.isfinite(values)]).astype(np.float64)))
        if ordered:
            ranked.append((round(float(forward + backward), 1), rank, bool(stated_unit(name, units[name])), -position))
    return list(columns)[-max(ranked)[-1]] if ranked else None


def _is_even(steps: Floats) -> bool:
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.3 * usual) >= 0.9)


def _rank_name(name: str) -> int:
    """Rate a name: 3 if it says time and nothing else, 1 if it mentions time, and otherwise 0."""
    words = name_words(name)
    others = [word for word in words if usual_spelling(word) not in SECONDS_IN]
    if not others:
        return 3 if len(words) == 1 and words[0] not in ("s", "h", "us", "min") else 0
    if _TIME_WORDS.fullmatch("".join(others)) or "".join(others) in _SHORT_NAMES:
        return 3
    return int(any(map(_TIME_WORDS.fullmatch, others)) and not {"step", "index", "count"} & set(others))


def stated_unit(name: str, unit: str) -> str:
    """The time unit given beside a name or within it, as in ``time_ms``; empty if there is none."""
    spellings = map(usual_spelling, [unit] if unit else reversed(name_words(name)))
    return next((spelling for spelling in spellings if spelling in SECONDS_IN), "")


def _epoch_unit(stamp: float) -> str:
    return next((unit for unit in ("s", "ms", "us", "ns") if _EPOCH[0] < stamp * SECONDS_IN[unit] < _EPOCH[1]), "")


def _counts_days(values: np.ndarray) -> bool:
    """Recognise the day numbers of spreadsheets and MATLAB: of the right size, and with steps too small for seconds."""
    known = values[np.isfinite(values)]
    sized = len(known) > 1 and any(low < known[0] < high for low, high in _DAY_NUMBERS)
    return sized and bool(0 < np.diff(known).mean() < 5e-5)


def numbers_to_seconds(values: np.ndarray, unit: str) -> Floats:
    """Convert a clock to seconds. One that counts from 1970 shows its unit by its size, and is restarted at zero."""
    head = values[:_SAMPLE]
    if not unit and _counts_days(head):
        return (values - np.nanmin(head)) * _DAY
    first = head[np.argmax(np.isfinite(head))]
    epoch = _epoch_unit(float(first))
    if epoch and unit in ("", epoch):
        values, unit = (
            (values.astype(np.int64) - np.int64(first) if values.dtype.kind in "iu" else values - first),
            epoch,
        )
    seconds = values.astype(np.float64, copy=False)
    factor = SECONDS_IN[unit or "s"]
    if factor == 1:
        return seconds
    return seconds * factor if factor > 1 else seconds / round(1 / factor)  # dividing keeps 60 ms at exactly 0.06


def names_time(name: str) -> bool:
    """Tell whether a name says time and nothing else."""
    return name != "T" and _rank_name(name) == 3
