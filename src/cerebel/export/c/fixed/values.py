"""Real values as linear forms of stored integers. Scaling, sums and offsets cost nothing until a form is stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from cerebel.support.arrays import Floats

NARROW, WIDE = 2**15, 2**30 - 1  # the sizes of the two kinds of integer; a wide difference still fits 32 bits


@dataclass(frozen=True, eq=False)
class Cell:
    """A C integer: its expression, bounds that hold for every input, and its values over the trial rows."""

    text: str
    low: float
    high: float
    samples: Floats

    @property
    def size(self) -> float:
        """The largest magnitude that it can have."""
        return max(-self.low, self.high, 1.0)


@dataclass(frozen=True, eq=False)
class Form:
    """A constant, plus the sum of each cell times its weight."""

    terms: dict[Cell, float] = field(default_factory=dict)
    constant: float = 0.0

    def times(self, gain: float, offset: float = 0.0) -> "Form":
        """Give gain * self + offset."""
        return weighted_sum([self], [gain], offset)

    def in_steps(self, step: float, offset: float = 0.0) -> "Form":
        """Give (self - offset) / step."""
        return self.times(1.0, -offset).times(1 / step)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can be."""
        ends = [sorted((weight * cell.low, weight * cell.high)) for cell, weight in self.terms.items()]
        return self.constant + sum(end[0] for end in ends), self.constant + sum(end[1] for end in ends)

    @property
    def size(self) -> float:
        """The largest magnitude that it can have."""
        return max(map(abs, self.bounds))

    @property
    def samples(self) -> Floats:
        """Its values over the trial rows."""
        return sum((weight * cell.samples for cell, weight in self.terms.items()), np.full(1, self.constant))

    @property
    def only_term(self) -> tuple[Cell, float]:
        """The cell and the weight of a form that has one term."""
        (term,) = self.terms.items()
        return term

    @property
    def unit(self) -> float | None:
        """The weight, if it is simply a positive multiple of one cell."""
        if len(self.terms) != 1:
            return None
        cell, weight = self.only_term
        # A constant well below the rounding of a fine cell is nothing; beside a sign or a class number, it counts.
        return weight if abs(self.constant) < weight * min(0.25, cell.size / 2**24) else None


def weighted_sum(forms: Iterable[Form], weights: Iterable[float], bias: float = 0.0) -> Form:
    """Give bias + the sum of each form times its weight."""
    terms: dict[Cell, float] = {}
    for form, weight in zip(forms, map(float, weights), strict=True):
        bias += weight * form.constant
        for cell, own in form.terms.items():
            terms[cell] = terms.get(cell, 0.0) + weight * own
    return Form({cell: weight for cell, weight in terms.items() if weight}, float(bias))


def held(text: str, low: float, high: float, values: Floats, step: float, offset: float = 0.0) -> Form:
    """The form of a new cell that stands for ``values``, as offset + step * integer."""
    with np.errstate(over="ignore"):
        samples = np.nan_to_num((values - offset) / step).clip(low, high)
    return Form({Cell(text, low, high, samples): float(step)}, float(offset))


def whole_log2(ratio: Floats | float) -> np.ndarray:
    """The largest n for which 2^n is at most ``ratio``."""
    return np.frexp(ratio)[1] - 1
