"""From rules to a network.

Where it can, the network works with the negative logarithms of strengths. A product of small memberships underflows
in a float, and sooner in fixed point, but a sum of their logarithms does not.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from cerebel.network import Graph, Network
from cerebel.network.rule_finder import NEVER_FIRES
from cerebel.network.rules import Rule, RuleBase, Term
from cerebel.support.arrays import Floats, Ints

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

_ON_DEGREES = {"prod": "multiply", "min": "minimum", "max": "maximum"}
_ON_LOGS = {"prod": "add", "min": "maximum", "max": "minimum"}


def build_network(base: RuleBase) -> Network:
    """Build the network that gives what MATLAB's ``evalfis`` does."""
    rules = [rule if len(rule.terms) > 1 else rule._replace(operator="prod") for rule in base.rules if rule.weight]
    graph = Graph(len(base.inputs))
    in_logs = base.averaged and all(map(_has_logarithm, rules))
    strengths = _strengths(graph, rules, in_logs) if rules else np.arange(0)
    outputs = np.empty(len(base.outputs), dtype=np.int64)

    def rules_about(output: int) -> tuple[int, ...]:
        return tuple(i for i, rule in enumerate(rules) if rule.consequents[output] is not None)

    for used, columns in _grouped(range(len(outputs)), rules_about).items():
        middle = np.array([base.outputs[j].low / 2 + base.outputs[j].high / 2 for j in columns])
        if used:
            table = np.array([[rules[i].consequents[j] for j in columns] for i in used])
            defuzzify = _average_of_logs if in_logs else _average if base.averaged else _sum
            outputs[columns] = defuzzify(graph, strengths[list(used)], table, middle)
        else:
            outputs[columns] = graph.constant(middle)
    return graph.build(outputs)


def _grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _has_logarithm(rule: Rule) -> bool:
    plain = all(term.fuzzy_set.shape in ("gaussmf", "gbellmf") and not term.negated for term in rule.terms)
    return plain and rule.operator in _ON_LOGS


def _strengths(graph: Graph, rules: Sequence[Rule], in_logs: bool) -> Ints:
    gaussian = all(term.fuzzy_set.shape == "gaussmf" for rule in rules for term in rule.terms)
    if in_logs and gaussian and all(rule.operator == "prod" for rule in rules):
        strengths = _distances(graph, rules)
    else:
        strengths = _premises(graph, rules, in_logs)
    weights = np.array([rule.weight for rule in rules])
    if (weights == 1).all():
        return strengths
    if in_logs:
        return graph.scale(strengths, 1.0, -np.log(weights), name="weights")
    return graph.scale(strengths, weights, name="weights")


def _distances(graph: Graph, rules: Sequence[Rule]) -> Ints:
    centres, gains = np.zeros((2, len(rules), len(graph.inputs)))
    for row, rule in enumerate(rules):
        for term in rule.terms:
            sigma, centres[row, term.input] = term.fuzzy_set.parameters
            gains[row, term.input] = 0.5**0.5 / abs(sigma)
    return graph.add("distance", graph.inputs, centres, gains, name="premises", learned=True)


def _premises(graph: Graph, rules: Sequence[Rule], in_logs: bool) -> Ints:
    """Join each rule's terms, using one layer for the second terms of all like rules, one for the third, and so on."""
    slots = _terms(graph, [term for rule in rules for term in rule.terms], in_logs)
    joined = np.array([slots[rule.terms[0]] for rule in rules])
    for position in range(1, max(len(rule.terms) for rule in rules)):
        longer = [i for i, rule in enumerate(rules) if len(rule.terms) > position]
        for operator, which in _grouped(longer, lambda i: rules[i].operator).items():
            pair = joined[which], [slots[rules[i].terms[position]] for i in which]
            if operator == "probor":
                joined[which] = graph.combine("subtract", graph.combine("add", *pair), graph.combine("multiply", *pair))
            else:
                joined[which] = graph.combine((_ON_LOGS if in_logs else _ON_DEGREES)[operator], *pair)
    return joined


def _terms(graph: Graph, terms: Sequence[Term], in_logs: bool) -> dict[Term, int]:
    slots: dict[Term, int] = {}
    affirmed = dict.fromkeys(term._replace(negated=False) for term in terms)
    for shape, alike in _grouped(affirmed, lambda term: term.fuzzy_set.shape).items():
        x, parameters = graph.inputs[[term.input for term in alike]], [term.fuzzy_set.parameters for term in alike]
        op = f"{shape}_distance" if in_logs else shape
        slots.update(
            zip(alike, graph.add("membership", x, parameters, op=op, name="premises", learned=True), strict=True)
        )
    if negated := list(dict.fromkeys(term for term in terms if term.negated)):
        complements = graph.scale([slots[term._replace(negated=False)] for term in negated], -1.0, 1.0, name="not")
        slots.update(zip(negated, complements, strict=True))
    return slots


def _average_of_logs(graph: Graph, logs: Ints, table: Floats, middle: Floats) -> Ints:
    """One more rule gives the middle. It takes over where MATLAB's strengths underflow to zero."""
    shares = graph.add("softmin", [*logs, *graph.constant(NEVER_FIRES, name="no rule fires")], name="strengths")
    return _blend(graph, shares, np.vstack([table, _as_consequents(middle, table)[None]]))


def _average(graph: Graph, strengths: Ints, table: Floats, middle: Floats) -> Ints:
    """Shares are all zero where no rule fires, so blend departures from the middle."""
    shares = graph.add("normalise", strengths, name="strengths")
    return graph.scale(_blend(graph, shares, table - _as_consequents(middle, table)), 1.0, middle)


def _sum(graph: Graph, strengths: Ints, table: Floats, middle: Floats) -> Ints:
    """Shares sum to 1, or to 0 where no rule fires, which switches the middle in."""
    total = _blend(graph, strengths, table)
    if not middle.any():
        return total
    shares = graph.add("normalise", strengths)
    fallback = graph.affine(shares, -np.outer(middle, np.ones(len(shares))), middle, name="no rule fires")
    return graph.combine("add", total, fallback)


def _as_consequents(constants: Floats, table: Floats) -> Floats:
    return np.outer(constants, np.eye(table.shape[2])[-1])


def _blend(graph: Graph, weights: Ints, table: Floats) -> Ints:
    used = np.flatnonzero(table[:, :, :-1].any(axis=(0, 1)))
    return graph.add("blend", [*weights, *graph.inputs[used]], table[:, :, [*used, -1]], name="rules", learned=True)
