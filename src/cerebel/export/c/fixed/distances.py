"""Distance layers in integers. Results are in bits, that is times log2(e), ready to be raised as powers of two."""

import numpy as np

from cerebel.export.c.fixed.linear import wide_shifts, widened
from cerebel.export.c.fixed.slots import Slots, fraction_bits
from cerebel.export.c.fixed.values import NARROW, WIDE, Cell, Form, whole_log2
from cerebel.network import Layer
from cerebel.support.arrays import Floats

LN2 = float(np.log(2))
_SQUARE_ROOT = 46_000  # its square fits 31 bits
_FARTHEST_Q14 = 31 << 14
_MOST_NARROW_AXES = 32


def distance(slots: Slots, layer: Layer) -> list[Form]:
    """Write a distance layer by the cheapest method that can hold it."""
    forms = slots.stored(layer.inputs)
    centres, gains = np.broadcast_arrays(layer["centres"], layer["gains"])
    centres = centres - [form.constant for form in forms]
    moving = np.array([np.ptp(form.bounds) for form in forms]) * np.abs(gains).max(axis=0) > 1e-9
    fixed_part = ((gains * centres)[:, ~moving] ** 2).sum(axis=1)
    if not moving.any():
        return [Form({}, part) for part in fixed_part]
    cells, steps = zip(*(forms[i].only_term for i in np.flatnonzero(moving)), strict=True)
    axes = _Axes(slots, list(cells), centres[:, moving] / steps, np.abs(gains[:, moving] * steps) / np.sqrt(LN2))
    narrow = slots.narrow and axes.sizes.max() <= NARROW
    results = (narrow and (axes.spherical() or axes.narrow())) or axes.wide()
    return [form.times(1.0, part) for form, part in zip(results, fixed_part, strict=True)]


class _Axes:
    """sum_i (gains_ji (cell_i - centres_ji))^2 for each j."""

    def __init__(self, slots: Slots, cells: list[Cell], centres: Floats, gains: Floats) -> None:
        self.slots, self.cells, self.centres, self.gains = slots, cells, centres, gains
        self.sizes = np.array([cell.size for cell in cells])
        self.farthest = self.sizes + np.abs(centres) + 1

    def spherical(self) -> list[Form] | None:
        """Where all centres weigh the axes alike, weigh the inputs once, and each centre's sum of squares once."""
        scales = self.gains.max(axis=1)
        shape = self.gains[scales.argmax()] / scales.max()
        if not np.allclose(self.gains, np.outer(scales, shape), rtol=1e-9, atol=0):
            return None
        shape = shape * _SQUARE_ROOT / (shape * self.farthest).max()
        spare = (len(shape) - 1).bit_length()
        factors = (scales / shape.max()) ** 2 * 2.0 ** (spare + 32)
        shifts = np.where(factors > 0, whole_log2(65_535 / (factors + 1e-100)).clip(max=30), 0)
        if shifts.min() < 0:
            return None
        x = self.slots.texts([Form({c: s}) for c, s in zip(self.cells, shape, strict=True)], _SQUARE_ROOT + 9)
        texts = self.slots.code.fold(
            "int32_t gap, sum = 0;",
            f"gap = (int32_t){{x}} - {{centre}};\nsum += (gap * gap) >> {spare};",
            "$clamp($scaled(sum, {factor}) >> {shift}, " + f"{WIDE})"
            if shifts.min() == 0
            else "$scaled(sum, {factor}) >> {shift}",
            x=x,
            centre=np.rint(self.centres * shape),
            factor=np.rint(factors * 2.0**shifts),
            shift=shifts,
        )
        return self.slots.results(texts, 0, WIDE, LN2 / 2**16)

    def narrow(self) -> list[Form] | None:
        """Weigh each gap in Q14, and square it into Q16."""
        reach = (self.gains * self.farthest).max(axis=1) * 2**14
        room = np.minimum(65_535 / (2**14 * self.gains.max(axis=1) + 1e-100), 2.1e9 / (reach + 1e-100))
        shifts = whole_log2(room).clip(max=30)
        if shifts.min() < 0 or self.farthest.max() > 2**22 or len(self.cells) > _MOST_NARROW_AXES:
            return None
        gap = "(((int32_t){x} - {centre}) * {gain}) >> {shift}"
        gap = f"$clamp({gap}, {_FARTHEST_Q14})" if reach.max() > _FARTHEST_Q14 else gap
        largest = (np.minimum(self.gains * self.farthest, 31) ** 2).sum(axis=1).max() * 2**16
        texts = self.slots.code.fold(
            "int32_t sum = 0;",
            f"sum += $square16({gap});",
            "sum" if largest < WIDE / 2 else f"$clamp(sum, {WIDE})",
            x=[cell.text for cell in self.cells],
            centre=np.rint(self.centres),
            gain=np.rint(self.gains * 2.0 ** (14 + shifts[:, None])),
            shift=shifts,
        )
        return self.slots.results(texts, 0, WIDE, LN2 / 2**16)

    def wide(self) -> list[Form]:
        """Keep 30 bits of each gap and of the sum, over as much of the range as matters."""
        slots, first = self.slots, len(self.slots.forms)
        possible = ((self.gains * self.farthest) ** 2).sum(axis=1).max()
        bits = fraction_bits(min(possible, max(slots.ranges.of(first + j)[1] for j in range(len(self.gains))) / LN2))
        gap_bits = 15 + bits // 2
        x, widening = widened(self.cells, WIDE // 2)
        gains, centres = self.gains / widening * 2.0**gap_bits, (self.centres * widening).clip(-(2.0**50), 2.0**50)
        factors, shifts = wide_shifts(gains.max(axis=1), (gains * self.farthest * widening).max(axis=1))
        texts = slots.code.fold(
            "int64_t sum = 0;",
            f"sum += $square32($reduce(((int64_t){{x}} - {{centre}}) * {{gain}}, {{shift}}, {WIDE}));",
            f"$reduce(sum, {2 * gap_bits - 10 - bits}, {WIDE})",
            x=x,
            centre=np.rint(centres),
            gain=np.rint(gains * factors[:, None]),
            shift=shifts,
        )
        return slots.results(texts, 0, WIDE, LN2 / 2**bits)
