"""MAT files of every version: vectors, matrices, tables and structs."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs.clock import names_time
from cerebel.logs.log import Log, Stream
from cerebel.logs.table import Origin, read_frame, spread
from cerebel.logs.wording import listed
from cerebel.support.errors import InputError, import_extra

_STEP_NAMES = ("Ts", "ts", "dt", "sample_time")
_RATE_NAMES = ("Fs", "fs")


def read_mat(path: Path) -> Log:
    """Read every signal. Those of one length form a stream, unless a struct has a time vector of its own."""
    with warnings.catch_warnings(action="ignore"):  # what mat-io cannot read is reported as left out, below
        contents = import_extra("matio", "mat").load_from_mat(str(path))
    variables = {name: value for name, value in contents.items() if not name.startswith("__")}
    groups: dict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
    scalars, others = {}, []
    for scope, name, value in _walk(variables, "", ""):
        if not isinstance(value, np.ndarray | pd.Series) or not _is_signal(value):
            others.append(name)
        elif value.size == 1:
            scalars[name] = value.item()
        else:
            for channel, values in spread(name, value).items():
                groups[scope, len(values)][channel] = values
    if not groups:
        raise InputError(f"{path.name} holds no vectors or matrices of numbers.")
    streams = {}
    for key in sorted(groups, key=lambda key: -key[1]):
        numbered = next(iter(groups[key])) not in variables and next(iter(groups[key])).endswith("_1")
        streams[str(key)] = read_frame(pd.DataFrame(groups[key]), Origin(path.name, numbered=numbered))
    notes = [f"Left out what is not a signal in {path.name}: {listed(others)}."] if others else []
    return Log(path.name, streams, notes + _apply_stated_step(list(streams.values()), scalars))


def _is_signal(value: np.ndarray | pd.Series) -> bool:
    return isinstance(value, pd.Series) or (value.dtype.kind in "fiub" and value.size > 0 and value.squeeze().ndim < 3)


def _walk(fields: Mapping[str, Any], prefix: str, scope: str) -> Iterator[tuple[str, str, Any]]:
    """Yield each leaf with its dotted name, after the name of the nearest struct around it that has a time."""
    scope = prefix if any(map(names_time, fields)) else scope
    for field, value in fields.items():
        name = prefix + field
        if isinstance(value, pd.DataFrame):
            table = value.reset_index(drop=value.index.dtype.kind not in "mM")
            yield from ((name, f"{name}.{column}", table[column]) for column in table)
        elif isinstance(value, np.ndarray) and value.dtype.names:
            yield from _walk(_struct_fields(value.ravel(order="F")), f"{name}.", scope)
        elif isinstance(value, np.ndarray) and value.dtype == object:
            cells = {f"{field}_{number}": cell for number, cell in enumerate(value.ravel(order="F"), 1)}
            yield from _walk(cells, prefix, scope)
        else:
            yield scope, name, value


def _struct_fields(structs: np.ndarray) -> dict[str, Any]:
    """Open a struct. An array of them is one struct for each sample, or else its members are numbered."""
    names = structs.dtype.names or ()
    if len(structs) == 1:
        return {name: structs[0][name] for name in names}
    if len(structs) and all(np.size(value) == 1 for name in names for value in structs[name]):
        return {name: np.array([np.ravel(value)[0] for value in structs[name]]) for name in names}
    return {str(number + 1): structs[number : number + 1] for number in range(len(structs))}


def _apply_stated_step(streams: list[Stream], scalars: Mapping[str, float]) -> list[str]:
    """Give streams without a time vector the sample time that a variable such as ``Ts`` states."""
    untimed = [stream for stream in streams if stream.time is None]
    for name, value in scalars.items():
        field = name.rpartition(".")[2]
        if len(untimed) == len(streams) and field in _STEP_NAMES + _RATE_NAMES and 0 < value < np.inf:
            step = value if field in _STEP_NAMES else 1 / value
            for stream in untimed:
                stream.time = step * np.arange(len(stream), dtype=np.float64)
            return [f"The sample time of {step:g} s comes from the variable {name}."]
    return []
