"""Opening a log of any kind."""

import csv
import io
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs.bag import read_bag
from cerebel.logs.log import Log
from cerebel.logs.matlab import read_mat
from cerebel.logs.table import Origin, read_frame, read_mapping
from cerebel.logs.text import read_text, read_text_file
from cerebel.logs.wording import listed
from cerebel.support.errors import InputError, import_extra

MOST_BYTES = 4 << 30
MOST_WORKBOOK_BYTES = 256 << 20
_IN_MEMORY = "the table"


def read(source: Any) -> Log:
    """Read a log.

    Parameters
    ----------
    source
        A path to delimited text, a workbook, a Parquet or MAT file, or a ROS 1 or ROS 2 bag; or a DataFrame, a mapping
        of arrays, or a matrix with a row for each sample.

    Raises
    ------
    InputError
        If the file holds no table, is past the size limit, or has a damaged cell in a column of numbers.
    """
    log = open_log(source)
    for stream in [] if log.is_bag else log.streams():
        for fault in stream.faults.values():
            if fault.damaged:
                raise InputError(fault.message)
    return log


def open_log(source: Any) -> Log:
    """As ``read``, but a damaged cell is an error only once its column is used."""
    if isinstance(source, Log):
        return source
    if isinstance(source, str | os.PathLike):
        return _open_path(Path(source).expanduser())
    if isinstance(source, Mapping):
        return Log(_IN_MEMORY, {"": read_mapping(source, _IN_MEMORY)})
    if isinstance(source, np.ndarray) and (source.ndim == 2 or source.dtype.names):
        source = pd.DataFrame(source, columns=source.dtype.names or [""] * source.shape[1])
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"A log is a path, a DataFrame or a mapping of arrays, not a {type(source).__name__}.")
    return Log(_IN_MEMORY, {"": read_frame(source, Origin(_IN_MEMORY))})


def _open_path(path: Path) -> Log:
    if not path.exists():
        raise InputError(f"No such file: {path}")
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".bag", ".db3", ".mcap") or path.name == "metadata.yaml":
        with _blaming(path):
            return read_bag(path)
    reader = _READERS.get(suffix, _read_text)
    limit = MOST_WORKBOOK_BYTES if reader is _read_workbook else MOST_BYTES
    if path.stat().st_size > limit:
        raise InputError(f"{path.name} is larger than {limit >> 20:,} MB, the limit for its kind. Split it into runs.")
    with _blaming(path):
        return reader(path)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Report whatever a parser raises for a damaged file as bad input; each has exceptions of its own."""
    try:
        yield
    except (InputError, ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        raise InputError(f"Cannot read {path.name}: it is damaged, cut short or of another kind ({error}).") from error


def _read_text(path: Path) -> Log:
    return Log(path.name, {"": read_text_file(path)})


def _read_parquet(path: Path) -> Log:
    import_extra("pyarrow", "parquet")
    return Log(path.name, {"": read_frame(pd.read_parquet(path), Origin(path.name))})


def _read_workbook(path: Path) -> Log:
    """Read the sheet with the most numbers. It goes through the text reader, since it is laid out as freely."""
    workbook = import_extra("python_calamine", "excel").CalamineWorkbook
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning), workbook.from_path(str(path)) as book:
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    sizes = {name: sum(isinstance(cell, float | int) for row in rows for cell in row) for name, rows in sheets.items()}
    chosen = max(sizes, key=sizes.__getitem__)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cell_text, row) for row in sheets[chosen])
    text.seek(0)
    others = [name for name, size in sizes.items() if size and name != chosen]
    notes = [f"Read sheet {chosen} of {path.name}, and not {listed(others)}."] if others else []
    return Log(path.name, {"": read_text(text, path.name, "\t")}, notes)


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else " ".join(str(cell).split())


_READERS: dict[str, Callable[[Path], Log]] = {
    ".mat": read_mat,
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _read_workbook),
}
