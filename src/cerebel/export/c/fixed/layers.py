"""Each kind of layer in integer arithmetic. Every function writes its C and gives the forms of its results."""

from collections.abc import Callable

import numpy as np

from cerebel.export.c.fixed.distances import LN2, distance
from cerebel.export.c.fixed.slots import Slots, fraction_bits
from cerebel.export.c.fixed.values import NARROW, WIDE, Form, held, weighted_sum
from cerebel.network import Layer

_ONE = WIDE + 1  # in Q30


def _constant(slots: Slots, layer: Layer) -> list[Form]:
    return [Form({}, value) for value in layer["values"].tolist()]


def _scale(slots: Slots, layer: Layer) -> list[Form]:
    return [x.times(*pair) for x, *pair in zip(slots[layer.inputs], layer["gain"], layer["offset"], strict=True)]


def _affine(slots: Slots, layer: Layer) -> list[Form]:
    # A sum that several rows read is cheaper stored than multiplied out.
    slots.stored(layer.inputs[np.count_nonzero(layer["weights"], axis=0) > 1])
    return [weighted_sum(slots[layer.inputs], *row) for row in zip(layer["weights"], layer["bias"], strict=True)]


def _add(slots: Slots, layer: Layer) -> list[Form]:
    pairs = layer.inputs.reshape(2, -1).T
    return [weighted_sum(slots[pair], [1, 1 if layer.op == "add" else -1]) for pair in pairs]


def _clip(slots: Slots, layer: Layer) -> list[Form]:
    forms, limits = slots[layer.inputs], list(zip(layer["low"], layer["high"], strict=True))
    biting = [i for i, (low, high) in enumerate(limits) if forms[i].bounds[0] < low or forms[i].bounds[1] > high]
    spans = [slots.range(layer.inputs[i]).clip(*limits[i]) for i in biting]
    clipped = dict(zip(biting, slots.within([forms[i] for i in biting], spans), strict=True)) if biting else {}
    return [clipped.get(i, form) for i, form in enumerate(forms)]


def _extreme(slots: Slots, layer: Layer) -> list[Form]:
    """Saturating both sides to the range of the result changes neither a minimum nor a maximum."""
    first, pick = len(slots.forms), np.min if layer.op == "minimum" else np.max
    pairs = [slots[pair] for pair in layer.inputs.reshape(2, -1).T]
    bounds = [pick([form.bounds for form in pair], axis=0) for pair in pairs]
    grids = [slots.grid(slots.ranges.of(first + j, tuple(ends))) for j, ends in enumerate(bounds)]
    x, y = (
        slots.texts([pair[side].in_steps(*grid) for pair, grid in zip(pairs, grids, strict=True)], slots.limit)
        for side in (0, 1)
    )
    texts = slots.code.each("{x} " + "<>"[layer.op == "maximum"] + " {y} ? {x} : {y}", x=x, y=y)
    samples = slots.ranges.samples[first:]
    return [held(t, -slots.limit, slots.limit, s, *grid) for t, s, grid in zip(texts, samples, grids, strict=False)]


def _product(slots: Slots, layer: Layer) -> list[Form]:
    cells, units = slots.multiples(layer.inputs)
    n, texts = layer.width, [cell.text for cell in cells]
    multiply = layer.op == "multiply"
    exact, units = (
        ("(int64_t){x} * {y}", units[:n] * units[n:])
        if multiply
        else ("$quotient({x}, {y})", units[:n] / units[n:] / 2**32)
    )
    ends = np.array([(cell.low, cell.high) for cell in cells])
    # Where the operands' own bounds are tighter than the trials' range with room, they set the shift.
    possible = np.abs(ends[:n]).max(axis=1) * np.abs(ends[n:]).max(axis=1) if multiply else np.full(n, 2.0**62)
    shifts = np.minimum(slots.shifts(units, WIDE), np.ceil(np.log2(possible / _ONE + 1e-9)).clip(0))
    results = slots.code.each(f"$reduce({exact}, {{shift}}, {WIDE})", x=texts[:n], y=texts[n:], shift=shifts)
    positive = ends[:, 0].min() >= 0 or texts[:n] == texts[n:]
    return slots.results(results, 0 if positive else -WIDE, WIDE, units * 2.0**shifts)


