"""Dynamic models with a learned state."""

from dataclasses import dataclass
from typing import ClassVar

from cerebel.models.dynamics.estimator import WHOLE_NUMBER, DynamicEstimator
from cerebel.models.dynamics.structure import Structure
from cerebel.models.dynamics.terms import Tanh, Term
from cerebel.models.trained import COUNT
from cerebel.support.errors import InputError


@dataclass(repr=False, eq=False)
class StateSpace(DynamicEstimator):
    """x[k] = A x[k-1] + B u[k-delay] + b + W2 tanh(W1 [x[k-1], u[k-delay]] + b1); y[k] is the first entries of x[k].

    It is trained on free-run error, and A is kept stable.

    Parameters
    ----------
    n_states
        The size of x, at least the number of outputs. The default is one more than that.
    hidden
        The number of tanh units; with 0 the model is linear.
    sensor_units
        The number of tanh units in a static map from x to y, for a curved sensor.
    history
        The number of measured rows from which the first state is estimated.
    delay, integrate, friction, input_map, saturation, horizon, sample_time, max_iter, tol, random_state
        See ``cerebel.models.dynamics.estimator.DynamicEstimator``.
    """

    n_states: int | None = None
    hidden: int = 4
    sensor_units: int = 0
    history: int = 10

    _parameter_constraints: ClassVar[dict] = {
        **DynamicEstimator._parameter_constraints,
        "n_states": [COUNT, None],
        "hidden": [WHOLE_NUMBER],
        "sensor_units": [WHOLE_NUMBER],
        "history": [COUNT],
    }

    def _structure(self, delays: tuple[int, ...], integrating: tuple[bool, ...], terms: tuple[Term, ...]) -> Structure:
        states = self.n_states or len(integrating) + 1
        if states < len(integrating):
            raise InputError(f"n_states must be at least the number of outputs, {len(integrating)}; got {states}.")
        lags, terms = -(-states // len(integrating)), (Tanh(self.hidden),) * bool(self.hidden) + terms
        return Structure(
            delays, integrating, lags, lags, states, self.history, terms, self.saturation, self.sensor_units
        )
