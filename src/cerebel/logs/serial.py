"""What a serial monitor adds to the lines that a board prints."""

import io
import itertools
import re
from collections.abc import Iterator

_MONITOR_MARKS = re.compile(r"\x1b\[[\d;]*[A-Za-z]|^\d\d:\d\d:\d\d[.:]\d{3} -?> ?", re.M)
_PAIR = re.compile(r"([^\W\d][\w.]*(?: ?[\[(][^\s\])]*[\])])?) ?[:=] ?([^\s,;|]+)")


def strip_monitor_marks(text: str) -> str:
    """Remove colour codes, and arrival times such as ``10:15:00.020 -> ``."""
    return _MONITOR_MARKS.sub("", text) if "\x1b" in text or (">" in text and "> " in text) else text


def tabulate_pairs(head: str, blocks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Turn lines such as ``volts:1.5, speed:20`` into a table, line for line. Other text passes through."""
    lines = [line for line in itertools.islice(io.StringIO(head), 1000) if line.strip()]
    usual = [names for line in lines if len(names := tuple(name for name, _ in _pairs(line))) > 1]
    if len(usual) <= 0.8 * len(lines):
        return head, blocks
    names = max(set(usual), key=lambda candidate: (usual.count(candidate), candidate))

    def tabulate(block: str) -> str:
        rows = (dict(_pairs(line)) for line in block.split("\n"))
        return "\n".join("\t".join(row.get(name, "") for name in names) if row else "" for row in rows)

    return "\t".join(names) + "\n" + tabulate(head), map(tabulate, blocks)


def _pairs(line: str) -> list[tuple[str, str]]:
    """The names and values of a line that holds nothing else."""
    return [] if len(line) > 2000 or _PAIR.sub("", line).strip(" \t\n,;|>") else _PAIR.findall(line)
