"""A Sugeno fuzzy system as plain data, in users' units. ``rule_finder.find_rules`` reads one from a network."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network.channel import Channel
from cerebel.network.layers import OPERATIONS
from cerebel.network.memberships import membership
from cerebel.support.arrays import Floats

Operator = Literal["prod", "min", "max", "probor"]
AND_OPERATORS, OR_OPERATORS = ("prod", "min"), ("max", "probor")


class FuzzySet(NamedTuple):
    """A membership function, with MATLAB's name for its shape and MATLAB's order of parameters."""

    shape: str
    parameters: tuple[float, ...]

    def __call__(self, x: ArrayLike) -> Floats:
        """Give the degree of membership at each x."""
        a, b, c, d = (*self.parameters, 0.0, 0.0)[:4]
        with np.errstate(over="ignore", divide="ignore"):
            return membership(OPERATIONS["membership"].index(self.shape), np.asarray(x, dtype=np.float64), a, b, c, d)

    def __str__(self) -> str:
        return f"{self.shape}({', '.join(f'{value:.4g}' for value in self.parameters)})"


class Term(NamedTuple):
    """The statement that input number ``input`` is, or is not, in a set."""

    input: int
    fuzzy_set: FuzzySet
    negated: bool = False


class Rule(NamedTuple):
    """IF the terms hold THEN each output is linear in the inputs.

    Its strength is ``weight`` times the terms joined by ``operator``. ``consequents`` has, for each output, one
    coefficient per input and then the constant; or None if the rule says nothing about that output.
    """

    terms: tuple[Term, ...]
    consequents: tuple[tuple[float, ...] | None, ...]
    operator: Operator = "prod"
    weight: float = 1.0


@dataclass(frozen=True)
class RuleBase:
    """Rules whose consequents are averaged by strength, or summed by strength if ``averaged`` is false."""

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    rules: tuple[Rule, ...]
    averaged: bool = True

    def sets(self, index: int) -> dict[FuzzySet, str]:
        """Name the distinct sets of input number ``index``: mf1, mf2 and so on, in the order of first use."""
        used = dict.fromkeys(term.fuzzy_set for rule in self.rules for term in rule.terms if term.input == index)
        return {fuzzy_set: f"mf{number}" for number, fuzzy_set in enumerate(used, 1)}

    def sentences(self) -> list[str]:
        """Write each rule as one line of text."""
        return [self._sentence(rule) for rule in self.rules]

    def __str__(self) -> str:
        return "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(self.sentences(), 1))

    def _sentence(self, rule: Rule) -> str:
        premise = (" OR " if rule.operator in OR_OPERATORS else " AND ").join(
            f"{self.inputs[term.input].name} is {'not ' * term.negated}{term.fuzzy_set}" for term in rule.terms
        )
        conclusion = ", ".join(
            f"{output.name} = {self._polynomial(coefficients)}"
            for output, coefficients in zip(self.outputs, rule.consequents, strict=True)
            if coefficients is not None
        )
        return f"IF {premise or 'anything'} THEN {conclusion}" + f" (weight {rule.weight:.4g})" * (rule.weight != 1)

    def _polynomial(self, coefficients: tuple[float, ...]) -> str:
        names = [f" {channel.name}" for channel in self.inputs] + [""]
        text = "".join(
            f" {'-' if value < 0 else '+'} {abs(value):.4g}{name}"
            for value, name in zip(coefficients, names, strict=True)
            if value
        )
        return ("-" * text.startswith(" -") + text[3:]) or "0"
