"""Least-squares starting points for a linear backbone, as plain matrices."""

from dataclasses import dataclass

import numpy as np

from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure
from cerebel.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Backbone:
    """next = weights z + bias, where z is the recurrent values and then the delayed inputs.

    Attributes
    ----------
    rows
        The rows of the data at which the samples below were taken.
    regressors
        z at each of those rows, (row, len(z)).
    outputs
        The whole table of outputs that those samples agree with: measured, or a linear model's free run.
    """

    weights: Floats
    bias: Floats
    rows: Ints
    regressors: Floats
    outputs: Floats


def regress(regressors: Floats, targets: Floats, ridge: Floats | float = 1e-12) -> tuple[Floats, Floats]:
    """Least-squares weights (n_targets, n_regressors) and bias; ``ridge`` is a variance added to each regressor."""
    mean = regressors.mean(axis=0)
    centred = regressors - mean
    covariance = centred.T @ centred / len(centred) + ridge * np.eye(len(mean))
    weights = np.linalg.solve(covariance, centred.T @ targets / len(centred)).T
    return weights, targets.mean(axis=0) - weights @ mean


def delayed_inputs(structure: Structure, inputs: Floats, rows: Ints, lags: int) -> Floats:
    """u[k-d], u[k-d-1], ... at each row, (row, lags * n_inputs)."""
    delays, channels = np.array(structure.delays), np.arange(inputs.shape[1])
    return np.hstack([inputs[rows[:, None] - delays - lag, channels] for lag in range(lags)])


def lag_regressors(structure: Structure, signals: Signals, outputs: Floats, rows: Ints) -> Floats:
    """What a lagged backbone reads at each row."""
    integrating = np.array(structure.integrating)
    past = [signals.lagged_values(integrating, outputs, rows - lag) for lag in range(1, structure.output_lags + 1)]
    return np.hstack([*past, delayed_inputs(structure, signals.inputs, rows, structure.input_lags)])


def arx(structure: Structure, signals: Signals, outputs: Floats) -> Backbone:
    """The lagged backbone with the least one-step error on ``outputs``."""
    rows = signals.regression_rows(structure.warmup)
    regressors = lag_regressors(structure, signals, outputs, rows)
    targets = signals.lagged_values(np.array(structure.integrating), outputs, rows)
    return Backbone(*regress(regressors, targets), rows, regressors, outputs)


def instrumented(structure: Structure, long: Structure, signals: Signals) -> Backbone:
    """The lagged backbone by two-stage least squares, which needs no free run and so suits an unstable plant.

    Feedback passes recent noise to the inputs too, so the instruments are the ``long`` lags before all its regressors.
    """
    rows = signals.regression_rows(structure.warmup + long.warmup)
    regressors = lag_regressors(structure, signals, signals.outputs, rows)
    instruments = lag_regressors(long, signals, signals.outputs, rows - structure.reach)
    weights, bias = regress(instruments, regressors)
    targets = signals.lagged_values(np.array(structure.integrating), signals.outputs, rows)
    return Backbone(*regress(instruments @ weights.T + bias, targets), rows, regressors, signals.outputs)


def n_recurrent(structure: Structure) -> int:
    """How many of the backbone's regressors are its own past results."""
    return structure.states or structure.output_lags * len(structure.integrating)


def spectral_radius(structure: Structure, weights: Floats) -> float:
    """The size of the backbone's largest pole."""
    n = n_recurrent(structure)
    if n == 0:
        return 0.0
    transition = np.eye(n, k=-len(weights))
    transition[: len(weights)] = weights[:, :n]
    return float(np.abs(np.linalg.eigvals(transition)).max())


def stabilised(structure: Structure, weights: Floats, radius: float) -> Floats:
    """Shrink all poles alike, if need be, until the largest has this size."""
    shrink, n = radius / max(spectral_radius(structure, weights), radius), n_recurrent(structure)
    result = weights.copy()
    result[:, :n] *= shrink ** (1 + np.arange(n) // len(weights))
    return result


def state_backbone(structure: Structure, signals: Signals, lagged: Backbone) -> Backbone:
    """Turn a lagged backbone into a state one.

    The state is the outputs, and then the directions that best predict the rest of the free response.
    """
    n_outputs, n_inputs = len(lagged.weights), len(structure.delays)
    n_past, width = structure.output_lags * n_outputs, lagged.weights.shape[1]
    # One row of the lagged model with no new input, as a matrix on its regressors.
    coast = np.zeros((width, width))
    coast[:n_past, :n_past] = np.eye(n_past, k=-n_outputs)
    coast[n_past:, n_past:] = np.eye(width - n_past, k=-n_inputs)
    coast[:n_outputs] = lagged.weights
    response = [lagged.weights]
    for _ in range(2 * structure.reach + 10):
        response.append(response[-1] @ coast)

    rows = lagged.rows[np.isin(lagged.rows - 1, signals.rows_with_history(structure.reach))]
    now, before = (lag_regressors(structure, signals, lagged.outputs, rows - lag) for lag in (0, 1))
    future = np.vstack(response[1:])
    covariance = np.atleast_2d(np.cov(now.T))
    explained = np.linalg.lstsq(lagged.weights @ covariance @ lagged.weights.T, lagged.weights @ covariance @ future.T)[
        0
    ]
    future -= explained.T @ lagged.weights
    variances, directions = np.linalg.eigh(future @ covariance @ future.T)
    kept = np.arange(-1, n_outputs - structure.states - 1, -1)
    hidden = directions[:, kept].T @ future / np.sqrt(variances[kept].clip(1e-12))[:, None]
    to_state, offset = np.vstack([lagged.weights, hidden]), np.concatenate([lagged.bias, -hidden @ now.mean(axis=0)])

    regressors = np.hstack([before @ to_state.T + offset, delayed_inputs(structure, signals.inputs, rows, 1)])
    return Backbone(*regress(regressors, now @ to_state.T + offset, 1e-9), rows, regressors, lagged.outputs)
