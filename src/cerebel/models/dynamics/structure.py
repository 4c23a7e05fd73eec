"""The choices that define a dynamic model before it is trained."""

from dataclasses import dataclass, replace

import numpy as np

from cerebel.models.dynamics.terms import Term


@dataclass(frozen=True)
class Structure:
    """A linear backbone, and what is added to it.

    With s the outputs (or, where they integrate, their changes) and d the delays, the backbone is either

    - lagged: s[k] = W [s[k-1], ..., s[k-output_lags], u[k-d], ..., u[k-d-input_lags+1]] + b + terms; or
    - a learned state: x[k] = A x[k-1] + B u[k-d] + b + terms, where s[k] is the first entries of x[k].

    Attributes
    ----------
    delays
        Rows of delay for each input; 0 lets an input act within its own row.
    integrating
        For each output, whether it is modelled through its change.
    states
        The size of x, or 0 for the lagged backbone. The lags then only shape the model that training starts from.
    history
        The rows from which the first state is estimated, which averages noise away. With 0, lags are simply copied.
    saturating
        Whether s, or x, is held within learned limits.
    sensor_units
        The number of tanh units in a static map from s, or x, to the measured output.
    """

    delays: tuple[int, ...]
    integrating: tuple[bool, ...]
    output_lags: int = 2
    input_lags: int = 2
    states: int = 0
    history: int = 0
    terms: tuple[Term, ...] = ()
    saturating: bool = False
    sensor_units: int = 0

    @property
    def reach(self) -> int:
        """How many rows back the lags go."""
        return max(self.output_lags + any(self.integrating), max(self.delays) + self.input_lags - 1)

    @property
    def warmup(self) -> int:
        """How many measured rows the model starts from."""
        return max(self.reach, self.history)

    @property
    def backbone_size(self) -> int:
        """The parameters of the linear part and its initialiser, known before anything is built."""
        n_inputs, n_outputs = len(self.delays), len(self.integrating)
        recurrent = self.states or self.output_lags * n_outputs
        read = recurrent + n_inputs * (1 if self.states else self.input_lags)
        observer = recurrent * self.warmup * (n_inputs + n_outputs) if self.history else 0
        return (self.states or n_outputs) * (read + 1) + observer

    @property
    def linear(self) -> bool:
        """Whether it is the backbone alone."""
        return not (self.terms or self.saturating or self.sensor_units)

    @property
    def backbone(self) -> "Structure":
        """The linear model that it grows from."""
        return replace(self, terms=(), saturating=False, sensor_units=0)

    @property
    def family(self) -> str:
        """Its kind, in a word or two."""
        return "linear" if self.linear else "state space" if self.states else "NARX"

    def __str__(self) -> str:
        order = f"{self.output_lags} output and {self.input_lags} input lags"
        parts = [f"{self.states} state{'s' * (self.states > 1)}" if self.states else order]
        parts.append("delay " + "/".join(map(str, self.delays[:1] if np.ptp(self.delays) == 0 else self.delays)))
        parts += ["integrating"] * any(self.integrating) + ["smoothed start"] * bool(self.history and not self.states)
        parts += [*map(str, self.terms), *["saturation"] * self.saturating]
        parts += [f"{self.sensor_units} sensor units"] * bool(self.sensor_units)
        return f"{self.family}: {', '.join(parts)}"
