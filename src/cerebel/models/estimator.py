"""What the scikit-learn estimators share: checking data, scaling it, and everything done with the fitted network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cerebel.models.model import Model
from cerebel.models.threads import one_blas_thread
from cerebel.network import Channel, Graph, Network, Scaling, Stepper, with_scaling
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_CLASSES = 100


@contextmanager
def as_input_error() -> Iterator[None]:
    """Pass on scikit-learn's complaints about data and settings as ours."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def holds_text(y: np.ndarray) -> bool:
    """Whether targets are one column of text labels."""
    return y.size == len(y) and isinstance(y.flat[0], str)


def one_hot(labels: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Give the sorted classes, and a column of 0 or 1 for each, (n, n_classes)."""
    classes, index = np.unique(labels.ravel(), return_inverse=True)
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The target has {len(classes):,} different labels, and the limit is {MOST_CLASSES}. "
            "If they are numbers, give them to a regressor as numbers."
        )
    return classes, np.eye(len(classes))[index]


def channels_covering(values: Floats, names: Sequence[str]) -> tuple[Channel, ...]:
    """Describe each column of (n, k)."""
    return tuple(Channel.covering(str(name), column) for name, column in zip(names, values.T, strict=True))


def input_names(estimator: Any) -> list[str]:
    """The columns that any scikit-learn estimator was fitted on, or x0, x1, ... if they had no names."""
    return list(getattr(estimator, "feature_names_in_", [f"x{i}" for i in range(estimator.n_features_in_)]))


def output_names(y: Any, count: int) -> list[str]:
    """The names of a DataFrame or Series of targets, or else y, or y0, y1, ..."""
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    if all(isinstance(name, str) for name in names):
        return names
    return ["y"] if count == 1 else [f"y{i}" for i in range(count)]


class NetworkEstimator(BaseEstimator, ABC):
    """An estimator or transformer that becomes a network.

    Attributes
    ----------
    network_ : Network
        The fitted arithmetic, from users' units to users' units.
    inputs_, outputs_ : tuple of Channel
        Names and training ranges.
    """

    network_: Network
    inputs_: tuple[Channel, ...]
    outputs_: tuple[Channel, ...]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def to_model(self) -> Model:
        """Give the ``Model`` that ``cerebel.save`` writes and the exporters read."""
        check_is_fitted(self)
        classes = tuple(np.asarray(getattr(self, "classes_", [])).tolist())
        return Model(self.network_, self.inputs_, self.outputs_, description=self._describe(), classes=classes)

    def stepper(self) -> Stepper:
        """Give a quick function from one row (n_inputs,) to its outputs (n_outputs,), or to its class's index."""
        return self.to_model().stepper()

    def equations(self, digits: int = 6) -> str:
        """Write it in its columns' names and units: as rules if it is a Sugeno system, and otherwise as equations."""
        return self.to_model().equations(digits)

    def plot_surface(self, **view: Any) -> "Figure":
        """Draw an output against one or two inputs. The keywords are those of ``cerebel.plots.surface``."""
        from cerebel import plots  # Plotly is slow to import

        model = self.to_model()
        return plots.surface(model.network, model.inputs, model.outputs, **view)

    def _describe(self) -> str:
        return type(self).__name__

    def _start_fit(self, *data: Any, **checks: Any) -> Any:
        """Forget any earlier fit, check the settings, and give the data as arrays."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        with as_input_error():
            self._validate_params()
            checked = validate_data(self, *data, dtype=np.float64, ensure_min_samples=2, **checks)
        self.inputs_ = channels_covering(checked[0] if len(data) > 1 else checked, input_names(self))
        return checked

    def _rows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        with as_input_error():  # the network itself refuses NaN and infinity, without a second pass over the rows
            return validate_data(self, X, dtype=np.float64, reset=False, ensure_all_finite=False)


class Learner(NetworkEstimator):
    """A supervised estimator. A family supplies ``_fit_core`` and works in standard units alone.

    Attributes
    ----------
    history_ : array
        The training error at the start and after each iteration: the mean square on scaled outputs, or a
        classifier's mean deviance.
    stop_reason_ : str
        Why training stopped.
    n_iter_ : int
        How many iterations it made.
    classes_ : array
        The labels, after fitting to some.
    """

    @abstractmethod
    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        """Fit scaled inputs (n, n_inputs) to scaled outputs, or to one column of 0 or 1 for each class."""

    def _wants_classes(self, y: np.ndarray) -> bool:
        return False

    def _scaling_of(self, values: Floats) -> Scaling:
        return Scaling.of(values)

    @property
    def _classifies(self) -> bool:
        return hasattr(self, "classes_")

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit inputs (n, n_inputs) to outputs (n,) or (n, n_outputs), or a classifier to labels (n,)."""
        rows, given = self._start_fit(X, y, multi_output=isinstance(self, MultiOutputMixin))
        self._input_scaling = self._scaling_of(rows)
        fit = self._fit_labels if self._wants_classes(given) else self._fit_values
        network, outputs = fit(self._input_scaling.standardise(rows), given)
        self.network_, self.outputs_ = network, channels_covering(outputs, output_names(y, network.n_outputs))
        return self

    def _fit_values(self, inputs: Floats, y: np.ndarray) -> tuple[Network, Floats]:
        with as_input_error():
            values = np.asarray_chkfinite(y, dtype=np.float64).reshape(len(y), -1)
        self._flat, self._output_scaling = y.ndim == 1, self._scaling_of(values)
        targets = self._output_scaling.standardise(values)
        core = self._fitted_core(inputs, targets)
        return with_scaling(core, self._input_scaling, self._output_scaling), values

    def _fit_labels(self, inputs: Floats, y: np.ndarray) -> tuple[Network, Floats]:
        with as_input_error():
            check_classification_targets(y)
        self.classes_, targets = one_hot(y)
        scores = self._fitted_core(inputs, targets)
        graph = Graph(scores.n_inputs)
        core = graph.build(graph.add("argmax", graph.call(scores, graph.inputs), name="choose"))
        return with_scaling(core, self._input_scaling, None), targets.argmax(axis=1)[:, None]

    def _fitted_core(self, inputs: Floats, targets: Floats) -> Network:
        core = self._fit_core(inputs, targets)
        if not hasattr(self, "history_"):
            self._record([np.mean(targets**2), np.mean((core.evaluate(inputs) - targets) ** 2)], "solved directly")
        return core

    def _record(self, history: Sequence[SupportsFloat], reason: str) -> None:
        self.history_, self.stop_reason_, self.n_iter_ = np.array(history), reason, len(history) - 1

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Give outputs shaped like those given to ``fit``, or labels, for inputs (n, n_inputs)."""
        rows = self._rows(X)
        values = self.network_.evaluate(rows)
        if self._classifies:
            return self.classes_[values[:, 0].astype(int)]
        return values[:, 0] if self._flat else values


class Regressor(MultiOutputMixin, RegressorMixin, Learner):
    """A learner of one or more numeric outputs."""


class Classifier(ClassifierMixin, Learner):
    """A learner of labels. Its network gives a score for each class, and then the index of the highest."""

    def _wants_classes(self, y: np.ndarray) -> bool:
        return True

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each class's probability, (n, n_classes): the softmax of the scores."""
        rows = self._rows(X)
        return softmax(self.network_.evaluate(rows, self.network_.layer("choose").inputs), axis=1)
