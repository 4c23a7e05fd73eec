"""Delimited text. Regular blocks go straight to pandas; the others are first sifted line by line."""

import csv
import io
import itertools
import mmap
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import charset_normalizer
import numpy as np
import pandas as pd

from cerebel.logs.cells import is_missing, is_value
from cerebel.logs.layout import COMMENT, SEPARATORS, SPACES, Layout, find_layout, join_quoted, split_line
from cerebel.logs.log import Stream
from cerebel.logs.names import name_columns
from cerebel.logs.table import Origin, check_width, make_stream
from cerebel.logs.wording import count, some
from cerebel.logs.wrapping import plain_blocks
from cerebel.support.errors import InputError
from cerebel.support.parallel import run_tasks

_BLOCK = 1 << 21
_HEAD_LINES = 5000
_NO_NUMBER = ["NA", "N/A", "n/a", "#N/A", "null", "NULL", "-nan"]
_MOST_DAMAGED = 0.05
_SUMMARY = re.compile(r"(grand )?(totals?|sum(me)?|mean|average|avg|median|min(imum)?|max(imum)?|std(ev)?):?", re.I)
_NOT_A_ROW = re.compile(rf'\n[ "]*([#%/]|{_SUMMARY.pattern})', re.I)


def read_text_file(path: Path) -> Stream:
    """Read the table in a text file."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
        if file.read(1):
            head = head.rstrip(bytes(range(128, 256)))  # do not end in the middle of a character
    match = charset_normalizer.from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"], threshold=1.0)
    best = match.best()
    with path.open(encoding=best.encoding if best else "utf_8", errors="backslashreplace") as file:
        return read_text(file, path.name, path=path if file.encoding == "utf_8" else None)


def read_text(file: TextIO, name: str, separators: Sequence[str] = SEPARATORS, path: Path | None = None) -> Stream:
    """Read the table in a stream of text. ``name`` is for messages, and ``path`` holds the same text in UTF-8."""
    blocks = _blocks(file, name)
    head = next(blocks, "").removeprefix("\ufeff")
    if not head.strip():
        raise InputError(f"{name} is empty.")
    blocks = plain_blocks(head, blocks)
    head = next(blocks)
    lines = head.split("\n", _HEAD_LINES)[:_HEAD_LINES]
    check_width(max(line.count(separator) for line in lines[:50] for separator in ",;\t"), name)
    body = _Body(find_layout(lines, name, separators), name)
    *_, head = head.split("\n", body.layout.first_line)
    first, second = body.parse(head), next(blocks, None)
    if second is None:
        body.add(*first)
    elif not (path and body.add_whole(path, first[2])):
        body.add(*first)
        for parsed in run_tasks(body.parse, itertools.chain([second], blocks)):
            body.add(*parsed)
    return body.finish()


def _blocks(file: TextIO, name: str) -> Iterator[str]:
    """Yield the text in blocks of whole lines."""
    while block := file.read(_BLOCK):
        rest = file.readline(_BLOCK)
        if len(rest) == _BLOCK and rest.strip("\0"):
            raise InputError(f"{name} is not a table: it has a line of more than {_BLOCK:,} characters.")
        block += rest
        if '"' in block and block.count('"') % 2:  # the block ends inside a quoted cell
            block += "".join(_until_quote(file))
        yield block


def _until_quote(file: TextIO) -> Iterator[str]:
    for line in itertools.islice(file, 20):
        yield line
        if line.count('"') % 2:
            return


def _only_numbers(frame: pd.DataFrame) -> bool:
    return all(column.dtype.kind in "fiu" and not column.hasnans for _, column in frame.items())


def _is_number_like(cell: str) -> bool:
    return is_value(cell) or bool(re.fullmatch(r"[-+.,]*\d[-+.,\de]*", cell))


def _count(text: str, character: str) -> int:
    """As ``text.count``, several times faster."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord(character)))


class _GrowingColumn:
    """Numbers of one type are appended in place, so that a long column is never held twice."""

    def __init__(self) -> None:
        self._parts: list[tuple[np.dtype, bytearray | np.ndarray]] = []

    def extend(self, values: np.ndarray) -> None:
        kind, last = self._parts[-1] if self._parts else (None, None)
        if isinstance(last, bytearray) and kind == values.dtype:
            last.extend(np.ascontiguousarray(values).data)
        else:
            self._parts.append(
                (
                    values.dtype,
                    values if values.dtype == object or len(values) > _BLOCK else bytearray(values.tobytes()),
                )
            )

    def values(self) -> np.ndarray:
        arrays = [np.frombuffer(part, kind) if isinstance(part, bytearray) else part for kind, part in self._parts]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


