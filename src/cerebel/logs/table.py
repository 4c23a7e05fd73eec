"""From the raw columns of any table to a stream: numbers, labels, units and a clock."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs import clock
from cerebel.logs.cells import is_missing, read_column
from cerebel.logs.log import Fault, Stream
from cerebel.logs.names import name_columns, tidy
from cerebel.logs.wording import count
from cerebel.support.errors import InputError

MOST_COLUMNS = 20_000


@dataclass(frozen=True)
class Origin:
    """Where columns came from: a name and a way to point at a row for messages, and what else helps to read them."""

    name: str
    place: Callable[[int], str] = "row {} (counting from 0)".format
    decimal: str | None = "."
    numbered: bool = False


def check_width(columns: int, name: str) -> None:
    """Refuse a table past the limit on columns."""
    if columns > MOST_COLUMNS:
        raise InputError(f"{name} has over {MOST_COLUMNS:,} columns, which is the limit. Put each signal in a column.")


def spread(name: str, values: Any) -> dict[str, Any]:
    """Split a matrix along its shorter side into ``name_1``, ``name_2``, ...; a vector keeps its name."""
    if np.ndim(values) < 2:
        return {name: values}
    matrix = np.squeeze(np.asarray(values))
    if matrix.ndim < 2:
        return {name: matrix.ravel()}
    if matrix.ndim > 2:
        raise InputError(f"{name} has {matrix.ndim} dimensions; a channel must be a vector or part of a matrix.")
    check_width(min(matrix.shape), name)
    signals = matrix.T if matrix.shape[0] >= matrix.shape[1] else matrix
    return {f"{name}_{number}": signal for number, signal in enumerate(signals, 1)}


def read_mapping(arrays: Mapping[Any, Any], name: str) -> Stream:
    """Read named arrays of one length."""
    columns = {key: part for label, values in arrays.items() for key, part in spread(str(label), values).items()}
    lengths = {key: len(values) for key, values in columns.items() if np.ndim(values)}
    if len(set(lengths.values())) != 1:
        raise InputError(f"The arrays of a log must have one length; got {lengths or 'no arrays'}.")
    plain = {key: values.array if isinstance(values, pd.Series) else values for key, values in columns.items()}
    return read_frame(pd.DataFrame(plain), Origin(name))


def read_frame(frame: pd.DataFrame, origin: Origin) -> Stream:
    """Read a DataFrame. An index of times, or one with a name, counts as a column."""
    check_width(frame.shape[1], origin.name)
    if frame.empty:
        raise InputError(f"Found no rows of numbers in {origin.name}.")
    headings = [".".join(filter(None, map(str, key))) if isinstance(key, tuple) else key for key in frame.columns]
    series = [column for _, column in frame.items()]
    for level, label in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        if (label is not None or index.dtype.kind in "mM") and (label or "time") not in headings:
            headings.insert(0, label or "time")
            series.insert(0, index.to_series())
    units = name_columns(headings)
    return make_stream({name: _to_array(column) for name, column in zip(units, series, strict=True)}, units, origin)


def _to_array(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        return pd.to_timedelta(clock.stamps_to_seconds(column), unit="s").to_numpy()
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.to_numpy(np.int64 if column.dtype.kind == "i" else np.uint64)
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    cells = column.to_numpy(object)
    if any(isinstance(cell, list | dict | np.ndarray) for cell in cells[:100]):
        return column.astype(str).to_numpy(object)
    return cells


def make_stream(
    raw: dict[str, np.ndarray],
    units: Mapping[str, str],
    origin: Origin,
    notes: Sequence[str] = (),
    restarts: Sequence[int] = (),
) -> Stream:
    """Interpret columns of one length, taking ownership of ``raw``. ``restarts`` are the rows after a new header."""
    stream = Stream(raw, {name: units.get(name, "") for name in raw}, notes=list(notes), restarts=list(restarts))
    stamped = [name for name in raw if raw[name].dtype.kind in "Om" and _read_cells(stream, name, origin)]
    for name in list(raw):
        if whole := _whole_seconds(name, raw):
            raw[whole] = (raw[whole] - np.nanmin(raw[whole])) + raw[name] * 1e-9
    _set_time(stream, stamped, origin.numbered)
    for name, values in raw.items():
        if values.dtype != object:
            raw[name] = values = values.astype(np.float64, copy=False)
            if (infinite := np.isinf(values)).any():
                raw[name] = np.where(infinite, np.nan, values)
                stream.notes.append(f"{count(infinite.sum(), 'infinite value')} in {name} counted as missing.")
    return stream


def _whole_seconds(name: str, columns: Mapping[str, np.ndarray]) -> str | None:
    """For a column of nanoseconds such as ``stamp.nanosec``, name the column of seconds that goes with it."""
    whole = re.sub(r"n(?:ano)?(secs?)$", r"\1", name)
    paired = whole != name and whole in columns and columns[whole].dtype.kind in "iu"
    return whole if paired and columns[name].dtype.kind in "iu" else None


def _read_cells(stream: Stream, name: str, origin: Origin) -> bool:
    """Replace a column of text by its numbers, times or labels, and tell whether it held times."""
    cells = stream.columns[name]
    seconds = cells / np.timedelta64(1, "s") if cells.dtype.kind == "m" else clock.text_to_seconds(cells)
    if seconds is not None:
        stream.columns[name], stream.units[name] = seconds, "s"
        unread = np.flatnonzero(np.isnan(seconds) & ~pd.isna(cells))
        row = next((int(row) for row in unread if not is_missing(tidy(cells[row]))), None)
        if row is not None:
            raise InputError(f"{origin.name}, {origin.place(row)}, column {name}: {cells[row]!r} is not a time.")
        return True
    column = read_column(cells, origin.decimal)
    stream.columns[name], stream.units[name] = column.values, stream.units[name] or column.unit
    if column.complaint:
        message = f"{origin.name}, {origin.place(column.bad_row)}, column {name}: {column.complaint}."
        stream.faults[name] = Fault(message, column.damaged)
        if column.damaged and clock.names_time(name):
            raise InputError(message)
    return False


def _set_time(stream: Stream, stamped: list[str], numbered: bool) -> None:
    """Find the clock. Columns become seconds by their names alone, so that every log scales a channel alike."""
    stream.clock = found = clock.find_clock(stream.columns, stream.units, stamped, numbered)
    for name, values in stream.columns.items():
        unit = clock.stated_unit(name, stream.units[name])
        is_time = clock.names_time(name) and values.dtype != object and bool(unit or not stream.units[name])
        if name == found or (is_time and unit):
            seconds = clock.numbers_to_seconds(values, unit)
            if is_time or numbered:
                stream.columns[name], stream.units[name] = seconds, "s"
        if name == found:
            stream.time = seconds
            if numbered:
                stream.notes.append(f"{name} rises evenly, so it is taken as the time in seconds.")
            elif not unit and len(seconds) > 1 and np.mean(np.diff(seconds[:1000]) >= 2) > 0.5:
                stream.notes.append(f"{name} has no unit, so it is taken as seconds. If not, name it as in {name}_ms.")
        elif is_time and not found and name != "t" and len(values) > 1:
            stream.notes.append(f"{name} does not run forward as a clock does, so the rows are taken in their order.")
