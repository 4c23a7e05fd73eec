"""Writing tables."""

import re

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)
_ROWS_AT_ONCE = 50_000


def csv_text(frame: pd.DataFrame) -> str:
    """Write a table as CSV, without its index.

    Floats keep every digit, and missing values are NaN. Text that a spreadsheet would run as a formula gets an
    apostrophe in front.
    """
    parts = [",".join(_text_cell(name) for name in frame.columns)]
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = [_cells(column) for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
        parts.append("\n".join(map(",".join, zip(*columns, strict=True))))
    return "\n".join([*parts, ""])


def _cells(column: pd.Series) -> list[str]:
    cells = list(map(str if column.dtype.kind in "fiub" else _text_cell, column.tolist()))
    for row in np.flatnonzero(column.isna()):
        cells[row] = "NaN"  # not empty, since readers skip a row with nothing in it
    return cells


def _text_cell(value: object) -> str:
    text = str(value)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\t\r\n]', text) else text