class _Body:
    """The rows of a table, gathered block by block."""

    def __init__(self, layout: Layout, name: str) -> None:
        self.layout, self.name = layout, name
        self.width = len(layout.numeric)
        marks = ["", "nan", "NaN"]  # others, such as None and NA, may be labels
        self.missing_marks = {index: marks + _NO_NUMBER * numeric for index, numeric in enumerate(layout.numeric)}
        self.next_line = layout.first_line + 1
        self.columns = [_GrowingColumn() for _ in range(self.width)]
        self.lines: list[Sequence[int]] = []
        self.headers: list[int] = []
        self.empty: list[int] = []
        self.skipped: list[int] = []
        self.damaged: list[int] = []
        self.notes: list[str] = []

    def parse(self, block: str) -> tuple[str, int, pd.DataFrame | None, str]:
        """Give a block's whole lines, their count, their table if they are regular, and what follows the last break."""
        block, newline, last = block.rpartition("\n")
        rows = _count(block, "\n") + 1 if newline else 0
        return block, rows, self._parse_regular(block, rows) if rows else None, last

    def add(self, block: str, rows: int, frame: pd.DataFrame | None, last: str) -> None:
        """Take in the next parsed block. Only the file's last line can lack its line break."""
        if rows:
            numbers = range(self.next_line, self.next_line + rows)
            self.next_line = numbers.stop
            if frame is not None:
                self._keep(frame, numbers)
            else:
                self._sift(join_quoted(block.split("\n")), numbers)
        if last.strip("\0\x1a \t") and self._is_cut(last, block):
            self.notes.append(f"The last line of {self.name} (line {self.next_line}) is cut off, and was left out.")
        elif last:
            self._sift([last], [self.next_line])

    def add_whole(self, path: Path, first: pd.DataFrame | None) -> bool:
        """Let pandas read a long file by itself, which is quickest, if every line is a full row of numbers."""
        if first is None or not _only_numbers(first):
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content[-1:] != b"\n" or content.find(b"\0") >= 0:
                return False
        try:
            frame = self._parse(
                path,
                self.layout.separator,
                skiprows=self.layout.first_line,
                skip_blank_lines=False,
                dtype=first.dtypes.to_dict(),
            )
        except (ValueError, TypeError, OverflowError):
            return False
        if whole := frame.head(len(first)).equals(first) and _only_numbers(frame):
            self._keep(frame, range(self.next_line, self.next_line + len(frame)))
        return whole

    def finish(self) -> Stream:
        """Join the blocks into columns, and say what was left out."""
        rows = sum(map(len, self.lines))
        if self.damaged and self.damaged[-1] == self.lines[-1][-1]:
            self.notes.append(f"The last line of {self.name} (line {self.damaged.pop()}) is cut off, and was left out.")
            rows -= 1
        if len(self.damaged) > max(2, _MOST_DAMAGED * rows):
            raise InputError(f"In {self.name}, {some('line', self.damaged)} do not have the usual {self.width} values.")
        if self.damaged:
            where = some("line", self.damaged)
            self.notes.append(f"Wrong number of values on {where} of {self.name}: counted as missing.")
        if self.skipped:
            self.notes.append(f"Skipped text among the rows of {self.name}, on {some('line', self.skipped)}.")
        if not rows:
            raise InputError(f"Found no rows of numbers in {self.name}.")
        headed = any(self.layout.headings)
        if not headed:
            self.notes.append(f"{self.name} has no header, so its {count(self.width, 'column')} are col1, col2, ...")
        units = name_columns(self.layout.headings, self.layout.units)
        columns = {}
        for name, heading in zip(units, self.layout.headings, strict=True):
            values = self.columns.pop(0).values()[:rows]
            if heading or not pd.isna(values).all():
                columns[name] = values
        origin = Origin(self.name, self._place, self.layout.decimal, numbered=not headed)
        restarts = [sum(bisect_left(block, header) for block in self.lines) for header in self.headers]
        stream = make_stream(columns, units, origin, self.notes, restarts)
        if stream.time is None:
            if inner := [number for number in self.empty if self.lines[0][0] < number < self.lines[-1][-1]]:
                stream.notes.append(f"Skipped empty rows of {self.name}, on {some('line', inner)}.")
        elif np.isnan(stream.time[-1]) and not np.isnan(stream.time[-20:-1]).any():  # totals, without a label
            stream.time = stream.time[:-1]
            stream.columns = {name: values[:-1] for name, values in stream.columns.items()}
            stream.notes.append(f"The last row of {self.name} ({self._place(rows - 1)}) has no time, and was left out.")
        return stream

    def _place(self, row: int) -> str:
        return f"line {next(itertools.islice(itertools.chain.from_iterable(self.lines), row, None))}"

    def _parse(self, source: str | Path, separator: str, **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(source.encode()) if isinstance(source, str) else source,
            sep=r"\s+" if separator == SPACES else separator,
            decimal="," if self.layout.decimal == "," and separator != "," else ".",
            header=None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=self.missing_marks,
            low_memory=isinstance(source, Path),  # which lets pandas use several cores
            **options,
        )

    def _parse_regular(self, block: str, rows: int) -> pd.DataFrame | None:
        """Parse a block in one go, unless some line in it is not an ordinary row."""
        separator = self.layout.separator
        if "\0" in block or self.layout.decimal == separator:
            return None
        try:
            frame = self._parse(block, separator)
        except ValueError:
            return None
        if frame.shape != (rows, self.width):
            return None
        numbers = [frame[index] for index in np.flatnonzero(self.layout.numeric)]
        parsed = [column for column in numbers if column.dtype.kind in "fiub"]
        if frame[0].dtype.kind not in "fiub" and _NOT_A_ROW.search("\n" + block):
            return None
        if frame[self.width - 1].hasnans and (
            separator == SPACES or _count(block, separator) != rows * (self.width - 1)
        ):
            return None  # pandas has padded a short line
        # A column of numbers without holes shows that no line is empty, a header or a message.
        return frame if any(not column.hasnans for column in parsed) else None

    def _sift(self, lines: Sequence[str], numbers: Sequence[int]) -> None:
        text, kept = io.StringIO(), []
        writer = csv.writer(text, delimiter=";", lineterminator="\n", quoting=csv.QUOTE_ALL)
        for number, line in zip(numbers, lines, strict=True):
            if (cells := self._row(line, number)) is not None:
                writer.writerow(cells)
                kept.append(number)
        if kept:
            self._keep(self._parse(text.getvalue(), ";"), kept)

    def _row(self, line: str, number: int) -> list[str] | None:
        """Return a line's cells, all empty if it is damaged, or None if it is not a row."""
        comment = COMMENT.match(line)
        cells = split_line(line[comment.end() :] if comment else line.replace("\0", " "), self.layout.separator)
        if not any(cells) and line != '""':  # which is how a missing value is written in a single column
            self.empty += [number] * (len(cells) > 1)
            return None
        if self._is_header(cells, number):
            self.headers.append(number)
            return None
        wanted = [cell for cell, numeric in zip(cells, self.layout.numeric, strict=False) if numeric]
        complete = len(wanted) == sum(self.layout.numeric) and not any(map(is_value, cells[self.width :]))
        if comment or cells == self.layout.units:
            return None
        is_summary = self.layout.numeric[0] and _SUMMARY.fullmatch(cells[0])
        if complete and not is_summary and (any(map(_is_number_like, wanted)) or all(map(is_missing, wanted))):
            return (cells + [""] * self.width)[: self.width]
        if not is_summary and wanted and (_is_number_like(wanted[0]) or sum(map(is_value, cells)) > len(cells) / 2):
            self.damaged.append(number)
            return [""] * self.width
        self.skipped.append(number)
        return None

    def _is_header(self, cells: list[str], number: int) -> bool:
        """Recognise the header coming again, and refuse a different one, under which the columns would change."""
        headings = self.layout.headings
        shared = sum(cell in headings for cell in cells if cell and not is_value(cell)) if headings else 0
        if shared < min(2, self.width) or any(map(is_value, set(cells) - set(headings))):
            return False
        if list(filter(None, cells[1:])) != list(filter(None, headings[1:])):
            raise InputError(f"{self.name} starts a table with other columns on line {number}. Split the file there.")
        return True

    def _is_cut(self, line: str, before: str) -> bool:
        """Tell whether an unfinished last line stops short of the form that the rows above it all have."""
        rows = [split_line(other, self.layout.separator) for other in [*before.rsplit("\n", 30)[1:], line]]
        *others, last = (row[-1] for row in rows if len(row) == len(rows[-1]))
        if len(rows[-1]) != self.width or not self.layout.numeric[-1] or not is_value(rows[-1][0]) or len(others) < 10:
            return False
        decimals = {len(re.split("[.,]", cell, maxsplit=1)[-1]) * bool(re.search("[.,]", cell)) for cell in others}
        written = len(re.split("[.,]", last, maxsplit=1)[-1]) * bool(re.search("[.,]", last))
        shortened = len(decimals) == 1 and len(set(others)) > 10 and written < decimals.pop()
        return shortened or (last in ("", "-") and all(map(is_value, others)))

    def _keep(self, frame: pd.DataFrame, numbers: Sequence[int]) -> None:
        self.lines.append(numbers)
        for index, column in enumerate(self.columns):
            column.extend(frame[index].to_numpy())
