"""Layers as C in single precision: plain floats, or pairs of floats where those are too coarse."""

from typing import Any

import numpy as np

from cerebel.export.c.code import FLOAT_MAX, PAIR, Code, Value, rows_by_support, template
from cerebel.export.c.files import render
from cerebel.export.c.subject import Subject
from cerebel.network import Layer, Network
from cerebel.network.trace import without_memberships
from cerebel.support.arrays import Floats

# Each operation on floats, and on pairs.
_OPERATIONS = {
    "add": ("{x} + {y}", "$add({x}, {y})"),
    "subtract": ("{x} - {y}", "$subtract({x}, {y})"),
    "multiply": ("{x} * {y}", "$multiply({x}, {y})"),
    "divide": ("{x} / {y}", "$divide({x}, {y})"),
    "minimum": ("fminf({x}, {y})", "$minimum({x}, {y})"),
    "maximum": ("fmaxf({x}, {y})", "$maximum({x}, {y})"),
    "tanh": ("tanhf({x})", "$tanh({x})"),
    "exp": ("expf({x})", "$exp({x})"),
    "decay": ("expf(-({x}))", "$exp($negate({x}))"),
    "abs": ("fabsf({x})", "$maximum({x}, $negate({x}))"),
    "above": ("{x} > {y}", "$above({x}, {y})"),
    "gap": ("{gain} * ({x} - {centre})", "$multiply({gain}, $subtract({x}, {centre}))"),
    "share": ("$share({x}, {y})", "$divide({x}, {y})"),
    "read": ("{x}", "$join({x}, 0.0f)"),
    "write": ("$bounded({x})", "{x}.hi"),
    "read state": ("s->x[{x}]", "$join(s->x[{x}], s->rest[{x}])"),
    "write state": ("s->x[i] = $bounded({x});", "s->x[i] = {x}.hi;\ns->rest[i] = {x}.lo;"),
}
# Pairs take these at the precision of a float.
_OPERATIONS |= {
    op: (call, "$tidy(" + call.format(x="{x}.hi", y="{y}.hi") + ", 0.0f)")
    for op, call in {
        **{op: op + "f({x})" for op in ("log", "sqrt", "sin", "cos")},
        "sign": "$sign({x})",
        "round": "rintf({x})",
        "atan2": "atan2f({x}, {y})",
        "power": "powf({x}, {y})",
    }.items()
}


def float_files(subject: Subject, name: str, paired: bool) -> dict[str, str]:
    """Write the header and the source."""
    writer = _Writer(paired)
    network = without_memberships(subject.network)
    op, code, n = writer.op, writer.code, network.n_outputs
    given = [op("read", x=x) for x in subject.arguments] + [op("read state", x=i) for i in range(network.n_states)]
    results = writer.run(network, given)
    stores = {f"{subject.result}[i] = {op('write')};": results[:n]}
    bodies = {"step": code.body(list(subject.groups), stores | {op("write state"): results[n:]})}
    for function, (start, arguments, parameters) in subject.starts.items():
        state = writer.run(without_memberships(start), [op("read", x=x) for x in arguments])
        bodies[function] = code.body(parameters, {op("write state"): state})
    return render(subject, name, code, bodies, paired=paired)


def _rounded(bounds: Floats, towards: float) -> Floats:
    """The nearest floats on one side, so that rounding never widens a limit."""
    nearest = np.clip(bounds, -FLOAT_MAX / 2, FLOAT_MAX / 2).astype(np.float32)
    wrong_side = (nearest - bounds) * towards < 0
    return np.where(wrong_side, np.nextafter(nearest, np.float32(towards * np.inf)), nearest).astype(np.float64)


