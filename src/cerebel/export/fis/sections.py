"""The syntax of a .fis file: sections of ``Key=value`` lines, and lists of numbers."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from cerebel.support.errors import InputError

_HEADER = re.compile(r"\[\s*([a-z]+)\s*(\d*)\s*\]", re.I)
# Everything before a comment mark that is not within quotes.
_BEFORE_COMMENT = re.compile(r"""(?:'[^']*'|"[^"]*"|[^%#])*""")
_TYPED_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-", "\ufeff\x1a")
_SHOWN = 60


class Entry(NamedTuple):
    """A value, or a line of the rules, that knows where it stands."""

    line: int
    text: str

    def error(self, problem: str) -> InputError:
        """Build an error that points at this entry."""
        return InputError(f"line {self.line} ({self.text[:_SHOWN]!r}): {problem}")

    @property
    def word(self) -> str:
        """The text without its quotes."""
        quoted = re.fullmatch(r"""(['"])(.*)\1""", self.text)
        return quoted[2].replace(2 * quoted[1], quoted[1]) if quoted else self.text

    def numbers(self, part: str | None = None) -> list[float]:
        """The numbers in the text, or in ``part`` of it."""
        text = (self.text if part is None else part).strip().removeprefix("[").removesuffix("]")
        if re.search(r"\d,\d", text) and re.search(r"\d\s+[-+.\d]", text):
            raise self.error("write decimals with a point, not a comma.")
        try:
            values = [float(word) for word in text.replace(",", " ").split()]
        except ValueError:
            raise self.error("expected plain numbers.") from None
        if any(value != value for value in values):
            raise self.error("NaN is not a value.")
        return values

    def whole_number(self) -> int:
        """The text as a whole number."""
        values = self.numbers(self.word)
        if len(values) != 1 or not values[0].is_integer() or values[0] < 0:
            raise self.error("expected a whole number.")
        return int(values[0])


@dataclass
class Section:
    """The entries under one header. Keys ignore case; the rules have no keys, and are kept in ``lines``."""

    title: str
    entries: dict[str, Entry] = field(default_factory=dict)
    lines: list[Entry] = field(default_factory=list)

    def __getitem__(self, key: str) -> Entry:
        if key.lower() not in self.entries:
            raise InputError(f"[{self.title}] has no {key}.")
        return self.entries[key.lower()]

    def word(self, key: str, default: str) -> str:
        """The text of an entry that may be missing or empty."""
        return self.entries.get(key.lower(), Entry(0, "")).word or default

    def check_count(self, key: str, found: int, what: str) -> None:
        """Refuse a stated count that differs from what is there, as in a file that was cut short."""
        if self[key].whole_number() != found:
            raise self[key].error(f"{key} does not match the {found} {what} in the file.")


def split_sections(text: str) -> dict[str, Section]:
    """Give the sections by their titles in lower case. Text before the first one is ignored."""
    sections: dict[str, Section] = {}
    section = None
    for number, whole in enumerate(re.split(r"\r\n?|\n", text.translate(_TYPED_MARKS)), 1):
        line = Entry(number, _BEFORE_COMMENT.findall(whole)[0].strip().rstrip(";").rstrip())
        if header := _HEADER.fullmatch(line.text):
            section = Section(header[1] + header[2])
            if sections.setdefault(section.title.lower(), section) is not section:
                raise line.error("this section appears twice.")
        elif section is None or not line.text:
            continue
        elif section.title.lower() == "rules":
            section.lines.append(line)
        else:
            key, equals, value = line.text.partition("=")
            entry = Entry(number, value.strip())
            if not equals:
                raise line.error("expected Key=value.")
            if section.entries.setdefault(key.strip().lower(), entry) is not entry:
                raise line.error(f"this key appears twice in [{section.title}].")
    return sections