def _tanh(slots: Slots, layer: Layer) -> list[Form]:
    bits, limit, function, one = (16, 2**31 - 1, "$tanh16", NARROW) if slots.narrow else (26, WIDE, "$tanh32", _ONE)
    x = slots.texts([form.in_steps(2.0**-bits) for form in slots[layer.inputs]], limit)
    return slots.results(slots.code.each(function + "({x})", x=x), -one, one, 1 / one)


def _exponents(slots: Slots, forms: list[Form], reach: float) -> tuple[list[str], str, int]:
    """Store forms in bits, giving their texts, the call that takes 2^-x of such a number, and what it gives for 1."""
    bits, units = 16 if slots.narrow else fraction_bits(reach / LN2), {form.unit for form in forms if form.terms}
    own = np.log2(LN2 / unit) if len(units) == 1 and (unit := units.pop()) else np.nan
    if not slots.narrow and 2 <= own <= 28 and abs(own - round(own)) < 1e-12:  # as a distance layer leaves them
        bits = round(own)
    texts = slots.texts([form.in_steps(LN2 / 2**bits) for form in forms])
    return (texts, "$decay16({})", NARROW) if slots.narrow else (texts, f"$decay32({{}}, {bits})", _ONE)


def _decay(slots: Slots, layer: Layer) -> list[Form]:
    """exp(-x) = top * exp(-(x + log(top))), where top is the largest result."""
    forms, first = [form.times(-1 if layer.op == "exp" else 1) for form in slots[layer.inputs]], len(slots.forms)
    tops = np.array([slots.ranges.of(first + j)[1] for j in range(layer.width)]).clip(1e-100)
    tops = np.where([form.bounds[0] >= -1e-6 for form in forms], 1.0, tops)
    shifted = [form.times(1.0, np.log(top)) for form, top in zip(forms, tops, strict=True)]
    x, call, one = _exponents(slots, shifted, 32 * LN2)
    positive = all(form.unit and form.only_term[0].low >= 0 for form in shifted)
    texts = slots.code.each(call.format("{x}" if positive else "{x} < 0 ? 0 : {x}"), x=x)
    return slots.results(texts, 0, one, tops / one)


def _softmin(slots: Slots, layer: Layer) -> list[Form]:
    code, n = slots.code, layer.width
    x, call, one = _exponents(slots, slots[layer.inputs], max(np.abs(slots.range(s)).max() for s in layer.inputs))
    # Taking out the least exponent keeps the precision however far the input is from every centre.
    least = code.fold("int32_t least = {x};", "if ({x} < least) least = {x};", "least", x=x)
    powers = code.each(call.format("{x} - {least}"), x=x, least=least * n)
    if slots.narrow:
        share = code.fold("uint32_t sum = 0;", "sum += (uint32_t){x};", "$reciprocal(sum)", x=powers)
        texts = code.each("(int32_t)(((uint32_t){x} * (uint32_t){share} + 32768) >> 16)", x=powers, share=share * n)
    else:
        share = code.fold("int64_t sum = 0;", "sum += {x};", "(int32_t)(((int64_t)1 << 60) / sum)", x=powers)
        texts = code.each("(int32_t)(((int64_t){x} * {share}) >> 30)", x=powers, share=share * n)
    return slots.results(texts, 0, one, 1 / one)


def _normalise(slots: Slots, layer: Layer) -> list[Form]:
    x, n = slots.comparable(layer.inputs), layer.width
    total = slots.code.fold("int64_t sum = 0;", "sum += {x};", "sum", "int64_t", x=x)
    positive = all(form.bounds[0] >= 0 for form in slots[layer.inputs])
    shift = 2 if positive else int(slots.shifts(np.full(n, 2.0**-32), WIDE).max())
    texts = slots.code.each(
        f"{{total}} ? $reduce($quotient({{x}}, {{total}}), {shift}, {WIDE}) : 0", x=x, total=total * n
    )
    return slots.results(texts, -WIDE, WIDE, 2.0 ** (shift - 32))


