"""Collecting C statements and tables, of which only those that a result depends on are printed.

In all generated text, ``$`` stands for the export's name and an underscore.
"""

import re
import textwrap
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import numpy as np

from cerebel.support.arrays import Floats

Value = str | float  # a C expression that needs no brackets, or a constant
PAIR = "$pair"
FLOAT_MAX = float(np.finfo(np.float32).max)
_MOST_SCALARS = 3  # a wider elementwise operation becomes a loop
_MOST_UNROLLED = 8
_WORD = re.compile(r"[$\w]+")
_ELEMENT = re.compile(r"([\w>-]+)\[(\d+)\]")
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def template(name: str) -> str:
    """Read a file of the templates folder."""
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def float_literal(value: float) -> str:
    """The shortest C literal that gives the nearest float."""
    return str(np.float32(np.clip(value, -FLOAT_MAX, FLOAT_MAX))) + "f"


def literal(ctype: str, value: Value, in_table: bool = False) -> str:
    """Spell a value as ``ctype``."""
    if isinstance(value, str):
        return value
    if ctype == "float":
        return float_literal(value)
    if ctype == PAIR:
        value = float(np.clip(value, -FLOAT_MAX, FLOAT_MAX))
        parts = f"{float_literal(value)}, {float_literal(value - float(np.float32(value)))}"
        return f"{{{parts}}}" if in_table else f"$join({parts})"
    return str(int(value))


def braces(items: Sequence[str], indent: str = "    ") -> str:
    """Lay out an initialiser list."""
    text = ", ".join(item.replace(" ", "\0") for item in items)
    if len(text) > 80:
        lines = textwrap.wrap(text, 108, break_long_words=False, break_on_hyphens=False)
        text = "".join(f"\n{indent}{line}" for line in lines) + "\n" + indent[4:]
    return "{" + text.replace("\0", " ") + "}"


def _words(text: str) -> list[str]:
    return _WORD.findall(_COMMENT.sub("", text))


def _needed(blocks: dict[str, str], text: str) -> list[str]:
    """The blocks that ``text`` uses, directly or through others. A block uses only earlier ones."""
    used, kept = set(_words(text)), []
    for name, block in reversed(blocks.items()):
        if name in used:
            used.update(_words(block))
            kept.append(block)
    return kept[::-1]


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def _loop(index: str, count: int, body: str) -> str:
    return f"for (int {index} = 0; {index} < {count}; {index}++) {{\n{_indent(body)}\n}}"


