"""Column names and the units that people write in them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}

_SPELLINGS = {
    "s": "sec secs second seconds sek",
    "ms": "msec msecs millis millisec millisecond milliseconds",
    "us": "μs usec micros microsecond microseconds",
    "ns": "nsec nanos nanosec nanosecond nanoseconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "deg": "° degree degrees grad",
    "rad": "radian radians",
    "v": "volt volts",
    "a": "amp amps ampere amperes",
    "m": "meter meters metre metres",
    "degc": "°c celsius",
    "%": "percent pct",
    "rpm": "u/min rev/min",
}
_USUAL_SPELLING = {other: usual for usual, others in _SPELLINGS.items() for other in others.split()}
_UNIT_WORD = re.compile(
    r"[kmcuμn]?(s|v|a|m|g|n|nm|w|j|k|l|t|pa|hz|rad|bar|ohm|ω)|deg[cf]?|min|h|rpm|rev|psi|in|ft|%|(count|tick|step)s?|"
    r"pwm|raw|adc|units?|au|1|-"
)
_BRACKETED = re.compile(r"(.*?\S)[\s_]*(?:\[([^\[\]]*)\]|\(([^()]*)\)|\{([^{}]*)\})")
_AFTER_SLASH = re.compile(r"(.*?\S) (?:/|in) (\S+)")
_INDEX = re.compile(r"[\d, ]+|[tkni]([-+]\d+)?")  # q[0] and y(k-1) have no unit
_FUNCTION = re.compile(r"(derivative|difference|unwrap|sin|cos|tan|tanh|sign|abs|log|exp|sqrt)\(")
_QUOTED = re.compile(r"""^(["'])(.*)\1$""")
_SUFFIX = re.compile(r"_((?:rad|deg|mm|m)(?:_s2?)?|m?[VA]|Nm?|rpm|Hz|cm)$")


def tidy(text: object) -> str:
    """Remove what cannot be seen or typed: stray spaces, NULs, and accents stored apart from their letters."""
    return " ".join(unicodedata.normalize("NFC", str(text)).replace("\0", "").replace("\ufeff", "").split())


def loosely(name: str) -> str:
    """Reduce a name to what a user must get right: not its case, nor spaces against underscores."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).casefold().strip().lstrip("/"))


def name_words(name: str) -> list[str]:
    """Split a name into lower-case words, whether it is in camelCase or has separators."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[Tt]ime)(?=[mun]s$)", " ", name).lower())


def usual_spelling(unit: str) -> str:
    """Spell a unit so that equal units compare equal: ``°/sec`` becomes ``deg/s``."""
    plain = re.sub(r"[\s*·.^]", "", unicodedata.normalize("NFKC", unit).casefold())
    return _USUAL_SPELLING.get(plain) or "/".join(_USUAL_SPELLING.get(part, part) for part in plain.split("/"))


def is_unit(text: str) -> bool:
    """Tell whether a header cell is a unit rather than a name."""
    parts = usual_spelling(text).split("/")
    return text.startswith(("[", "(")) or all(_UNIT_WORD.fullmatch(part.rstrip("23")) for part in parts)


def split_unit(heading: str) -> tuple[str, str]:
    """Split ``Speed [deg/s]`` into its name and unit. A name such as ``speed_rad_s`` stays whole, and has a unit."""
    text = heading.translate(str.maketrans("（）［］", "()[]"))  # noqa: RUF001
    if (match := _BRACKETED.fullmatch(text)) and not _FUNCTION.match(text):
        unit = (match[2] or match[3] or match[4] or "").strip()
        if not _INDEX.fullmatch(unit):
            return match[1], unit.strip("-")
    if (match := _AFTER_SLASH.fullmatch(text)) and is_unit(match[2]):
        return match[1], match[2]
    suffix = _SUFFIX.search(text)
    return heading, suffix[1].replace("_", "/") if suffix else ""


def name_columns(headings: Sequence[object], units: Sequence[str] = ()) -> dict[str, str]:
    """Give each column a name of its own, and return the names in order with their units.

    Columns without a heading are numbered. Twins are all renamed, so that asking for the shared name picks neither.
    """
    full = [_QUOTED.sub(r"\2", tidy(heading)) or f"col{number}" for number, heading in enumerate(headings, 1)]
    split = [split_unit(heading) for heading in full]
    short_uses, full_uses = Counter(name for name, _ in split), Counter(full)
    named: dict[str, str] = {}
    for index, (heading, (name, unit)) in enumerate(zip(full, split, strict=True)):
        name = name if short_uses[name] == 1 else heading
        while name in named or full_uses[name] > 1:
            name = f"{name}_col{index + 1}"
        named[name] = (units[index].strip("[]()- ") if index < len(units) else "") or unit
    return named
