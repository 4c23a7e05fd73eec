"""From a .fis file to its rules."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import charset_normalizer
import numpy as np

from cerebel.export.fis.building import build_network
from cerebel.export.fis.sections import Entry, Section, split_sections
from cerebel.models.model import Model
from cerebel.network import Channel
from cerebel.network.memberships import PARAMETER_COUNTS
from cerebel.network.rules import FuzzySet, Operator, Rule, RuleBase, Term
from cerebel.support.errors import InputError, choose
from cerebel.support.files import PathLike

T = TypeVar("T")

_LARGEST_FILE = 10_000_000
_MOST_COEFFICIENTS = 5_000_000
_INPUT_SHAPES = {shape: count for shape, count in PARAMETER_COUNTS.items() if not shape.endswith("_distance")}
_WIDTHS = {"gaussmf": [0], "gbellmf": [0], "gauss2mf": [0, 2]}
# The long names are Octave's.
_AND: dict[str, Operator] = {"prod": "prod", "min": "min", "algebraic_product": "prod"}
_OR: dict[str, Operator] = {"probor": "probor", "max": "max", "algebraic_sum": "probor"}
_FUNCTION = re.compile(r""".*:\s*['"]?(\w+)['"]?[\s,]*\[([^][]*)\]""")
_RULE = re.compile(r"([^():]*)\(([^()]*)\)\s*:([^():]*)")


