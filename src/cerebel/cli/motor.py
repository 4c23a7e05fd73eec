"""The demo's robot: a simulated motor, its logs and its references."""

import numpy as np
import pandas as pd

from cerebel.control import Controller, Run, open_loop, signals, simulate
from cerebel.control.examples import loaded_motor
from cerebel.control.sweeps import rms_error

LIMITS = (-5.0, 5.0)
_SAMPLE_TIME, _NOISE = 0.01, 0.003
_REFERENCE_ROWS = 2000


def log(rows: int, seed: int, size: float = 1.0) -> pd.DataFrame:
    """Drive the motor with random steps over a share of its limits, and measure its angle with noise."""
    volts = (size * signals.random_steps(rows, *LIMITS, hold=(10, 120), seed=seed)).round(2)
    run = _drive(open_loop("voltage", _SAMPLE_TIME), volts, seed)
    return pd.DataFrame({"time": run.time, "voltage": volts, "angle": run.measured[:, 0]}).round(4)


def reference(seed: int) -> pd.DataFrame:
    """A wandering path for the arm, which eases away from hanging straight down."""
    rows = np.arange(_REFERENCE_ROWS)
    angle = signals.multisine(len(rows), -0.6, 0.6, band=(0.0, 0.005), seed=seed) * np.tanh(rows / 100) ** 2
    return pd.DataFrame({"time": (rows * _SAMPLE_TIME).round(2), "angle": angle.round(6)})


def true_error(controller: Controller) -> float:
    """The RMS error of the motor itself, not of its model, on a reference that tuning never saw."""
    return rms_error(_drive(controller, reference(seed=1), seed=2))


def _drive(controller: Controller, wanted: object, seed: int) -> Run:
    return simulate(loaded_motor(), controller, wanted, noise=_NOISE, substeps=8, seed=seed)
