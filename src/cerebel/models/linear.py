"""The linear baseline."""

from dataclasses import dataclass
from typing import ClassVar

from cerebel.models.estimator import Regressor
from cerebel.models.least_squares import linear_fit
from cerebel.models.trained import NOT_NEGATIVE
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats


@dataclass(repr=False, eq=False)
class Linear(Regressor):
    """y = a . x + b, by least squares.

    Parameters
    ----------
    ridge
        The penalty on squared weights, on standardised inputs and outputs. By default it is estimated from the data.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_outputs, n_inputs) and (n_outputs,)
        In users' units, without the first axis if the target was one-dimensional.
    """

    ridge: float | None = None

    _parameter_constraints: ClassVar[dict] = {"ridge": [NOT_NEGATIVE, None]}

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        plane, x, y = linear_fit(inputs, targets, self.ridge), self._input_scaling, self._output_scaling
        weights = y.spread[:, None] * plane[:, :-1] * x.gain
        bias = y.centre + y.spread * plane[:, -1] - weights @ x.centre
        self.coef_: Floats = weights[0] if self._flat else weights
        self.intercept_: Floats = bias[0] if self._flat else bias
        graph = Graph(inputs.shape[1])
        return graph.build(graph.affine(graph.inputs, plane[:, :-1], plane[:, -1], name="output", learned=True))

    def _describe(self) -> str:
        return "linear"
