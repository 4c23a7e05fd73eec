"""What ``NARX`` and ``StateSpace`` share: taking records, fitting one structure, and running the result."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from cerebel.cluster.centres import Seed
from cerebel.models.dynamics import fitting
from cerebel.models.dynamics.plan import Plan
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure
from cerebel.models.dynamics.terms import Friction, Knots, Term
from cerebel.models.estimator import as_input_error, channels_covering, output_names
from cerebel.models.model import Model
from cerebel.models.trained import COUNT, POSITIVE, check_size
from cerebel.network import Stepper
from cerebel.network.network import as_rows
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

WHOLE_NUMBER = Interval(Integral, 0, None, closed="left")


@dataclass(repr=False, eq=False, kw_only=True)
class DynamicEstimator(BaseEstimator, ABC):
    """The settings that ``NARX`` and ``StateSpace`` share.

    Parameters
    ----------
    delay
        Rows before an input first acts, for all inputs or for each. With 0 it acts within its own row.
    integrate
        Model the change of all outputs, or of each marked one, as for a position that drifts without limit.
    friction, input_map, saturation
        Add a sharp sign of the speed; a dead zone and limits on the inputs; limits on the state.
    horizon
        Train on runs of this many rows and allow an unstable model, for a plant logged under feedback.
    sample_time
        Seconds between rows, to record in the model.
    max_iter, tol, random_state
        The most Levenberg-Marquardt iterations on the longest runs, the least relative gain for each, and the seed.

    Attributes
    ----------
    network_, history_, stop_reason_
        The fitted network in users' units, its cost at each iteration, and why training stopped.
    """

    delay: Any = 1
    integrate: Any = False
    friction: bool = False
    input_map: bool = False
    saturation: bool = False
    horizon: int | None = None
    sample_time: float | None = None
    max_iter: int = 100
    tol: float = 3e-4
    random_state: Seed = 0

    _parameter_constraints: ClassVar[dict] = {
        "delay": [WHOLE_NUMBER, "array-like"],
        "integrate": ["boolean", "array-like"],
        **{name: ["boolean"] for name in ("friction", "input_map", "saturation")},
        "horizon": [COUNT, None],
        "sample_time": [POSITIVE, None],
        "max_iter": [COUNT],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    @abstractmethod
    def _structure(self, delays: tuple[int, ...], integrating: tuple[bool, ...], terms: tuple[Term, ...]) -> Structure:
        """Complete the structure."""

    def fit(self, u: Any, y: Any) -> Self:
        """Fit inputs (n, n_inputs) to outputs (n, n_outputs), or lists of such records. One column may be a vector."""
        with as_input_error():
            self._validate_params()
            inputs, outputs = _records(u), _records(y)
        if [len(record) for record in inputs] != [len(record) for record in outputs]:
            raise InputError(f"Inputs have {[*map(len, inputs)]} rows, but outputs have {[*map(len, outputs)]}.")
        signals, n_inputs, n_outputs = Signals.of(inputs, outputs), inputs[0].shape[1], outputs[0].shape[1]
        delays, integrating = _each(self.delay, n_inputs, "delay"), _each(self.integrate, n_outputs, "integrate")
        if not all(isinstance(delay, int) and delay >= 0 for delay in delays):
            raise InputError(f"A delay is a whole number of rows, 0 or more; got {self.delay}.")
        terms = (Friction(),) * self.friction + (Knots(),) * self.input_map
        structure = self._structure(delays, tuple(map(bool, integrating)), terms)
        needed = structure.output_lags * n_outputs + structure.input_lags * n_inputs + 5
        if (usable := len(signals.rows_with_history(structure.warmup + 1))) < needed:
            raise InputError(
                f"Too few rows: after the first {structure.warmup + 1} of each record this model needs {needed} more, "
                f"and there are {usable}."
            )
        plan = Plan(self.max_iter, self.tol, self.horizon, unstable=self.horizon is not None)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        start = fitting.untrained(structure, signals, plan, rng)
        check_size(len(start.prior.units), "This model", "Use fewer lags, states or units.")
        fit = fitting.refine_initialiser(fitting.train(start, signals, plan), signals, plan)
        self.network_, self.history_, self.stop_reason_ = fit.finished(signals), np.array(fit.history), fit.reason
        first_u, first_y = (given[0] if _is_several(given) else given for given in (u, y))
        names = [
            name if name[0] != "y" or _named(first_u) else f"u{name[1:]}" for name in output_names(first_u, n_inputs)
        ]
        channels = (
            channels_covering(np.vstack(inputs), names),
            channels_covering(np.vstack(outputs), output_names(first_y, n_outputs)),
        )
        self.model_ = Model(self.network_, *channels, self.sample_time, str(structure))
        return self

    def to_model(self) -> Model:
        """Give the ``Model`` that ``cerebel.save`` writes and the exporters read."""
        check_is_fitted(self)
        return self.model_

    def simulate(
        self, u: ArrayLike, y: ArrayLike | None = None, warmup: int | None = None, horizon: int | None = None
    ) -> Floats:
        """Run freely through inputs (n, n_inputs), giving outputs (n, n_outputs), or (n,) if there is one.

        The first ``warmup`` rows of the measured outputs ``y`` set the state, and ``y`` need be no longer than that.
        Without them the model starts at rest. A ``horizon`` predicts each row from ``y`` that many rows earlier.
        """
        model = self.to_model()
        with as_input_error():
            inputs = as_rows(_records(u)[0], len(model.inputs))
        measured = np.full((len(inputs), len(model.outputs)), np.nan)
        if y is not None:
            given = as_rows(y, len(model.outputs))[: len(inputs)]
            measured[: len(given)] = given
        columns = zip(model.input_names + model.output_names, np.hstack([inputs, measured]).T, strict=True)
        return model.simulate(dict(columns), warmup, horizon)

    def predict(self, u: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """Predict each row one step ahead from the measured outputs ``y``; without them, run freely from rest."""
        return self.simulate(u, y, horizon=None if y is None else 1)

    def stepper(self, inputs: ArrayLike | None = None, outputs: ArrayLike | None = None) -> Stepper:
        """Give a function from one row of inputs to its outputs; see ``Model.stepper``."""
        return self.to_model().stepper(inputs, outputs)

    def equations(self) -> str:
        """Write the model out."""
        return self.to_model().equations()


def _is_several(given: Any) -> bool:
    """A list of arrays is several records; a list of lists is the rows of one."""
    return isinstance(given, list | tuple) and len(given) > 0 and getattr(given[0], "ndim", 0) > 0


def _named(given: Any) -> bool:
    return isinstance(next(iter(getattr(given, "columns", [getattr(given, "name", None)]))), str)


def _records(given: Any) -> list[Floats]:
    arrays = [
        check_array(record, dtype=np.float64, ensure_2d=False) for record in (given if _is_several(given) else [given])
    ]
    return [as_rows(array, arrays[0].size // len(arrays[0])) for array in arrays]


def _each(setting: Any, count: int, name: str) -> tuple[Any, ...]:
    if np.shape(setting) not in [(), (count,)]:
        raise InputError(f"{name} takes one value, or one for each of the {count} channels; got {setting}.")
    return tuple(np.broadcast_to(setting, count).tolist())