class _Writer:
    def __init__(self, paired: bool) -> None:
        self.paired = paired
        self.code = Code(PAIR if paired else "float", template("float.c"))

    def op(self, name: str, **fields: Any) -> str:
        """Spell an operation, leaving open the fields that are not given."""
        text = _OPERATIONS[name][self.paired]
        return text.format(**{key: f"{{{key}}}" for key in ("x", "y", "gain", "centre")} | fields)

    def run(self, network: Network, given: list[str]) -> list[Value]:
        """Write one step, giving the outputs and then the next state."""
        slots: list[Value] = list(given)
        for layer in network.layers:
            self.code.label = layer.name or layer.op or layer.kind
            slots += getattr(self, f"_{layer.kind}")(layer, [slots[i] for i in layer.inputs])
        return [slots[i] for i in (*network.outputs, *network.next_state)]

    def _total(self, term: str, **operands: Any) -> list[str]:
        """Sum a term over columns, starting from the operand ``bias``."""
        start = f"{self.code.ctype} sum = {{bias}};"
        return self.code.fold(start, f"sum = {self.op('add', x='sum', y=term)};", "sum", **operands)

    def _linear(self, x: list[Value], weights: Floats, bias: Floats) -> list[Value]:
        results: dict[int, Value] = dict(enumerate(bias.tolist()))
        product = self.op("multiply", x="{weights}", y="{x}")
        for columns, rows in rows_by_support(weights).items():
            read, part = [x[i] for i in columns], weights[np.ix_(rows, columns)]
            if len(columns) == 1:
                results |= zip(rows, self._scaled(read * len(rows), part[:, 0], bias[rows]), strict=True)
            elif columns:
                results |= zip(rows, self._total(product, x=read, weights=part, bias=bias[rows]), strict=True)
        return list(results.values())

    def _scaled(self, x: list[Value], gain: Floats, offset: Floats) -> list[Any]:
        text = "{x}" if (gain == 1).all() else self.op("multiply", x="{gain}", y="{x}")
        text = self.op("add", x=text, y="{offset}") if offset.any() else text
        return x if text == "{x}" else self.code.each(text, x=x, gain=gain, offset=offset)

    def _constant(self, layer: Layer, x: list[Value]) -> list[Value]:
        return layer["values"].tolist()

    def _affine(self, layer: Layer, x: list[Value]) -> list[Value]:
        return self._linear(x, layer["weights"], layer["bias"])

    def _scale(self, layer: Layer, x: list[Value]) -> list[Value]:
        return self._scaled(x, layer["gain"], layer["offset"])

    def _clip(self, layer: Layer, x: list[Value]) -> list[str]:
        text = self.op("minimum", x=self.op("maximum", y="{low}"), y="{high}")
        return self.code.each(text, x=x, low=_rounded(layer["low"], 1), high=_rounded(layer["high"], -1))

    def _function(self, layer: Layer, x: list[Value]) -> list[str]:
        return self.code.each(self.op(layer.op), x=x)

    def _combine(self, layer: Layer, x: list[Value]) -> list[str]:
        if towards := {"minimum": -1, "maximum": 1}.get(layer.op):
            x = [value if isinstance(value, str) else _rounded(np.array(value), towards).item() for value in x]
        return self.code.each(self.op(layer.op), x=x[: layer.width], y=x[layer.width :])

    def _distance(self, layer: Layer, x: list[Value]) -> list[str]:
        centres, gains = np.broadcast_arrays(layer["centres"], layer["gains"])
        start = f"{self.code.ctype} gap, sum = {self.op('read', x='0.0f')};"
        term = f"gap = {self.op('gap')};\nsum = {self.op('add', x='sum', y=self.op('multiply', x='gap', y='gap'))};"
        return self.code.fold(start, term, "sum", x=x, centre=centres, gain=gains)

    def _softmin(self, layer: Layer, x: list[Value]) -> list[str]:
        start = f"{self.code.ctype} least = {{x}};"
        least = self.code.fold(start, f"least = {self.op('minimum', y='least')};", "least", x=x)
        excess = self.op("decay", x=self.op("subtract"))
        return self._normalise(layer, list(self.code.each(excess, x=x, y=least * len(x))))

    def _normalise(self, layer: Layer, x: list[Value]) -> list[str]:
        return self.code.each(self.op("share"), x=x, y=self._total("{x}", x=x, bias=np.zeros(1)) * len(x))

    def _blend(self, layer: Layer, x: list[Value]) -> list[str]:
        rules, results = len(layer["coefficients"]), []
        for local in layer["coefficients"].transpose(1, 0, 2):
            values = self._linear(x[rules:], local[:, :-1], local[:, -1])
            results += self._total(self.op("multiply"), x=x[:rules], y=values, bias=np.zeros(1))
        return results

    def _argmax(self, layer: Layer, x: list[Value]) -> list[str]:
        return self.code.argmax(x, self.op("above", y="most"), self.op("read", x="(float)best"))
