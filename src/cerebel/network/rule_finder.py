"""Recognising a Sugeno system in a network, whatever made it.

The network is run on meanings in place of numbers. A slot means a linear function of the inputs (an array of
coefficients, constant last), a degree of truth, its negative logarithm, a rule's share, or a blend of consequents. A
slot that means none of these is None, and so is whatever reads it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from cerebel.network.channel import Channel
from cerebel.network.layers import Layer
from cerebel.network.network import Network
from cerebel.network.rules import FuzzySet, Rule, RuleBase, Term
from cerebel.support.arrays import Floats

NEVER_FIRES = 727.0
"""A rule with this negative log strength counts only where the others have underflowed."""

# What each parameter of a shape is: a position, a width, a slope or an exponent. The other shapes hold positions.
_ROLES = {"gaussmf": "wp", "gbellmf": "wep", "gauss2mf": "wpwp", "sigmf": "sp", "dsigmf": "spsp", "psigmf": "spsp"}
_ON_DEGREES = {"multiply": "prod", "minimum": "min", "maximum": "max", "add": "add"}
_ON_LOGS = {"add": "prod", "maximum": "min", "minimum": "max"}


@dataclass(frozen=True)
class _Join:
    operator: str
    left: "_Degree"
    right: "_Degree"


_Degree = Term | float | _Join


@dataclass(frozen=True)
class _NegativeLog:
    degree: _Degree


@dataclass(frozen=True)
class _Share:
    among: tuple[_Degree, ...]
    index: int


@dataclass(frozen=True)
class _Blend:
    strengths: tuple[_Degree, ...]
    consequents: Floats
    averaged: bool


def find_rules(network: Network, inputs: Sequence[Channel], outputs: Sequence[Channel]) -> RuleBase | None:
    """Give the rules that a network computes over its inputs' ranges, or None if it is not a static Sugeno system."""
    if network.n_states:
        return None
    ranges = np.array([*((channel.low, channel.high) for channel in inputs), (1.0, 1.0)])
    meanings: list[Any] = list(np.eye(len(inputs), len(inputs) + 1))
    for layer in network.layers:
        meanings += _apply(layer, [meanings[slot] for slot in layer.inputs], ranges) or [None] * layer.width
    blends = [meanings[slot] for slot in network.outputs]
    if not _all(blends, _Blend) or len({blend.averaged for blend in blends}) > 1:
        return None
    rules = []
    for strengths in dict.fromkeys(blend.strengths for blend in blends):
        tables = [blend.consequents.tolist() if blend.strengths == strengths else None for blend in blends]
        for index, strength in enumerate(strengths):
            rule = _as_rule(strength)
            if rule is None:
                return None
            if rule.terms or rule.weight > np.exp(1 - NEVER_FIRES):
                rules.append(rule._replace(consequents=tuple(table and tuple(table[index]) for table in tables)))
    return RuleBase(tuple(inputs), tuple(outputs), tuple(rules), blends[0].averaged)


def _all(meanings: Sequence[Any], kind: Any) -> bool:
    return all(isinstance(meaning, kind) for meaning in meanings)


def _apply(layer: Layer, x: list[Any], ranges: Floats) -> list[Any] | None:
    """Give the meanings of a layer's results from those of its inputs."""
    match layer.kind:
        case "constant":
            return [value * np.eye(len(ranges))[-1] for value in layer["values"]]
        case "scale":
            return list(map(_scale, x, layer["gain"], layer["offset"]))
        case "clip":
            return [each if _within(each, ranges, *limits) else None for each, *limits in _rows(x, layer)]
        case "affine":
            return [_weighted_sum(x, *row, len(ranges)) for row in zip(layer["weights"], layer["bias"], strict=True)]
        case "membership":
            return [_membership(layer.op, each, parameters) for each, parameters in _rows(x, layer)]
        case "distance":
            gains = np.broadcast_to(layer["gains"], layer["centres"].shape)
            return [_distance(x, *pair) for pair in zip(layer["centres"], gains, strict=True)]
        case "function" if layer.op == "decay":
            return [_exponential(each) for each in x]
        case "combine":
            return [_combine(layer.op, *pair) for pair in zip(x[: layer.width], x[layer.width :], strict=True)]
        case "softmin" | "normalise":
            among: Any = tuple(map(_exponential if layer.kind == "softmin" else _degree, x))
            return None if None in among else [_Share(among, index) for index in range(len(x))]
        case "blend":
            rules = len(layer["coefficients"])
            return [_blend(x[:rules], x[rules:], table, len(ranges)) for table in layer["coefficients"].swapaxes(0, 1)]
    return None


def _rows(x: list[Any], layer: Layer) -> Any:
    return zip(x, *layer.arrays.values(), strict=True)


def _constant(x: Any) -> float | None:
    return float(x[-1]) if isinstance(x, np.ndarray) and not x[:-1].any() else None


def _degree(x: Any) -> _Degree | None:
    return x if isinstance(x, _Degree) else _constant(x)


def _exponential(x: Any) -> _Degree | None:
    """Give exp(-x) as a degree."""
    if isinstance(x, _NegativeLog):
        return x.degree
    constant = _constant(x)
    return None if constant is None or constant < 0 else float(np.exp(-constant))


def _within(x: Any, ranges: Floats, low: float, high: float) -> bool:
    if not isinstance(x, np.ndarray):
        return False
    least, most = np.sort(x[:, None] * ranges).sum(axis=0)
    slack = 1e-9 * max(abs(low), abs(high))
    return bool(low - slack <= least and most <= high + slack)


