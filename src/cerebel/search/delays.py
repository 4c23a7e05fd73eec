"""Estimating how long each input takes to act."""

import numpy as np

from cerebel.models.dynamics import linear
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure

_MOST_OUTPUT_LAGS = 10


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
    table = np.hstack([linear.lag_regressors(structure, signals, signals.outputs, rows), signals.outputs[rows]])
    triangle = np.asarray(np.linalg.qr(table - table.mean(axis=0), mode="r"))
    regressors, targets = triangle[:, :-n_outputs], triangle[:, -n_outputs:]

    def surprise(dropped: np.ndarray) -> float:
        kept = np.delete(regressors, dropped, axis=1)
        errors = ((kept @ np.linalg.lstsq(kept, targets, rcond=1e-11)[0] - targets) ** 2).mean(axis=0)
        return len(rows) * np.log(errors + 1e-18).sum() - 0.5 * np.log(len(rows)) * n_outputs * len(dropped)

    delays = []
    for i in range(n_inputs):
        columns = linear.n_recurrent(structure) + i + n_inputs * np.arange(lags)
        needless = int(np.argmin([surprise(columns[:count]) for count in range(lags + 1)]))
        delays.append(1 + needless % lags)  # an input that never acts gets no long delay line
    return tuple(delays)