class Code:
    """One C file in the making, whose variables all have the type ``ctype``.

    ``library`` holds helper definitions, set apart by blank lines. Set ``label`` to name the next variables.
    """

    def __init__(self, ctype: str, library: str) -> None:
        self.ctype = ctype
        self.label = ""
        self._count = 0
        self._statements: dict[str, str] = {}
        self._definitions: dict[str, str] = {}
        self._tables: dict[str, str] = {}
        self._copies: dict[str, str] = {}
        for block in library.strip().split("\n\n"):
            ours = [word for word in _words(block) if word.startswith("$")]
            self._definitions[next(word for word in ours if word not in self._definitions)] = block

    def _name(self, suffix: str = "") -> str:
        self._count += 1
        stem = "_".join(re.findall("[a-z][a-z0-9]*", self.label.lower()))[:24] or "value"
        return f"{stem}{suffix}_{self._count}"

    def table(self, role: str, values: np.ndarray) -> str:
        """Name a constant array of one or two dimensions. Integers get the smallest type that holds them."""
        ctype = integer_type(values) if self.ctype == "int32_t" else self.ctype
        rows = [[literal(ctype, value, in_table=True) for value in row] for row in np.atleast_2d(values)]
        if values.ndim == 1:
            content = braces(rows[0])
        else:
            content = "{\n" + "".join(f"    {braces(row, 8 * ' ')},\n" for row in rows) + "}"
        if content not in self._tables:
            name = self._tables[content] = "$" + self._name(f"_{role}")
            shape = "".join(f"[{size}]" for size in values.shape)
            self._definitions[name] = f"static const {ctype} {name}{shape} = {content};"
        return self._tables[content]

    def scalar(self, expression: str) -> str:
        """Name one value."""
        name = self._name()
        self._statements[name] = f"const {self.ctype} {name} = {expression};"
        return name

    def element(self, values: Sequence[Value], index: str) -> str:
        """An expression for ``values[index]``. Values that do not lie side by side are first copied together."""
        if len(set(values)) == 1:
            return literal(self.ctype, values[0])
        if first := _ELEMENT.fullmatch(str(values[0])):
            array, start = first[1], int(first[2])
            if list(values) == [f"{array}[{start + i}]" for i in range(len(values))]:
                return f"{array}[{index} + {start}]" if start else f"{array}[{index}]"
        content = braces([literal(self.ctype, value) for value in values])
        if content not in self._copies:
            name = self._copies[content] = self._name("_in")
            self._statements[name] = f"const {self.ctype} {name}[{len(values)}] = {content};"
        return f"{self._copies[content]}[{index}]"

    def each(self, expression: str, **operands: Any) -> list[str]:
        """Evaluate ``expression`` elementwise. Its fields are lists of values, or NumPy vectors of constants."""
        count = len(next(iter(operands.values())))
        if count <= _MOST_SCALARS:
            rows = [{key: literal(self.ctype, values[i]) for key, values in operands.items()} for i in range(count)]
            return [self.scalar(expression.format(**row)) for row in rows]
        fields = {key: self._operand(key, values, "i") for key, values in operands.items()}
        name = self._name()
        loop = _loop("i", count, f"{name}[i] = {expression.format(**fields)};")
        self._statements[name] = f"{self.ctype} {name}[{count}];\n{loop}"
        return [f"{name}[{i}]" for i in range(count)]

    def fold(self, start: str, term: str, finish: str, ctype: str = "", **operands: Any) -> list[str]:
        """For each of m rows, run the statement ``start``, then ``term`` for each of n columns, and give ``finish``.

        The fields are lists of n values, and constants shaped (m, n) or, one for each row, (m,). ``ctype`` is the
        result's type, if not the usual one.
        """
        n = next(len(values) for values in operands.values() if isinstance(values, list))
        m = next((len(values) for values in operands.values() if isinstance(values, np.ndarray)), 1)
        # Loop overhead matters beside integer arithmetic, and not beside floating point.
        unrolled = n <= _MOST_UNROLLED and (m == 1 or start.startswith(("int32_t", "uint32_t")))

        def fill(text: str, column: int | str) -> str:
            used = {key: values for key, values in operands.items() if f"{{{key}}}" in text}
            return text.format(**{key: self._field(key, values, m, column) for key, values in used.items()})

        terms = "\n".join(fill(term, i) for i in range(n)) if unrolled else _loop("i", n, fill(term, "i"))
        name = self._name()
        results = [f"{name}[{j}]" for j in range(m)] if m > 1 else [name]
        body = f"{fill(start, 0)}\n{terms}\n{name}{'[j]' * (m > 1)} = {fill(finish, 0)};"
        block = f"[{m}];\n{_loop('j', m, body)}" if m > 1 else f";\n{{\n{_indent(body)}\n}}"
        self._statements[name] = f"{ctype or self.ctype} {name}{block}"
        return results

    def argmax(self, values: Sequence[Value], above: str, finish: str) -> list[str]:
        """Find ``best``, the index of the first largest value. ``above`` tests a value, x, against ``most``."""
        start = f"{self.ctype} most = {{x}};\nint best = 0, seen = 0;"
        term = f"if ({above}) {{{{\n    most = {{x}};\n    best = seen;\n}}}}\nseen++;"
        return self.fold(start, term, finish, x=list(values))

    def _operand(self, role: str, values: Any, index: int | str) -> str:
        if isinstance(index, int):
            return literal(self.ctype, values[index])
        if isinstance(values, list) or (values == values[0]).all():
            return self.element(list(values), index)
        return f"{self.table(role, values)}[{index}]"

    def _field(self, role: str, values: Any, rows: int, column: int | str) -> str:
        if isinstance(values, list):
            return self._operand(role, values, column)
        if values.ndim == 1:
            return self._operand(role, values, "j" if rows > 1 else 0)
        if (values == values[0]).all():
            return self._operand(role, values[0], column)
        return f"{self.table(role, values)}[j][{column}]"

    def body(self, parameters: Sequence[str], stores: Mapping[str, Sequence[Value]]) -> str:
        """Finish a function. Once all is read, each statement of ``stores`` runs with x as the i-th of its values."""
        copies, loops = [], []
        filled = {store: values for store, values in stores.items() if values}
        for (store, values), name in zip(filled.items(), ["result", "next"], strict=False):
            content = braces([literal(self.ctype, value) for value in values])
            copies.append(f"const {self.ctype} {name}[{len(values)}] = {content};")
            loops.append(_loop("i", len(values), store.format(x=f"{name}[i]")))
        ending = "\n".join(copies + loops)
        text = "\n".join([*_needed(self._statements, ending), ending])
        self._statements, self._copies = {}, {}
        unused = [name for name in parameters if name not in _words(text)]
        return _indent("".join(f"(void){name};\n" for name in unused) + text)

    def definitions(self, functions: str) -> str:
        """The helpers and tables that ``functions`` use."""
        return "\n\n".join(_needed(self._definitions, functions))


def integer_type(values: np.ndarray) -> str:
    """The smallest C type that holds every value, and that does not turn a signed 32-bit product unsigned."""
    kinds = [np.iinfo(kind) for kind in (np.uint8, np.int16, np.uint16, np.int32, np.int64)]
    return next(f"{kind.dtype}_t" for kind in kinds if kind.min <= values.min() and values.max() <= kind.max)


def rows_by_support(weights: Floats) -> dict[tuple[int, ...], list[int]]:
    """Group a matrix's rows by the columns in which they are not zero."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for j, row in enumerate(weights):
        groups.setdefault(tuple(np.flatnonzero(row).tolist()), []).append(j)
    return groups