def read_fis(path: PathLike) -> Model:
    """Open a Sugeno system saved by MATLAB, Octave or fuzzylite, as a static model.

    Inputs are not clipped to their ranges. Where no rule fires, an output is the middle of its range.
    """
    if Path(path).stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is too large: a .fis file may be at most {_LARGEST_FILE // 10**6} MB.")
    encodings = ["utf_8", "utf_16", "cp1252", "latin_1"]
    text = str(charset_normalizer.from_bytes(Path(path).read_bytes(), cp_isolation=encodings, threshold=1.0).best())
    try:
        base = _rule_base(split_sections(text))
        network = build_network(base)
    except InputError as error:
        raise InputError(f"Cannot use {path}: {error}") from None
    return Model(network, base.inputs, base.outputs, description=f"Sugeno system, {len(base.rules)} rules")


def _rule_base(sections: dict[str, Section]) -> RuleBase:
    if "system" not in sections:
        raise InputError("it has no [System] section, so it is not a .fis file.")
    system = sections["system"]
    _check_sugeno(sections)
    inputs, outputs = _variables(sections, "Input"), _variables(sections, "Output")
    lines = sections.get("rules", Section("Rules")).lines
    system.check_count("NumRules", len(lines), "rules")
    if not lines:
        raise InputError("it has no rules.")
    if (size := len(lines) * len(outputs) * (len(inputs) + 1)) > _MOST_COEFFICIENTS:
        raise InputError(f"its rules would hold {size:,} coefficients; the most is {_MOST_COEFFICIENTS:,}.")
    sets = [[_fuzzy_set(entry) for entry in _functions(section)] for section in inputs]
    consequents = [[_consequent(entry, len(inputs)) for entry in _functions(section)] for section in outputs]
    operators = _option(system["AndMethod"], "AND method", _AND), _option(system["OrMethod"], "OR method", _OR)
    rules = tuple(_rule(line, sets, consequents, operators) for line in lines)
    averaged = _option(system["DefuzzMethod"], "Sugeno defuzzification", {"wtaver": True, "wtsum": False})
    return RuleBase(_channels(inputs), _channels(outputs), rules, averaged)


def _check_sugeno(sections: dict[str, Section]) -> None:
    kind = sections["system"]["Type"]
    if kind.word.lower() == "mamdani":
        raise InputError(
            "it is a Mamdani system, and only Sugeno systems are read. MATLAB's convertToSugeno converts it."
        )
    _option(kind, "type of system", {"sugeno": True, "takagisugeno": True})
    for section in sections.values():
        for key, entry in section.entries.items():
            if "lower" in key or "upper" in key or key == "typereductionmethod":
                raise entry.error("this is a type-2 system. MATLAB's convertToType1 converts it.")


def _option(entry: Entry, what: str, options: Mapping[str, T], word: str | None = None) -> T:
    try:
        return choose(what, (word or entry.word).lower(), options)
    except InputError as error:
        raise entry.error(str(error)) from None


def _variables(sections: dict[str, Section], kind: str) -> list[Section]:
    found = sum(title.rstrip("0123456789") == kind.lower() for title in sections)
    sections["system"].check_count(f"Num{kind}s", found, f"[{kind}] sections")
    titles = [f"{kind}{number}" for number in range(1, max(found, 1) + 1)]
    if missing := [title for title in titles if title.lower() not in sections]:
        raise InputError(f"it has no [{missing[0]}] section.")
    return [sections[title.lower()] for title in titles]


def _channels(variables: list[Section]) -> tuple[Channel, ...]:
    channels: dict[str, Channel] = {}
    for section in variables:
        name, ends = section.word("Name", section.title.lower()), section["Range"].numbers()
        if len(ends) != 2 or not -np.inf < ends[0] <= ends[1] < np.inf:
            raise section["Range"].error("a range is two finite numbers, low then high.")
        if name in channels:
            raise InputError(f"[{section.title}] repeats the name {name!r}. Columns go by name, so rename one.")
        channels[name] = Channel(name, "", *ends)
    return tuple(channels.values())


def _functions(section: Section) -> list[Entry]:
    found = sum(key.rstrip("0123456789") == "mf" for key in section.entries)
    section.check_count("NumMFs", found, "MF lines")
    return [section[f"MF{number}"] for number in range(1, found + 1)]


def _shape_and_parameters(entry: Entry, counts: Mapping[str, int]) -> tuple[str, list[float]]:
    match = _FUNCTION.fullmatch(entry.text)
    if not match:
        raise entry.error("expected 'name':'shape',[parameters].")
    shape, values = match[1].lower(), entry.numbers(match[2])
    count = _option(entry, "membership function", counts, shape)
    padding = values[count:]  # old MATLAB fills lists with zeros
    if len(values) < count or any(padding) or (padding and shape == "linear"):
        raise entry.error(f"{shape} takes {count} parameters here, not {len(values)}.")
    return shape, values[:count]


def _fuzzy_set(entry: Entry) -> FuzzySet:
    shape, values = _shape_and_parameters(entry, _INPUT_SHAPES)
    if shape in ("trimf", "trapmf", "linsmf", "linzmf") and values != sorted(values):
        raise entry.error(f"the parameters of {shape} must not decrease.")
    if shape in ("trimf", "trapmf") and (values[0] == -np.inf) != (values[-1] == np.inf):
        shape, values = ("linzmf", values[-2:]) if values[0] == -np.inf else ("linsmf", values[:2])
    if not np.isfinite(values).all():
        raise entry.error("only one shoulder of a trapezoid or triangle may be infinite.")
    if any(values[i] == 0 for i in _WIDTHS.get(shape, [])):
        raise entry.error(f"the width of {shape} must not be zero.")
    for i in range(0, len(values), 2) if shape in ("smf", "zmf", "pimf") else ():
        if values[i] > values[i + 1]:  # MATLAB makes a step of such an edge
            values[i] = values[i + 1] = (values[i] + values[i + 1]) / 2
    return FuzzySet(shape, tuple(values))


def _consequent(entry: Entry, n_inputs: int) -> tuple[float, ...]:
    _, values = _shape_and_parameters(entry, {"constant": 1, "linear": n_inputs + 1})
    if not np.isfinite(values).all():
        raise entry.error("a consequent must be finite.")
    return (0.0,) * (n_inputs + 1 - len(values)) + tuple(values)


def _rule(
    line: Entry, sets: list[list[FuzzySet]], consequents: list[list[Any]], operators: tuple[Operator, ...]
) -> Rule:
    match = _RULE.fullmatch(line.text)
    if not match:
        raise line.error("expected a rule such as 1 2, 3 (1) : 1.")
    indices = line.numbers(match[1].replace(",", " "))
    weight, connection = line.numbers(match[2]), line.numbers(match[3])
    before_comma = len(match[1].split(",")[0].split()) if match[1].count(",") == 1 else len(sets)
    if len(indices) != len(sets) + len(consequents) or before_comma != len(sets):
        raise line.error(
            f"a rule needs {len(sets)} numbers for the inputs and then {len(consequents)} for the outputs."
        )
    for index, options in zip(indices, sets + consequents, strict=True):
        if not index.is_integer() or abs(index) > len(options):
            raise line.error(f"there is no membership function number {index:g}; hedges are not supported.")
    if len(weight) != 1 or not 0 <= weight[0] <= 1 or connection not in ([1], [2]):
        raise line.error("a rule ends with its (weight) from 0 to 1, and : 1 for AND or : 2 for OR.")
    premise, conclusion = [int(i) for i in indices[: len(sets)]], [int(i) for i in indices[len(sets) :]]
    if not any(premise) or min(conclusion) < 0:
        raise line.error("a Sugeno rule must test at least one input, and cannot negate an output.")
    return Rule(
        tuple(Term(i, sets[i][abs(index) - 1], index < 0) for i, index in enumerate(premise) if index),
        tuple(consequents[i][index - 1] if index else None for i, index in enumerate(conclusion)),
        operators[connection == [2]],
        weight[0],
    )
