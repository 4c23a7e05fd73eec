"""Noticing a plant that only feedback kept from falling over."""

import numpy as np

from cerebel.models.dynamics import linear
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure

_SLOWEST_GROWTH = 0.003  # for each row; an integrator's fitted pole strays past 1 by less
_MOST_LAGS = 20


def growth_rate(signals: Signals) -> float:
    """How fast an unstable plant's state grows, as a share for each row; 0 if the log shows no such growth.

    A long ARX model finds the plant's poles even under feedback. Each half of the log must show the same one.
    """
    n_inputs, n_outputs = signals.inputs.shape[1], signals.outputs.shape[1]
    lags = min(_MOST_LAGS, signals.longest // 4, signals.n_rows // (30 * (n_inputs + n_outputs)))
    if lags < 2 or (len(rows := signals.regression_rows(lags)) < signals.n_rows // 3 and len(rows) < 5000):
        return 0.0
    structure, rates = Structure((1,) * n_inputs, (False,) * n_outputs, lags, lags), []
    for part in np.array_split(rows, 2):
        weights, _ = linear.regress(
            linear.lag_regressors(structure, signals, signals.outputs, part), signals.outputs[part]
        )
        rates.append(linear.spectral_radius(structure, weights) - 1.0)
    return float(np.mean(rates)) if min(rates) > max(_SLOWEST_GROWTH, 0.5 * max(rates)) else 0.0
