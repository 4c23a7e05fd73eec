"""Any network as equations that a person can read.

The network is run on sums of named quantities in place of numbers. Linear layers, scaling included, fold into those
sums, so that coefficients are in users' units. Every other result gets a name and a line of its own.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from cerebel.network.channel import Channel
from cerebel.network.forms import ONE, Form, Variable, as_lags, total, variables, write
from cerebel.network.layers import Layer
from cerebel.network.network import Network
from cerebel.network.rule_finder import find_rules
from cerebel.network.rules import RuleBase
from cerebel.support.arrays import Floats

_WRAPPER = textwrap.TextWrapper(110, subsequent_indent=" " * 8, break_long_words=False, break_on_hyphens=False)
_INFIX = {"multiply": "*", "divide": "/", "power": "^"}
_CALLED = {"minimum": "min", "maximum": "max"}
_GLOSSARY = {
    "softmin(": "softmin(d1, ..., dn) gives each rule's share: wi = exp(-di) / (exp(-d1) + ... + exp(-dn)).",
    "normalise(": "normalise(h1, ..., hn) divides each by their sum, and gives 0 where that is 0.",
    "mf(": "Membership functions have MATLAB's names and order of parameters, as in gaussmf(width, centre).",
}


def equations(
    network: Network,
    inputs: Sequence[Channel],
    outputs: Sequence[Channel],
    classes: Sequence[object] = (),
    digits: int = 6,
) -> str:
    """Write a network in its channels' names and units: as rules if it is a static Sugeno system, else as equations.

    ``k`` counts rows. A state that only remembers inputs or outputs appears as their lags. Each member of an ensemble
    has a block of its own. Numbers in equations keep ``digits`` significant digits.
    """
    if rules := find_rules(network, inputs, outputs):
        return _rules_text(rules)
    opaque = _Reading(network, inputs, outputs, {}, digits)
    reading = _Reading(network, inputs, outputs, as_lags(opaque.following, opaque.inputs, opaque.signals), digits)
    members = [[signal for signal in member if signal] for member in zip_longest(*reading.medians)]
    blocks = [f"# Member {n} of {len(members)}\n{reading.lines(member)}" for n, member in enumerate(members, 1)]
    blocks.append("# The ensemble\n" * bool(members) + reading.lines(reading.outputs))
    text = "\n\n".join(blocks)
    remarks = [remark for word, remark in _GLOSSARY.items() if word in text]
    if classes:
        remarks.append(f"argmax picks the class with the largest score, in the order: {', '.join(map(str, classes))}.")
    return text + "".join(f"\n# {remark}" for remark in remarks)


def _rules_text(rules: RuleBase) -> str:
    joined = "average" if rules.averaged else "sum"
    return (
        f"# Each output is the {joined} of the rules' conclusions, weighted by how well each IF holds.\n"
        f"# {_GLOSSARY['mf(']}\n" + _wrapped(str(rules).replace(" THEN ", "\n   THEN "))
    )


def _wrapped(text: str) -> str:
    """Break long lines, but not after a sign or within short brackets."""
    glued = re.sub(r"(?<= )[-+] |\([^()\n]{,50}\)", lambda part: part[0].replace(" ", "\0"), text)
    return "\n".join(map(_WRAPPER.fill, glued.splitlines())).replace("\0", " ")


class _Line(NamedTuple):
    results: list[Variable]
    text: str
    reads: list[Form]

    def __str__(self) -> str:
        return _wrapped(f"{', '.join(map(str, self.results))} = {self.text}")


class _Reading:
    """One pass through a network, with some states given as ``lags``."""

    def __init__(
        self,
        network: Network,
        inputs: Sequence[Channel],
        outputs: Sequence[Channel],
        lags: Mapping[Variable, Form],
        digits: int,
    ) -> None:
        self.digits, self.now = digits, 0 if network.n_states else None
        self.inputs, self.outputs = ([Variable(_quoted(c.name), self.now) for c in side] for side in (inputs, outputs))
        self.signals: dict[Variable, Form] = {}
        self.medians: list[list[Variable]] = []
        self._counts: Counter[str] = Counter()
        self._lines: list[_Line] = []
        self._line_of: dict[str, int] = {}
        self._written: set[int] = set()
        self._ranked: dict[int, set[int]] = {}

        states = [self._new("x", 0) for _ in range(network.n_states)]
        self._slots = [lags.get(variable, {variable: 1.0}) for variable in self.inputs + states]
        halved = [layer.inputs[0] for layer in network.layers if (layer.name, layer.kind) == ("median", "scale")]
        for layer in network.layers:
            ranks = layer.name == "median" or len(self._slots) in halved
            self._slots += self._rank(layer) if ranks else self._apply(layer, list(map(self._read, layer.inputs)))
        for output, slot in zip(self.outputs, network.outputs, strict=True):
            self._signal(output, self._read(slot))
        self.following = {state: self._read(slot) for state, slot in zip(states, network.next_state, strict=True)}
        for state, form in self.following.items():
            self._add_line([state._replace(lag=-1)], self._text(form), [form])

    def lines(self, wanted: Iterable[Variable]) -> str:
        """Write, in order, the lines that ``wanted`` need and that have not been written yet."""
        needed, waiting = set(), list(wanted)
        while waiting:
            number = self._line_of.get(waiting.pop().name)
            if number is not None and number not in self._written:
                self._written.add(number)
                needed.add(number)
                waiting += [variable for form in self._lines[number].reads for variable in form]
        return "\n".join(str(self._lines[number]) for number in sorted(needed))

    def _apply(self, layer: Layer, x: list[Form]) -> list[Form]:
        """Give the forms of a layer's results from those of its inputs."""
        rows = zip(x, *layer.arrays.values(), strict=True)
        match layer.kind:
            case "constant":
                return [total([], [], value) for value in layer["values"]]
            case "affine":
                return [total(row, x, bias) for row, bias in zip(layer["weights"], layer["bias"], strict=True)]
            case "scale":
                return [total([gain], [form], offset) for form, gain, offset in rows]
            case "clip":
                return x if layer.name == "guard" else [self._clip(*row) for row in rows]
            case "function" if layer.op == "decay":
                return [self._call("h", "exp", [total([-1], [form])]) for form in x]
            case "function":
                return [self._call("h", layer.op, [form]) for form in x]
            case "combine":
                return [self._combine(layer.op, a, b) for a, b in zip(x, x[layer.width :], strict=False)]
            case "membership":
                return [self._membership(layer.op, *row) for row in rows]
            case "distance":
                x = [self._define("z", self._text(form), [form]) if len(variables(form)) > 1 else form for form in x]
                gains = np.broadcast_to(layer["gains"], layer["centres"].shape)
                return [self._distance(x, *row) for row in zip(layer["centres"], gains, strict=True)]
            case "blend":
                return [self._blend(x, table) for table in layer["coefficients"].swapaxes(0, 1)]
        scores = [self._define("score", self._text(form), [form]) if len(form) > 1 else form for form in x]
        results = [self._new("choice" if layer.kind == "argmax" else "w") for _ in range(layer.width)]
        self._add_line(results, f"{layer.kind}({', '.join(map(self._text, scores))})", scores)
        return [{result: 1.0} for result in results]

    def _rank(self, layer: Layer) -> list[Form]:
        """Pass over a step of ``Graph.median``, noting which terms it ranks."""
        for i, operands in enumerate(layer.inputs.reshape(-1, layer.width).T):
            terms = set().union(*(self._ranked.get(slot, {slot}) for slot in operands))
            self._ranked[len(self._slots) + i] = terms
        return [{}] * layer.width

    def _read(self, slot: int) -> Form:
        if slot in self._ranked:
            terms = sorted(self._ranked.pop(slot))
            self.medians.append([self._signal(self._new("m", self.now), self._slots[term]) for term in terms])
            self._slots[slot] = self._call("h", "median", [{member: 1.0} for member in self.medians[-1]])
        return self._slots[slot]

    def _clip(self, form: Form, low: float, high: float) -> Form:
        offset, gain = form.get(ONE, 0.0), next((form[variable] for variable in variables(form)), 1.0)
        inner, *limits = total([1 / gain], [form], -offset / gain), *sorted((np.array([low, high]) - offset) / gain)
        return total([gain], [self._call("c", "clip", [inner, *({ONE: limit} for limit in limits)])], offset)

    def _combine(self, op: str, a: Form, b: Form) -> Form:
        if op in ("add", "subtract"):
            return total([1, 1 if op == "add" else -1], [a, b])
        if op in _INFIX:
            return self._define("h", f"{self._factor(a)}{_INFIX[op]}{self._factor(b)}", [a, b])
        return self._call("h", _CALLED.get(op, op), [a, b])

    def _membership(self, op: str, form: Form, parameters: Floats) -> Form:
        shape, listed = op.removesuffix("_distance"), ", ".join(f"{value:.{self.digits}g}" for value in parameters)
        degree = f"{shape}({self._text(form)}, [{listed}])"
        return self._define("h", degree, [form]) if shape == op else self._define("d", f"-log({degree})", [form])

    def _distance(self, x: list[Form], centre: Floats, gains: Floats) -> Form:
        offsets = [total([gain], [form], -gain * at) for form, at, gain in zip(x, centre, gains, strict=True)]
        return self._define("d", " + ".join(self._square(offset) for offset in offsets if offset) or "0", offsets)

    def _square(self, form: Form) -> str:
        gain = next((form[variable] for variable in variables(form)), 1.0)
        return f"{gain**2:.{self.digits}g}*{self._factor(total([1 / gain], [form]))}^2"

    def _blend(self, x: list[Form], table: Floats) -> Form:
        weights, regressors = x[: len(table)], x[len(table) :]
        local = [total(row[:-1], regressors, row[-1]) for row in table]
        rules = [f"{self._factor(weight)}*({self._text(form)})" for weight, form in zip(weights, local, strict=True)]
        return self._define("rules", "\n    + ".join(rules), weights + local)

    def _call(self, prefix: str, function: str, arguments: list[Form]) -> Form:
        return self._define(prefix, f"{function}({', '.join(map(self._text, arguments))})", arguments)

    def _define(self, prefix: str, text: str, reads: list[Form]) -> Form:
        variable = self._new(prefix)
        self._add_line([variable], text, reads)
        return {variable: 1.0}

    def _signal(self, variable: Variable, form: Form) -> Variable:
        """Name a form whose past values later lines may read."""
        self.signals[variable] = form
        text, reads = self._text(form), [form]
        if text in self._line_of and len((alias := self._lines[self._line_of[text]]).results) == 1:
            text, reads = alias.text, alias.reads
        self._add_line([variable], text, reads)
        return variable

    def _add_line(self, results: list[Variable], text: str, reads: list[Form]) -> None:
        self._line_of |= {result.name: len(self._lines) for result in results}
        self._lines.append(_Line(results, text, reads))

    def _new(self, prefix: str, lag: int | None = None) -> Variable:
        while any(re.fullmatch(rf"{prefix}\d+", taken.name) for taken in self.inputs + self.outputs):
            prefix += "_"
        self._counts[prefix] += 1
        return Variable(f"{prefix}{self._counts[prefix]}", lag)

    def _text(self, form: Form) -> str:
        return write(form, self.digits)

    def _factor(self, form: Form) -> str:
        text = self._text(form)
        return text if text in map(str, form) else f"({text})"


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f'"{name}"'
