"""Turning whatever a user fitted into a ``Model``."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_regressor
from sklearn.decomposition import PCA
from sklearn.linear_model._base import LinearModel
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.validation import check_is_fitted

from cerebel.models.estimator import NetworkEstimator, channels_covering, input_names, output_names
from cerebel.models.model import Model
from cerebel.network import Channel, Graph, Network, chain
from cerebel.network.network import as_rows
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

_REACH = 4.0  # deviations, where a step remembers its data's spread but not its range


def as_model(fitted: Any, X: ArrayLike | None = None) -> Model:
    """Give the ``Model`` for a fitted estimator, a Pipeline, the best of a parameter search, or a ``Model``.

    A Pipeline may hold scikit-learn's StandardScaler, MinMaxScaler, PCA and linear regressors beside our own steps.
    Those do not all remember the range of their data. Pass the training inputs as ``X`` to record it exactly; a
    linear regressor needs them.
    """
    if isinstance(fitted, Model):
        return fitted
    if hasattr(fitted, "to_model"):
        return fitted.to_model()
    steps, network = _steps(fitted), as_network(fitted)
    names = input_names(steps[0])
    if X is not None:
        rows = as_rows(X, network.n_inputs)
    elif isinstance(steps[-1], NetworkEstimator):
        rows = _input_range(steps)
    else:
        raise InputError(f"{type(steps[-1]).__name__} keeps no training range: call cerebel.as_model(fitted, X) first.")
    inputs = channels_covering(rows, names)
    if isinstance(steps[-1], NetworkEstimator):
        model = replace(steps[-1].to_model(), network=network, inputs=inputs)
    else:
        outputs = channels_covering(network.evaluate(rows), output_names(None, network.n_outputs))
        model = Model(network, inputs, outputs, description=type(steps[-1]).__name__)
    return replace(model, description=" > ".join([*(type(step).__name__ for step in steps[:-1]), model.description]))


def as_network(fitted: Any) -> Network:
    """Give the arithmetic alone of any static estimator or Pipeline that ``as_model`` takes."""
    return reduce(chain, map(_step_network, _steps(fitted)))


def _steps(fitted: Any) -> list[Any]:
    fitted = getattr(fitted, "best_estimator_", fitted)
    if isinstance(fitted, Pipeline):
        return [step for _, part in fitted.steps if part not in (None, "passthrough") for step in _steps(part)]
    return [fitted]


def _step_network(step: Any) -> Network:
    if isinstance(step, BaseEstimator):
        check_is_fitted(step)
    if isinstance(step, NetworkEstimator):
        return step.network_
    graph = Graph(getattr(step, "n_features_in_", 0))
    x = graph.inputs
    if isinstance(step, StandardScaler):
        gain = 1.0 / step.scale_ if step.with_std else 1.0
        return graph.build(graph.scale(x, gain, -step.mean_ * gain if step.with_mean else 0.0, name="standardise"))
    if isinstance(step, MinMaxScaler):
        scaled = graph.scale(x, step.scale_, step.min_, name="standardise")
        return graph.build(graph.clip(scaled, *step.feature_range) if step.clip else scaled)
    if isinstance(step, PCA):
        weights = step.components_
        if step.whiten:
            weights = weights / np.sqrt(step.explained_variance_).clip(min=np.finfo(float).eps)[:, None]
        return graph.build(graph.affine(x, weights, -weights @ step.mean_, name="project", learned=True))
    if isinstance(step, LinearModel) and is_regressor(step):
        return graph.build(graph.affine(x, np.atleast_2d(step.coef_), step.intercept_, name="output", learned=True))
    raise InputError(
        f"{type(step).__name__} cannot become a network. Use cerebel's estimators, or scikit-learn's StandardScaler, "
        "MinMaxScaler, PCA and linear regressors."
    )


def _input_range(steps: list[Any]) -> Floats:
    """The lowest and highest value of each input, (2, n_inputs), for steps that end with one of ours."""
    first = steps[0]
    if isinstance(first, NetworkEstimator):
        return _limits(first.inputs_)
    if isinstance(first, MinMaxScaler):
        return np.array([first.data_min_, first.data_max_])
    if isinstance(first, StandardScaler):
        return first.inverse_transform(_input_range(steps[1:]))
    return first.mean_ + np.outer([-_REACH, _REACH], np.sqrt(np.diag(first.get_covariance())))


def _limits(channels: tuple[Channel, ...]) -> Floats:
    return np.transpose([(channel.low, channel.high) for channel in channels])