def _blend(slots: Slots, layer: Layer) -> list[Form]:
    rules, texts, steps = len(layer["coefficients"]), [], []
    shares, units = slots.multiples(layer.inputs[:rules])
    x, share_texts = slots.stored(layer.inputs[rules:]), [cell.text for cell in shares]
    narrow = slots.narrow and max(cell.size for cell in shares) <= NARROW
    for j, table in enumerate(layer["coefficients"].transpose(1, 0, 2) * units[:, None]):
        local = [weighted_sum(x, row[:-1], row[-1]) for row in table]
        if narrow:  # No local model can saturate, nor can their sum.
            limit = WIDE // rules
            step = 1.1 * max(form.size for form in local) / limit or 1.0
            term, finish, unit = "sum += $weighted({local}, {share});", "sum", step * NARROW
        else:
            reach = max(min(form.size, np.abs(slots.ranges.with_room(form.samples)).max()) for form in local)
            limit, step = WIDE, reach / WIDE or 1.0
            shift = int(slots.shifts(np.full(j + 1, step * 2**8), WIDE)[j])
            term, finish = "sum += ((int64_t){local} * {share}) >> 8;", f"$reduce(sum, {shift}, {WIDE})"
            unit = step * 2.0 ** (8 + shift)
        values = slots.texts([form.in_steps(step) for form in local], limit)
        texts += slots.code.fold(f"int{32 if narrow else 64}_t sum = 0;", term, finish, local=values, share=share_texts)
        steps.append(unit)
    return slots.results(texts, -WIDE, WIDE, np.array(steps))


def _log(slots: Slots, layer: Layer) -> list[Form]:
    cells, units = slots.multiples(layer.inputs)
    texts = slots.code.each("$log32({x})", x=[cell.text for cell in cells])
    samples = slots.ranges.samples[len(slots.forms) :]
    return [held(t, -(2**24), 2**29, s, LN2 / 2**24, np.log(u)) for t, s, u in zip(texts, samples, units, strict=False)]


def _abs(slots: Slots, layer: Layer) -> list[Form]:
    cells, units = slots.multiples(layer.inputs)
    texts = slots.code.each("{x} < 0 ? -({x}) : {x}", x=[cell.text for cell in cells])
    samples = slots.ranges.samples[len(slots.forms) :]
    return [held(t, 0, c.size, s, u) for t, c, s, u in zip(texts, cells, samples, units, strict=False)]


def _sign(slots: Slots, layer: Layer) -> list[Form]:
    # A coarser step, so that the rounding of weights cannot give a sign to zero.
    cells, _ = slots.multiples(layer.inputs, 2**24)
    return slots.results(slots.code.each("({x} > 0) - ({x} < 0)", x=[cell.text for cell in cells]), -1, 1, 1.0)


def _round(slots: Slots, layer: Layer) -> list[Form]:
    return [Form({cell: 1.0}) for cell in slots.store(slots[layer.inputs])]


def _sin(slots: Slots, layer: Layer) -> list[Form]:
    bits = fraction_bits(max(form.size for form in slots[layer.inputs]) / (2 * np.pi))
    x = slots.texts([form.in_steps(2 * np.pi / 2**bits) for form in slots[layer.inputs]])
    return slots.results(slots.code.each(f"$sin32({{x}}, {bits})", x=x), -_ONE, _ONE, 1 / _ONE)


def _atan2(slots: Slots, layer: Layer) -> list[Form]:
    y, x = zip(*(slots.comparable(pair) for pair in layer.inputs.reshape(2, -1).T), strict=True)
    return slots.results(slots.code.each("$atan32({y}, {x})", y=list(y), x=list(x)), -(2**29), 2**29, 2 * np.pi / _ONE)


def _argmax(slots: Slots, layer: Layer) -> list[Form]:
    texts = slots.code.argmax(slots.comparable(layer.inputs), "{x} > most", "best")
    return slots.results(texts, 0, len(layer.inputs) - 1, 1.0)


# By operation, or by kind where a kind has only one.
WRITERS: dict[str, Callable[[Slots, Layer], list[Form]]] = {
    "constant": _constant,
    "scale": _scale,
    "affine": _affine,
    "add": _add,
    "subtract": _add,
    "clip": _clip,
    "minimum": _extreme,
    "maximum": _extreme,
    "multiply": _product,
    "divide": _product,
    "tanh": _tanh,
    "decay": _decay,
    "exp": _decay,
    "distance": distance,
    "softmin": _softmin,
    "normalise": _normalise,
    "blend": _blend,
    "log": _log,
    "abs": _abs,
    "sign": _sign,
    "round": _round,
    "sin": _sin,
    "atan2": _atan2,
    "argmax": _argmax,
}
