"""Dropping inputs that say nothing, or nothing new."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from cerebel.models.estimator import NetworkEstimator, holds_text, input_names, one_hot
from cerebel.network import Graph, Scaling
from cerebel.support.arrays import Bools
from cerebel.support.errors import choose


@dataclass(repr=False, eq=False)
class CorrelationScreen(SelectorMixin, NetworkEstimator):
    """Keeps the inputs that correlate with some output and do not repeat a more relevant input.

    Correlation sees straight lines only: an input that acts through its square, or rarely, as a bumper does, looks
    irrelevant. Name those in ``keep``. The most relevant input always stays. Text labels count as one output a class.

    Parameters
    ----------
    relevance
        Drop an input whose absolute correlation with every output is below this.
    redundancy
        Drop an input whose absolute correlation with a more relevant one, itself kept, is above this.
    keep
        Names or positions of inputs that stay whatever their correlations.

    Attributes
    ----------
    relevance_ : array (n_inputs,)
        Each input's largest absolute correlation with an output.
    """

    relevance: float = 0.05
    redundancy: float = 0.9
    keep: Sequence[str | int] = ()

    _parameter_constraints: ClassVar[dict] = {
        "relevance": [Interval(Real, 0, 1, closed="both")],
        "redundancy": [Interval(Real, 0, 1, closed="both")],
        "keep": ["array-like"],
    }

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose among inputs (n, n_inputs), given outputs (n,) or (n, n_outputs), or labels."""
        rows, given = self._start_fit(X, y, multi_output=True)
        targets = one_hot(given)[1] if holds_text(given) else given.reshape(len(rows), -1).astype(np.float64)
        x, targets = Scaling.of(rows).standardise(rows), Scaling.of(targets).standardise(targets)
        self.relevance_ = np.abs(x.T @ targets).max(axis=1) / len(x)
        repeats = np.abs(x.T @ x / len(x)).clip(max=1.0) > self.redundancy
        kept = np.zeros(x.shape[1], dtype=bool)
        for i in np.argsort(-self.relevance_, kind="stable"):
            kept[i] = not kept.any() or (self.relevance_[i] >= self.relevance and not repeats[i, kept].any())
        positions = {key: i for i, name in enumerate(input_names(self)) for key in (name, str(i))}
        kept[[choose("input", str(key), positions) for key in self.keep]] = True
        self.network_ = Graph(len(kept)).build(np.flatnonzero(kept))
        self.outputs_ = tuple(self.inputs_[i] for i in self.network_.outputs)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.network_.outputs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
