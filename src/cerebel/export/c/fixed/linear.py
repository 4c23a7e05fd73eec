"""Storing linear forms: weights become integers, scaled row by row so that no sum can overflow."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cerebel.export.c.code import Code, rows_by_support
from cerebel.export.c.fixed.values import NARROW, WIDE, Cell, Form, whole_log2
from cerebel.support.arrays import Floats

_TINY = 1e-200
_LEAST_GAIN = 2**13
_RIDGE = 1e-3  # keeps the rounding of weights sound for rows unlike the trials


def store(code: Code, forms: Sequence[Form], limit: float, narrow: bool) -> list[Cell]:
    """Write C that rounds each form to an integer and saturates it at ``limit``.

    With ``narrow``, weights have 16 bits and sums 32 wherever that can hold them; otherwise they have 32 and 64.
    """
    cells = list(dict.fromkeys(cell for form in forms for cell in form.terms))
    weights = np.array([[form.terms.get(cell, 0.0) for cell in cells] for form in forms])
    weights, bias = weights.reshape(len(forms), len(cells)), np.array([form.constant for form in forms])
    texts = {j: _as_it_is(form, limit) for j, form in enumerate(forms)}
    pending = np.array([text is None for text in texts.values()], dtype=bool)
    single = pending & (np.count_nonzero(weights, axis=1) == 1)
    if single.any():
        read, gains = zip(*(forms[j].only_term for j in np.flatnonzero(single).tolist()), strict=True)
        texts |= zip(
            np.flatnonzero(single), _rescale(code, read, np.array(gains), bias[single], limit, narrow), strict=True
        )
    for columns, rows in rows_by_support(weights * (pending & ~single)[:, None]).items():
        if columns:
            sums = _Sums([cells[i] for i in columns], weights[np.ix_(rows, columns)], bias[rows], limit)
            texts |= zip(rows, (narrow and sums.narrow(code)) or sums.wide(code), strict=True)
    return [_cell(str(texts[j]), form, limit) for j, form in enumerate(forms)]


def _as_it_is(form: Form, limit: float) -> str | None:
    """The text of a form that needs no arithmetic."""
    if not form.terms:
        return str(int(np.rint(np.clip(form.constant, -limit, limit))))
    if form.unit and abs(form.unit - 1) * form.size < 0.01 and form.only_term[0].size <= limit:
        return form.only_term[0].text
    return None


def _cell(text: str, form: Form, limit: float) -> Cell:
    if form.unit and form.only_term[0].text == text:
        return form.only_term[0]
    # Rounded weights move the bounds a little; a sum that might pass the limit by that much is saturated.
    slack = bool(form.terms) * (0.05 * form.size + 1)
    low, high = np.clip(np.add(form.bounds, [-slack, slack]), -limit, limit)
    return Cell(text, low, high, form.samples.clip(low, high))


def widened(cells: Sequence[Cell], size: float) -> tuple[list[str], Floats]:
    """Multiply each cell by a power of two, up to ``size``, so that weights of like effect have like precision."""
    factors = 2.0 ** np.maximum(whole_log2(np.array([(size + 1) / cell.size for cell in cells])), 0)
    factors[factors < 16] = 1
    return [
        c.text if f == 1 else f"((int32_t){c.text} * {f:.0f})" for c, f in zip(cells, factors, strict=True)
    ], factors


def wide_shifts(largest_weight: Floats, largest_sum: Floats) -> tuple[Floats, Floats]:
    """The factor that fits each row to 32-bit weights and a 64-bit sum, and the right shift that undoes it.

    A row too steep for any shift leaps from limit to limit within one step, so it can be made less steep.
    """
    shifts = np.minimum(whole_log2(np.minimum(2.1e9 / (largest_weight + _TINY), 2.0**61 / (largest_sum + _TINY))), 62)
    return 2.0**shifts, np.maximum(shifts, 0)


def _narrow_shifts(largest_weight: Floats, largest_sum: Floats) -> Floats:
    return np.minimum(whole_log2(np.minimum(32_500 / largest_weight, 0.97 * 2**31 / (largest_sum + 1))), 30)


def _finish(total: str, largest: Floats, limit: float) -> str:
    return f"{total} >> {{shift}}" if largest.max() <= limit else f"$clamp({total} >> {{shift}}, {limit:.0f})"


def _rescale(code: Code, cells: Sequence[Cell], gains: Floats, bias: Floats, limit: float, narrow: bool) -> list[str]:
    """Store forms of one term each."""
    sizes, x = np.array([cell.size for cell in cells]), [cell.text for cell in cells]
    largest = np.abs(gains) * sizes + np.abs(bias)
    # A wide cell's product drops its last 15 bits, so that it too needs no 64-bit arithmetic.
    product, dropped = ("(int32_t){gain} * {x}", 1) if sizes.max() <= NARROW else ("$weighted({x}, {gain})", NARROW)
    shifts = _narrow_shifts(np.abs(gains) * dropped / 2, largest)
    whole, offsets = np.rint(gains * dropped * 2.0**shifts), np.rint((bias + 0.5) * 2.0**shifts - 0.5)
    if narrow and shifts.min() >= 0 and np.abs(whole).min() >= _LEAST_GAIN:
        text = _finish(f"({product} + {{bias}})", largest * 1.001 + 2, limit)
        return code.each(text, x=x, gain=whole, bias=offsets, shift=shifts)
    factors, shifts = wide_shifts(np.abs(gains), largest)
    text = f"$reduce((int64_t){{gain}} * {{x}} + {{bias}}, {{shift}}, {limit:.0f})"
    return code.each(text, x=x, gain=np.rint(gains * factors), bias=np.rint(bias * factors), shift=shifts)


class _Sums:
    """Forms that read the same cells."""

    def __init__(self, cells: list[Cell], weights: Floats, bias: Floats, limit: float) -> None:
        self.cells, self.weights, self.bias, self.limit = cells, weights, bias, limit
        self.sizes = np.array([cell.size for cell in cells])
        self.largest = np.abs(weights) @ self.sizes + np.abs(bias)

    def narrow(self, code: Code) -> list[str] | None:
        shifts = _narrow_shifts(np.abs(self.weights).max(axis=1), self.largest)
        if self.sizes.max() > NARROW or shifts.min() < 0:
            return None
        factors, samples = 2.0**shifts, np.array(np.broadcast_arrays(*(cell.samples for cell in self.cells)))
        exact = self.weights * factors[:, None]
        weights = _round_together(exact, samples)
        bias = np.rint((self.bias + 0.5) * factors - 0.5 + (exact - weights) @ samples.mean(axis=1))
        largest = np.abs(weights) @ self.sizes + np.abs(bias)
        if (
            largest.max() >= 2**31
            or (np.abs(weights - exact) @ self.sizes > (0.02 * self.largest + 0.25) * factors).any()
        ):
            return None
        finish = _finish("sum", largest / factors + 1, self.limit)
        operands = {"x": [cell.text for cell in self.cells], "weights": weights, "bias": bias, "shift": shifts}
        return code.fold("int32_t sum = {bias};", "sum += (int32_t){weights} * {x};", finish, **operands)

    def wide(self, code: Code) -> list[str]:
        x, widening = widened(self.cells, min(self.sizes.max(), WIDE))
        weights = self.weights / widening
        factors, shifts = wide_shifts(np.abs(weights).max(axis=1), self.largest)
        operands: dict[str, Any] = {
            "weights": np.rint(weights * factors[:, None]),
            "bias": np.rint(self.bias * factors),
            "shift": shifts,
        }
        finish = f"$reduce(sum, {{shift}}, {self.limit:.0f})"
        return code.fold("int64_t sum = {bias};", "sum += (int64_t){weights} * {x};", finish, x=x, **operands)


def _round_together(weights: Floats, samples: Floats) -> Floats:
    """Round column by column, letting later columns make up for each error as far as their cells move with it.

    This is Babai's nearest-plane rounding. Overlapping units have large weights that cancel, and gain most from it.
    """
    covariance = np.cov(samples, bias=True)
    covariance += (_RIDGE * covariance.diagonal().mean() + 1) * np.eye(len(covariance))
    spread, rounded = np.linalg.cholesky(np.linalg.inv(covariance)).T, weights.copy()
    for i, row in enumerate(spread):
        rounded[:, i:] -= np.outer(rounded[:, i] - np.rint(rounded[:, i]), row[i:] / row[i])
    return np.rint(rounded)
