"""Weighted sums of named quantities: the algebra behind a network's equations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

_CANCELLED = 1e-10


class Variable(NamedTuple):
    """A named quantity, ``lag`` rows ago. One with no lag is written without a row number."""

    name: str
    lag: int | None = None

    def __str__(self) -> str:
        if self.lag is None:
            return self.name
        return f"{self.name}[k{-self.lag:+}]" if self.lag else f"{self.name}[k]"


Form = dict[Variable, float]
"""The coefficient of each variable in a sum. The constant is the coefficient of ``ONE``."""

ONE = Variable("")


def total(weights: Iterable[float], forms: Iterable[Form], constant: float = 0.0) -> Form:
    """Give the weighted sum of some forms, without the terms that cancel."""
    terms = defaultdict(list, {ONE: [constant]})
    for weight, form in zip(weights, forms, strict=True):
        for variable, coefficient in form.items() if weight else ():
            terms[variable].append(float(weight) * coefficient)
    return {name: sum(parts) for name, parts in terms.items() if abs(sum(parts)) > _CANCELLED * max(map(abs, parts))}


def variables(form: Form) -> list[Variable]:
    """List what a form depends on."""
    return [variable for variable in form if variable != ONE]


def write(form: Form, digits: int) -> str:
    """Write a form with each signal's lags together and the constant last."""
    names = {name: place for place, name in enumerate(dict.fromkeys(variable.name for variable in form))}
    text = ""
    for variable in sorted(form, key=lambda variable: (variable == ONE, names[variable.name], variable.lag or 0)):
        size = f"{abs(form[variable]):.{digits}g}"
        term = size if variable == ONE else str(variable) if size == "1" else f"{size}*{variable}"
        text += f" {'-' if form[variable] < 0 else '+'} {term}"
    return ("-" * text.startswith(" -") + text[3:]) or "0"


def as_lags(
    following: Mapping[Variable, Form], inputs: Iterable[Variable], signals: Mapping[Variable, Form]
) -> dict[Variable, Form]:
    """Restate in past inputs and past ``signals`` each state that allows it, given every state's next value."""
    known = {variable: {variable: 1.0} for variable in [ONE, *inputs]}
    count = 0
    while count != len(known):
        count = len(known)
        for state, form in following.items():
            if state not in known and (now := _restate(form, known, signals)) is not None:
                known[state] = {v if v.lag is None else Variable(v.name, v.lag + 1): c for v, c in now.items()}
    return {state: known[state] for state in following if state in known}


def _restate(form: Form, known: Mapping[Variable, Form], signals: Mapping[Variable, Form]) -> Form | None:
    """Write a form in ``known`` variables and whole ``signals``, or give None if something else is left over."""
    hidden = list(dict.fromkeys(v for each in [form, *signals.values()] for v in each if v not in known))
    columns = np.array([[each.get(v, 0.0) for v in hidden] for each in [form, *signals.values()]]).T
    shares = np.linalg.lstsq(columns[:, 1:], columns[:, 0])[0]
    sizes = np.linalg.norm(columns, axis=0)
    shares[np.abs(shares) * sizes[1:] <= _CANCELLED * sizes[0]] = 0.0
    rest = total([1.0, *-shares], [form, *signals.values()])
    if any(variable not in known for variable in rest):
        return None
    return total([*shares, *rest.values()], [*({name: 1.0} for name in signals), *(known[name] for name in rest)])
