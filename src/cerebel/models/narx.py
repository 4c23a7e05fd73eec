"""Dynamic models on lagged inputs and outputs."""

from dataclasses import dataclass
from typing import Any, ClassVar

from sklearn.utils._param_validation import HasMethods

from cerebel.models.dynamics.estimator import WHOLE_NUMBER, DynamicEstimator
from cerebel.models.dynamics.regressor_term import Regressor
from cerebel.models.dynamics.structure import Structure
from cerebel.models.dynamics.terms import Term
from cerebel.models.trained import COUNT


@dataclass(repr=False, eq=False)
class NARX(DynamicEstimator):
    """y[k] = W z + b + f(z), with z = (y[k-1], ..., y[k-output_lags], u[k-delay], ..., u[k-delay-input_lags+1]).

    The y in z are the model's own past outputs: it is trained on free-run error. The linear part is kept stable and f
    is bounded, so a run never leaves a finite range.

    Parameters
    ----------
    regressor
        The shape of f: any of cerebel's regressors, or a Pipeline of them. Without one the model is linear.
    output_lags, input_lags
        How many values of each output and input it reads.
    history
        Estimate the first state from this many rows, which averages out noise. By default the last outputs are copied.
    delay, integrate, friction, input_map, saturation, horizon, sample_time, max_iter, tol, random_state
        See ``cerebel.models.dynamics.estimator.DynamicEstimator``.
    """

    regressor: Any = None
    output_lags: int = 2
    input_lags: int = 2
    history: int = 0

    _parameter_constraints: ClassVar[dict] = {
        **DynamicEstimator._parameter_constraints,
        "regressor": [HasMethods("fit"), None],
        "output_lags": [COUNT],
        "input_lags": [COUNT],
        "history": [WHOLE_NUMBER],
    }

    def _structure(self, delays: tuple[int, ...], integrating: tuple[bool, ...], terms: tuple[Term, ...]) -> Structure:
        if self.regressor is not None:
            terms = (Regressor(self.regressor), *terms)
        return Structure(
            delays, integrating, self.output_lags, self.input_lags, 0, self.history, terms, self.saturation
        )
