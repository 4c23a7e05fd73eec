"""From a model to the text of a .fis file."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cerebel.network import Channel
from cerebel.network.rule_finder import find_rules
from cerebel.network.rules import AND_OPERATORS, OR_OPERATORS, FuzzySet, Rule, RuleBase
from cerebel.support.errors import InputError

# Readers that turn rules into sentences stumble over a variable named like one of their words.
_KEYWORDS = {"if", "is", "then", "and", "or", "with", "not", "any", "very", "somewhat", "seldom", "extremely"}
_INSTEAD = "Export it to C or ONNX, or fit a static ANFIS (fit --static --model anfis)."


def fis_text(model: Any, name: str = "model") -> str:
    """Give the .fis file for a static Sugeno model or estimator, with its scaling folded into the rules."""
    base = _rules_of(model)
    sets = [base.sets(index) for index in range(len(base.inputs))]
    system = {
        "Name": f"'{_safe_names([name])[0]}'",
        "Type": "'sugeno'",
        "Version": "2.0",
        "NumInputs": len(base.inputs),
        "NumOutputs": len(base.outputs),
        "NumRules": len(base.rules),
        "AndMethod": f"'{_method(base, AND_OPERATORS)}'",
        "OrMethod": f"'{_method(base, OR_OPERATORS)}'",
        "ImpMethod": "'prod'",
        "AggMethod": "'sum'",
        "DefuzzMethod": "'wtaver'" if base.averaged else "'wtsum'",
    }
    names = iter(_safe_names(channel.name for channel in base.inputs + base.outputs))
    sections = [["[System]", *(f"{key}={value}" for key, value in system.items())]]
    for number, (channel, labels) in enumerate(zip(base.inputs, sets, strict=True), 1):
        functions = {label: _portable(fuzzy_set) for fuzzy_set, label in labels.items()}
        sections.append(_variable(f"Input{number}", next(names), channel, functions))
    for index, channel in enumerate(base.outputs):
        sections.append(_variable(f"Output{index + 1}", next(names), channel, _consequents(base.rules, index)))
    sections.append(["[Rules]", *_rule_lines(base.rules, sets)])
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _rules_of(source: Any) -> RuleBase:
    from cerebel.models.convert import as_model  # reading a file needs no scikit-learn

    model = as_model(source)
    if model.network.n_states:
        raise InputError(f"A .fis file cannot express this model: it remembers earlier rows. {_INSTEAD}")
    base = find_rules(model.network, model.inputs, model.outputs)
    if base is None or not base.rules or not all(rule.terms and rule.weight <= 1 for rule in base.rules):
        raise InputError(
            f"A .fis file cannot express this model ({model.description or 'a network'}): it is not a set of Sugeno "
            f"rules with membership functions on single inputs. {_INSTEAD}"
        )
    return base


def _method(base: RuleBase, options: Sequence[str]) -> str:
    used = {rule.operator for rule in base.rules if len(rule.terms) > 1 and rule.operator in options}
    if len(used) > 1:
        raise InputError(f"A .fis file cannot express this model: it uses both {' and '.join(options)}. {_INSTEAD}")
    return used.pop() if used else options[0]


def _safe_names(names: Iterable[str]) -> list[str]:
    """Keep only characters that no reader takes for syntax, and names that differ even as bare ASCII words."""
    safe: dict[str, str] = {}
    for name in names:
        text = re.sub(r"[^\w ./()\[\]-]|/(?=/)", "_", name).strip()
        while (bare := re.sub(r"[^A-Za-z0-9_.]", "", text)) in safe or bare in _KEYWORDS or not bare:
            text += "_"
        safe[bare] = text
    return list(safe.values())


def _portable(fuzzy_set: FuzzySet) -> FuzzySet:
    """Write ramps as trapezoids, which older MATLAB and fuzzylite know."""
    if fuzzy_set.shape == "linsmf":
        return FuzzySet("trapmf", (*fuzzy_set.parameters, np.inf, np.inf))
    if fuzzy_set.shape == "linzmf":
        return FuzzySet("trapmf", (-np.inf, -np.inf, *fuzzy_set.parameters))
    return fuzzy_set


def _consequents(rules: Sequence[Rule], output: int) -> dict[str, FuzzySet]:
    rows = {f"rule{number}": row for number, rule in enumerate(rules, 1) if (row := rule.consequents[output])}
    if any(any(row[:-1]) for row in rows.values()):
        return {label: FuzzySet("linear", row) for label, row in rows.items()}
    return {label: FuzzySet("constant", row[-1:]) for label, row in rows.items()}


def _variable(title: str, name: str, channel: Channel, functions: dict[str, FuzzySet]) -> list[str]:
    margin = 0.0 if channel.low < channel.high else abs(channel.low) / 2 or 1.0  # MATLAB refuses an empty range
    return [
        f"[{title}]",
        f"Name='{name}'",
        f"Range=[{_numbers([channel.low - margin, channel.high + margin])}]",
        f"NumMFs={len(functions)}",
        *(
            f"MF{number}='{label}':'{shape}',[{_numbers(parameters)}]"
            for number, (label, (shape, parameters)) in enumerate(functions.items(), 1)
        ),
    ]


def _rule_lines(rules: Sequence[Rule], sets: Sequence[dict[FuzzySet, str]]) -> list[str]:
    positions = [{fuzzy_set: number for number, fuzzy_set in enumerate(labels, 1)} for labels in sets]
    concludes = np.array([[row is not None for row in rule.consequents] for rule in rules])
    lines = []
    for rule, conclusion in zip(rules, concludes * concludes.cumsum(axis=0), strict=True):
        premise = [0] * len(sets)
        for term in rule.terms:
            premise[term.input] = positions[term.input][term.fuzzy_set] * (-1 if term.negated else 1)
        connection = 2 if rule.operator in OR_OPERATORS else 1
        lines.append(f"{_numbers(premise)}, {_numbers(conclusion)} ({_numbers([rule.weight])}) : {connection}")
    return lines


def _numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)).removesuffix(".0") for value in values)
