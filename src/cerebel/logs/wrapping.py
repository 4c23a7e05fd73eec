"""Undoing what print statements, serial monitors and spreadsheets put around the rows of a table."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator

_MONITOR_MARKS = re.compile(r"\x1b\[[\d;]*[A-Za-z]|^\d\d:\d\d:\d\d[.:]\d{3} -?> ?", re.M)
_WRAPPINGS = [
    re.compile(pattern, re.M)
    for pattern in (r"^ *[\[(<] *([^\[\]()<>\n]*)[\])>][,; ]*$", r'^"([^"\n]*)"[,;]*$', r"^([^;\n]*);$")
]
_LINES_JUDGED = 300
_PAIR = re.compile(r"([^\W\d][\w.]*(?: ?[\[(][^\s\])]*[\])])?) ?[:=] ?([^\s,;|]+)")


def plain_blocks(head: str, blocks: Iterator[str]) -> Iterator[str]:
    """Pass on a file's blocks of lines, the first of which is ``head``, as plain rows."""
    blocks = map(_strip_monitor_marks, itertools.chain([head], blocks))
    head = next(blocks)
    lines = [line for line in head.split("\n", _LINES_JUDGED)[:_LINES_JUDGED] if line.strip()]
    blocks = itertools.chain([head], blocks)
    for wrapping in _WRAPPINGS:
        if sum(map(bool, map(wrapping.match, lines))) > 0.8 * len(lines):
            return map(functools.partial(wrapping.sub, r"\1"), blocks)
    usual = [names for line in lines if len(names := tuple(name for name, _ in _pairs(line))) > 1]
    if len(usual) > 0.8 * len(lines):
        names = Counter(usual).most_common(1)[0][0]
        rows = (_tabulate(block, names) for block in blocks)
        return itertools.chain(["\t".join(names) + "\n" + next(rows)], rows)
    return blocks


def _strip_monitor_marks(text: str) -> str:
    """Remove colour codes, and arrival times such as ``10:15:00.020 -> ``."""
    return _MONITOR_MARKS.sub("", text) if "\x1b" in text or (">" in text and "> " in text) else text


def _tabulate(block: str, names: tuple[str, ...]) -> str:
    """Turn lines such as ``volts:1.5, speed:20`` into rows, line for line."""
    rows = (dict(_pairs(line)) for line in block.split("\n"))
    return "\n".join("\t".join(row.get(name, "") for name in names) if row else "" for row in rows)


def _pairs(line: str) -> list[tuple[str, str]]:
    """The names and values of a line that holds nothing else."""
    return (
        []
        if len(line) > 2000 or not ({":", "="} & set(line)) or _PAIR.sub("", line).strip(" \t\n,;|>")
        else _PAIR.findall(line)
    )
