"""Levenberg-Marquardt that sets its own ridges from the data, by MacKay's evidence updates.

Each group of parameters has a Gaussian prior about its centre, and its ridge is noise variance / prior variance. Both
variances are estimated as training goes, so noisy or scarce data gets a smooth model and clean data an exact one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from cerebel.network.objective import StaticError
from cerebel.network.training import Monitor, Training, levenberg_marquardt
from cerebel.support.arrays import Ints

_ROUND = 5  # iterations between estimates
_GUESS_WEIGHT = (
    2.0  # a group's guessed spread counts as this many observed parameters, so no group is pulled to nothing
)
_LEAST_NOISE = 1e-10


@dataclass
class Group:
    """Positions in ``theta`` that share a prior, a first guess of their spread, and the present estimate's square."""

    members: Ints
    guess: float
    variance: float = 0.0

    def __post_init__(self) -> None:
        self.variance = self.guess**2


def set_ridges(objective: StaticError, groups: Sequence[Group], noise: float) -> None:
    """Give each group the ridge that goes with a noise variance."""
    objective.ridge = np.zeros(len(objective.start))
    for group in groups:
        objective.ridge[group.members] = max(noise, _LEAST_NOISE) / group.variance


def estimate_ridges(objective: StaticError, groups: Sequence[Group], noise: float | None) -> None:
    """Update the groups' variances and ridges at ``objective.start``. The noise is estimated too, unless given."""
    theta, count = objective.start, objective.n_residuals
    factor, failed = lapack.dpotrf(objective.normal_equations(theta)[0].T, lower=True, overwrite_a=True)
    if failed:
        return
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    # The share of each parameter that the data, and not the prior, determines.
    determined = np.clip(1.0 - objective.ridge * np.einsum("ij,ij->j", inverse, inverse) / count, 0.0, 1.0)
    for group in groups:
        moved = (theta - objective.centre)[group.members]
        observed = determined[group.members].sum()
        group.variance = (moved @ moved + _GUESS_WEIGHT * group.guess**2) / (observed + _GUESS_WEIGHT)
    set_ridges(objective, groups, noise or objective.error(theta) * count / max(count - determined.sum(), 1.0))


def regularised_training(
    objective: StaticError,
    max_iter: int = 200,
    tol: float = 1e-4,
    *,
    groups: Sequence[Group],
    noise: float | None = None,
    damping: float = 1e-3,
    monitor: Monitor | None = None,
) -> Training:
    """Alternate a few steps of Levenberg-Marquardt with new estimates of the ridges."""
    set_ridges(objective, groups, noise or 0.1 * objective.error(objective.start))
    history = [objective.cost(objective.start)]
    reason = f"reached the limit of {max_iter} iterations"
    while (left := max_iter + 1 - len(history)) > 0:
        steps = min(_ROUND, left)
        result = levenberg_marquardt(objective, steps, 0.0, damping=damping, monitor=monitor)
        objective.start, damping = result.theta, result.damping
        history += result.history[1:]
        if len(result.history) <= steps:
            return Training(result.theta, history, result.reason)
        if result.history[0] - result.history[-1] < _ROUND * tol * result.history[-1]:
            return Training(result.theta, history, "the error stopped falling")
        if left > steps:
            estimate_ridges(objective, groups, noise)
    return Training(objective.start, history, reason)
