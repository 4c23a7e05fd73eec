"""Finding the table among a file's first lines: its separator, its header and its units."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cerebel.logs.cells import TIME_OF_DAY, decimal_mark, is_missing, is_value
from cerebel.logs.clock import names_time, stated_unit
from cerebel.logs.names import SECONDS_IN, is_unit, usual_spelling
from cerebel.support.errors import InputError

SPACES = " "
SEPARATORS = ("\t", ";", "|", ",", SPACES)
COMMENT = re.compile(r"\s*(?:[#%]+(?!N/A|NV|[A-Z/0]+[!?])|//+)\s*")

# Between spaces, a quoted name, a date with its time, and a name with its unit are each one cell.
_WORD = re.compile(rf"\"[^\"]*\"|(?i:date\s+time\b)|\d+[-/.]\d+[-/.]\d+\s+{TIME_OF_DAY}|[^\s\[(]+ [\[(]\S*[\])]|\S+")
_SAMPLED_CELLS = 1500


@dataclass(frozen=True)
class Layout:
    """How a table is written. ``numeric`` tells, for each column, whether it holds numbers or times."""

    separator: str
    decimal: str | None
    numeric: list[bool]
    headings: list[str]
    units: list[str]
    first_line: int
    """Index of the first line after the header."""


def split_line(line: str, separator: str) -> list[str]:
    """Split one line into cells, without their quotes and padding."""
    line = line.removeprefix("\ufeff")  # left over from joining files
    if separator == SPACES:
        return [word.strip('"\0') for word in _WORD.findall(line)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
    return [cell.strip().strip("\0\x1a") for cell in cells or line.split(separator)]


def join_quoted(lines: Sequence[str]) -> list[str]:
    """Rejoin cells that hold line breaks. Empty lines take the place of those used up, so line numbers hold."""
    joined = list(lines)
    for start, line in enumerate(joined):
        if line.count('"') % 2 and re.search(r'(^|[,;\t|] ?)"[^"]*$', line.replace('""', "")):
            for end in range(start + 1, min(start + 20, len(joined))):
                if joined[end].count('"') % 2:
                    if re.match(r'[^"]*"($|[,;\t|])', joined[end].replace('""', "")):
                        joined[start : end + 1] = [" ".join(joined[start : end + 1])] + [""] * (end - start)
                    break
    return joined


def find_layout(lines: Sequence[str], name: str, separators: Sequence[str] = SEPARATORS) -> Layout:
    """Find the table in the first ``lines`` of the file called ``name``."""
    lines = join_quoted(lines)
    content = [line for line in lines if line.strip() and not COMMENT.match(line)]
    sample = _spread_sample(content)
    readings = {separator: _usual_rows(sample, separator) for separator in separators}
    separator = max(separators, key=lambda candidate: readings[candidate][0])
    rows = readings[separator][1]
    if not rows:
        raise InputError(f"Found no rows of numbers in {name}.")
    numeric = [_mostly_values(column) for column in zip(*rows, strict=True)]
    decimal = _find_decimal(rows, separator, name)
    filled = [any(column) for column in zip(*rows, strict=True)]
    headings, units, first_line = _Header(lines, separator, numeric, filled, name).find()
    if separator == "," and len(numeric) == 2 and first_line and not headings and _is_one_column(sample):
        return find_layout(lines, name, ";")
    numeric += [False] * (len(headings) - len(numeric))
    return Layout(separator, decimal, numeric, headings + [""] * (len(numeric) - len(headings)), units, first_line)


def _is_one_column(lines: list[str]) -> bool:
    """Tell whether the lines are one name above numbers with decimal commas, rather than two columns."""
    return "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in lines[1:])


def _spread_sample(lines: list[str]) -> list[str]:
    cells_per_line = len(re.findall(r"[,;|\s]+", lines[len(lines) // 2])) + 1 if lines else 1
    return lines[:: 1 + len(lines) // max(20, _SAMPLED_CELLS // cells_per_line)]


def _usual_rows(lines: list[str], separator: str) -> tuple[float, list[list[str]]]:
    """Split the lines, and keep the rows of the width that yields most values. Also rate this way of splitting."""
    rows: dict[int, list[list[str]]] = defaultdict(list)
    merits: dict[int, float] = defaultdict(float)
    for line in lines:
        row = split_line(line, separator)
        if values := sum(map(is_value, row)):
            rows[len(row)].append(row)
            merits[len(row)] += (values / sum(not is_missing(cell) for cell in row)) ** 2
    width = max(merits, key=lambda width: (merits[width], width), default=0)
    # Anything splits at spaces, or into one column, so those readings must win by a margin.
    return merits[width] * (0.5 if width == 1 else 0.75 if separator == SPACES else 1.0), rows[width]


def _find_decimal(rows: list[list[str]], separator: str, name: str) -> str | None:
    """Find the decimal mark, turning to habit where no cell settles it."""
    mark = decimal_mark(cell for row in rows for cell in row)
    grouped = separator != "," and any(map(_has_thousands_points, zip(*rows, strict=True)))
    if grouped and mark == "." and separator == ";":
        raise InputError(f"{name} seems to use points both for decimals and for thousands. Save it without the latter.")
    if mark or grouped:
        return mark or ","
    if any(re.fullmatch(r"[-+]?\d+\.\d+", cell) for row in rows for cell in row):
        return "."
    return "," if separator == ";" else None


def _has_thousands_points(column: Sequence[str]) -> bool:
    """Recognise 800 beside 1.200: whatever pads a fraction with zeros would not write a bare whole number."""
    signs = (r"-?\d{2,3}", r"-?\d+\.\d\d0")
    return not decimal_mark(column) and all(any(re.fullmatch(sign, cell) for cell in column) for sign in signs)


def _mostly_values(column: Sequence[str]) -> bool:
    present = [cell for cell in column if not is_missing(cell)]
    return 2 * sum(map(is_value, present)) > len(present)


@dataclass
class _Header:
    """The search for the names above the first rows of numbers."""

    lines: list[str]
    separator: str
    numeric: list[bool]
    filled: list[bool]
    name: str

    def find(self) -> tuple[list[str], list[str], int]:
        """Return the headings, the units, and the index of the line after them. A table may have neither."""
        start = self._first_data_line()
        above = [index for index in reversed(range(start)) if self.lines[index].strip()]
        above.sort(key=lambda index: bool(COMMENT.match(self.lines[index])))
        for separator in (self.separator, None, *SEPARATORS):
            for index, cells in self._name_rows(above, separator):
                higher = next(self._name_rows([other for other in above if other < index][:2], separator), None)
                if higher and self._are_units(cells, higher[1]):
                    return higher[1], cells, index + 1
                below = self._cells(index + 1, separator) if index + 1 < start else []
                return (cells, below, index + 2) if self._are_units(below, cells) else (cells, [], index + 1)
        return self._odd_header(start, above[0] if above else None)

    def _cells(self, index: int, separator: str | None) -> list[str]:
        """Split a line that may be a comment. No separator means runs of spaces, which leave names of two words."""
        line = self.lines[index]
        line = line[comment.end() :] if (comment := COMMENT.match(line)) else line
        line = re.sub(r"^(columns?|fields?|header|format): *", "", line, flags=re.I)
        cells = split_line(line, separator) if separator else re.split(r"\s{2,}|\t", line.strip())
        if separator == "\t" and cells[0] and sum(map(bool, cells)) == sum(self.filled):  # tabs doubled to line up
            words = filter(None, cells)
            return [next(words) if filled else "" for filled in self.filled]
        return [cell.rstrip(",;") for cell in cells]

    def _is_data(self, line: str) -> bool:
        cells = split_line(line, self.separator)
        wanted = [cell for cell, numeric in zip(cells, self.numeric, strict=False) if numeric]
        complete = len(wanted) == sum(self.numeric) and not COMMENT.match(line)
        return complete and any(map(is_value, wanted)) and all(is_value(cell) or is_missing(cell) for cell in wanted)

    def _first_data_line(self) -> int:
        """Find two rows of numbers running; one alone may be a row of settings, unless it is all there is."""
        lone = None
        content = [index for index, line in enumerate(self.lines) if line.strip(" \t,;|")]
        for index, following in zip(content, [*content[1:], None], strict=True):
            if self._is_data(self.lines[index]):
                if following is not None and self._is_data(self.lines[following]):
                    return index
                lone = index if lone is None else lone
        if lone is None:
            raise InputError(f"Found no rows of numbers in {self.name}.")
        return lone

    def _name_rows(self, indices: Sequence[int], separator: str | None) -> Iterator[tuple[int, list[str]]]:
        """Yield the lines that have a word for nearly every column, and no numbers."""
        needed = max(index for index, filled in enumerate(self.filled) if filled) + 1
        for index in indices:
            cells = self._cells(index, separator)
            words = [cell for cell in cells if cell and not re.fullmatch(r"[-=:_*+]+|nan", cell, re.I)]
            fits = len(cells) >= needed and not any(cells[len(self.filled) :])
            if fits and len(words) >= max(0.6 * sum(self.filled), 1) - 0.5 and not any(map(is_value, words)):
                yield index, cells

    @staticmethod
    def _are_units(cells: list[str], names: list[str]) -> bool:
        """Tell a row of units below ``names`` from a row of short names, such as t, v, a, below a title."""
        clocks = [cell for name, cell in zip(names, cells, strict=False) if names_time(name)]
        if any(usual_spelling(cell.strip("[]()")) in SECONDS_IN for cell in clocks):
            return True
        written = [cell for cell in cells if cell]
        if all(map(is_value, written)) or any(names_time(cell) and not stated_unit(cell, "") for cell in written):
            return False
        return 2 * sum(is_unit(cell) and cell not in "tuvawknjl" for cell in written) > len(written)

    def _odd_header(self, start: int, nearest: int | None) -> tuple[list[str], list[str], int]:
        """Deal with a header that has numbers in it, has the wrong width, comes late, or is absent."""
        width = len(self.numeric)
        first, second = (self._cells(min(index, len(self.lines) - 1), self.separator) for index in (start, start + 1))
        counting = [cell for cell in first if cell] == [str(number) for number in range(width - (not first[0]))]
        if counting and all("." in cell for cell in second[1:]) and width > 1:  # pandas' default names
            return first, [], start + 1
        if nearest is not None and not COMMENT.match(self.lines[nearest]):
            cells = self._cells(nearest, self.separator)
            values = [cell for cell in cells if is_value(cell)]
            if len(cells) == width and all(cell.isdigit() for cell in values) and not is_value(cells[0]):
                return cells, [], nearest + 1
            if self.separator != SPACES and not values and sum(map(bool, cells)) > 1:
                if len(cells) > width:
                    return cells, [], nearest + 1
                raise InputError(
                    f"In {self.name}, line {nearest + 1} names {len(cells)} columns but line {start + 1} has {width}. "
                    "Name every column; with decimal commas, separate the columns by semicolons."
                )
            if len(cells) == width:
                start = nearest
        if self.separator != SPACES and width > 1:  # a capture that began before the board was reset
            for _, cells in self._name_rows(range(start, min(len(self.lines), start + 200)), self.separator):
                if all(cell and " " not in cell and not is_missing(cell) for cell in cells):
                    return cells, [], start
        return [], [], start