def _scale(x: Any, gain: float, offset: float) -> Any:
    if isinstance(x, np.ndarray):
        return np.append(gain * x[:-1], gain * x[-1] + offset)
    if isinstance(x, _Blend) and (x.averaged or not offset):
        return _Blend(x.strengths, np.array([_scale(row, gain, offset) for row in x.consequents]), x.averaged)
    if isinstance(x, Term) and (gain, offset) == (-1, 1):
        return x._replace(negated=not x.negated)
    if isinstance(x, _Degree) and gain >= 0 and not offset:
        return _Join("prod", x, float(gain))
    if isinstance(x, _NegativeLog) and gain == 1 and offset >= 0:
        return _NegativeLog(_Join("prod", x.degree, float(np.exp(-offset))))
    return None


def _weighted_sum(x: list[Any], weights: Floats, bias: float, width: int) -> Any:
    if not weights.any():
        return bias * np.eye(width)[-1]
    if _all(x, _Share):
        return _blend(x, [], (weights + bias)[:, None], width)
    terms = [_scale(each, weight, 0.0) for each, weight in zip(x, weights, strict=True) if weight]
    return _scale(reduce(partial(_combine, "add"), terms), 1.0, bias)


def _combine(op: str, a: Any, b: Any) -> Any:
    if _all([a, b], np.ndarray):
        return {"add": a + b, "subtract": a - b}.get(op)
    if isinstance(a, _NegativeLog) or isinstance(b, _NegativeLog):
        a, b = _exponential(a), _exponential(b)
        return None if None in (a, b) or op not in _ON_LOGS else _NegativeLog(_Join(_ON_LOGS[op], a, b))
    if op == "add" and _all([a, b], _Blend) and not b.consequents.any():
        return a  # b matters only where no rule fires
    if op == "add" and isinstance(b, _Blend):
        a, b = b, a
    if op == "add" and isinstance(a, _Blend) and isinstance(b, np.ndarray) and (a.averaged or not b.any()):
        return _Blend(a.strengths, a.consequents + b, a.averaged)
    a, b = _degree(a), _degree(b)
    if op == "subtract" and isinstance(a, _Join) and a.operator == "add" and b == _Join("prod", a.left, a.right):
        return _Join("probor", a.left, a.right)
    return None if None in (a, b) or op not in _ON_DEGREES else _Join(_ON_DEGREES[op], a, b)


def _membership(op: str, x: Any, parameters: Floats) -> Any:
    """Restate a membership of ``x`` as one of the single input on which ``x`` depends."""
    shape = op.removesuffix("_distance")
    degree: _Degree
    if (constant := _constant(x)) is not None:
        degree = float(FuzzySet(shape, tuple(parameters))(constant))
    elif isinstance(x, np.ndarray) and np.count_nonzero(x[:-1]) == 1:
        index = int(np.flatnonzero(x)[0])
        gain, offset = x[index], x[-1]
        if gain < 0 and shape not in ("gaussmf", "gbellmf"):
            return None
        restated = {"p": (parameters - offset) / gain, "w": abs(parameters / gain), "s": parameters * gain}
        roles = _ROLES.get(shape, "p" * len(parameters))
        values = tuple(float(restated.get(role, parameters)[i]) for i, role in enumerate(roles))
        degree = Term(index, FuzzySet(shape, values))
    else:
        return None
    return degree if shape == op else _NegativeLog(degree)


def _distance(x: list[Any], centre: Floats, gains: Floats) -> Any:
    terms = [
        _membership("gaussmf_distance", each, np.array([np.sqrt(0.5) / gain, position]))
        for each, position, gain in zip(x, centre, gains, strict=True)
        if gain
    ]
    return reduce(partial(_combine, "add"), terms, _NegativeLog(1.0))


def _blend(weights: list[Any], x: list[Any], coefficients: Floats, width: int) -> _Blend | None:
    if not _all(x, np.ndarray):
        return None
    consequents = coefficients @ np.array([*x, np.eye(width)[-1]])
    if _all(weights, _Share):
        among = weights[0].among
        whole = weights == [_Share(among, index) for index in range(len(among))]
        return _Blend(among, consequents, averaged=True) if whole else None
    strengths: Any = tuple(map(_degree, weights))
    return None if None in strengths else _Blend(strengths, consequents, averaged=False)


def _as_rule(degree: _Degree) -> Rule | None:
    """Flatten a degree into terms, on distinct inputs, that one operator joins. Give None where that cannot be done."""
    if not isinstance(degree, _Join):
        return Rule((degree,), ()) if isinstance(degree, Term) else Rule((), (), weight=degree)
    left, right = _as_rule(degree.left), _as_rule(degree.right)
    if left is None or right is None or degree.operator == "add":
        return None
    if degree.operator == "prod" and not (left.terms and right.terms):
        return (left if left.terms else right)._replace(weight=left.weight * right.weight)
    terms = left.terms + right.terms
    for side in left, right:
        mixed = len(side.terms) > 1 and side.operator != degree.operator
        if mixed or not side.terms or (side.weight != 1 and degree.operator != "prod"):
            return None
    operator: Any = degree.operator
    distinct = len({term.input for term in terms}) == len(terms)
    return Rule(terms, (), operator, left.weight * right.weight) if distinct else None
