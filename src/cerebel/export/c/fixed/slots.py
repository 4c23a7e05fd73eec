"""What each slot of a network holds while its integer code is written, and the ways to read it."""

from collections.abc import Sequence

import numpy as np

from cerebel.export.c.code import Code
from cerebel.export.c.fixed.linear import store
from cerebel.export.c.fixed.ranges import Ranges
from cerebel.export.c.fixed.values import NARROW, WIDE, Cell, Form, held, whole_log2
from cerebel.support.arrays import Floats, Ints


class Slots:
    """The ``forms`` of the slots written so far. With ``narrow``, values are stored in 16 bits where they can be."""

    def __init__(self, code: Code, ranges: Ranges, given: list[Form], narrow: bool) -> None:
        self.code, self.ranges, self.forms, self.narrow = code, ranges, list(given), narrow
        self.limit = NARROW - 1 if narrow else WIDE

    def __getitem__(self, slots: Ints) -> list[Form]:
        return [self.forms[slot] for slot in slots]

    def range(self, slot: int) -> Floats:
        """The range that an integer must cover to hold a slot that has been written."""
        return self.ranges.of(slot, self.forms[slot].bounds)

    def store(self, forms: Sequence[Form], limit: float = WIDE) -> list[Cell]:
        """Round forms to saturated integers."""
        return store(self.code, forms, limit, self.narrow)

    def texts(self, forms: Sequence[Form], limit: float = WIDE) -> list[str]:
        """As ``store``, giving only the C expressions."""
        return [cell.text for cell in self.store(forms, limit)]

    def grid(self, span: Floats) -> tuple[float, float]:
        """The step and the offset that spread an integer over a range."""
        return (span[1] - span[0]) / 2 / self.limit or 1e-100, span.mean()

    def within(self, forms: Sequence[Form], spans: Sequence[Floats]) -> list[Form]:
        """Store each form, saturating it at the ends of its range."""
        grids = [self.grid(span) for span in spans]
        cells = self.store([form.in_steps(*grid) for form, grid in zip(forms, grids, strict=True)], self.limit)
        return [Form({cell: step}, offset) for cell, (step, offset) in zip(cells, grids, strict=True)]

    def stored(self, slots: Ints) -> list[Form]:
        """Read slots as forms of at most one cell, storing those that are still sums."""
        if sums := [slot for slot in dict.fromkeys(slots) if len(self.forms[slot].terms) > 1]:
            for slot, form in zip(sums, self.within(self[np.array(sums)], list(map(self.range, sums))), strict=True):
                self.forms[slot] = form
        return self[slots]

    def multiples(self, slots: Ints, limit: float = WIDE) -> tuple[list[Cell], Floats]:
        """Read slots as integers that are zero where the value is, giving also what each integer's step stands for."""
        distinct = list(dict.fromkeys(slots))
        units = [self._fine_unit(slot) or np.abs(self.range(slot)).max() / limit or 1.0 for slot in distinct]
        cells = self.store([self.forms[s].in_steps(u) for s, u in zip(distinct, units, strict=True)], WIDE + 1)
        order = [distinct.index(slot) for slot in slots]
        return [cells[i] for i in order], np.array(units)[order]

    def _fine_unit(self, slot: int) -> float | None:
        form = self.forms[slot]
        return form.unit if form.unit and form.only_term[0].size >= NARROW - 1 else None

    def comparable(self, slots: Ints) -> list[str]:
        """Read slots as multiples of one step."""
        units = {form.unit for form in self[slots]}
        step = (units.pop() if len(units) == 1 else None) or max(form.size for form in self[slots]) / 2**29 or 1.0
        return self.texts([form.in_steps(step) for form in self[slots]], WIDE + 1)

    def results(self, texts: Sequence[str], low: float, high: float, steps: Floats | float) -> list[Form]:
        """The forms of the next slots, held as multiples of ``steps`` in new cells with these bounds."""
        samples = self.ranges.samples[len(self.forms) :]
        return [held(t, low, high, s, u) for t, s, u in zip(texts, samples, np.resize(steps, len(texts)), strict=False)]

    def shifts(self, units: Floats, limit: float) -> Floats:
        """The right shifts that bring the next slots within ``limit``, from 64-bit multiples of ``units``."""
        reach = np.array([np.abs(self.ranges.of(len(self.forms) + j)).max() for j in range(len(units))])
        return (whole_log2(reach / limit / np.abs(units)) + 1).clip(0, 62)


def fraction_bits(reach: float) -> int:
    """How many bits a wide integer can keep after its binary point, if it must cover ``reach``."""
    return int(np.clip(whole_log2((WIDE + 2) / max(reach, 1.0)), 2, 28))
