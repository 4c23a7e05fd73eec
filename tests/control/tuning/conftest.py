import numpy as np
import pytest

from cerebel.control import Plant
from cerebel.control.tuning.laws import Gains
from cerebel.control.tuning.problem import pose


def two_lags(t, x, u, p, out):
    out[0] = 0.9 * x[0] + 0.1 * u[0] + 0.03 * u[1]
    out[1] = 0.8 * x[1] - 0.05 * u[0] + 0.2 * u[1]


@pytest.fixture(scope="module")
def coupled():
    """A hand-written two-input plant's problem, and gains that hold it."""
    plant = Plant(two_lags, {"y": 0.0, "z": 0.0}, ["u", "w"], discrete=True, sample_time=0.1)
    rows = np.arange(300)
    reference = np.column_stack([np.sin(rows / 9), 0.5 * np.cos(rows / 14)])
    problem = pose(plant, reference, [(-1.5, 1.2), (-1, 2)], [4.0, np.inf], 0.01, None)
    loops = np.eye(2, dtype=bool)
    return problem, Gains(loops, 1.1 * loops, 0.2 * loops, 0.4 * loops, np.array([0.3, -0.2]), np.array([0.5, 0.9]))
