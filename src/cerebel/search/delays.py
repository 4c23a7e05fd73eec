"""Estimating how long each input takes to act."""

import numpy as np

from cerebel.models.dynamics import linear
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure

_MOST_OUTPUT_LAGS = 10
_RIDGE = 1e-9


def estimate_delays(signals: Signals, longest: int) -> tuple[int, ...]:
    """For each input, the first lag from 1 to ``longest`` that a long ARX model cannot do without.

    A short model would take any lag that helps it to filter noise, most of all in a log made under feedback.
    """
    n_inputs, n_outputs = signals.inputs.shape[1], signals.outputs.shape[1]
    rows = signals.regression_rows(longest, 8000)
    lags = min(longest, len(rows) // (3 * (n_inputs + n_outputs)))
    if lags < 3:
        return (1,) * n_inputs
    structure = Structure((1,) * n_inputs, (False,) * n_outputs, min(lags, _MOST_OUTPUT_LAGS), lags)
    regressors, targets = linear.lag_regressors(structure, signals, signals.outputs, rows), signals.outputs[rows]
    weights, bias = linear.regress(regressors, targets, _RIDGE)
    variances = np.var(regressors @ weights.T + bias - targets, axis=0) + _RIDGE
    powers, directions = np.linalg.eigh(np.cov(regressors.T, ddof=0))
    uncertainty = directions / np.sqrt(powers.clip(0.0) + _RIDGE)  # times its transpose, the inverse covariance
    delays = []
    for i in range(n_inputs):
        columns = linear.n_recurrent(structure) + i + n_inputs * np.arange(lags)
        # Dropping the first 1, 2, ... lags raises the error by the running sum of these squares.
        losses = np.linalg.solve(np.linalg.qr(uncertainty[columns].T).R.T, weights[:, columns].T) ** 2
        surprise = len(rows) * np.log1p(np.cumsum(losses, axis=0) / variances).sum(axis=1)
        saved = 0.5 * np.log(len(rows)) * n_outputs * np.arange(1, lags + 1)
        needless = int(np.argmin([0.0, *(surprise - saved)]))
        delays.append(1 + needless % lags)  # an input that never acts gets no long delay line
    return tuple(delays)
