"""Ridges that are set from the data, by MacKay's evidence updates.

Each group of parameters has a Gaussian prior about its centre, and its ridge is noise variance / prior variance. Both
variances are estimated as training goes, so noisy or scarce data gets a smooth model and clean data an exact one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from cerebel.network.objective import Objective
from cerebel.network.training import Monitor, Training, levenberg_marquardt
from cerebel.support.arrays import Floats, Ints

_ROUND = 5  # iterations between estimates
_FIRST_NOISE = 0.2  # as a share of the starting error
_LEAST_NOISE = 1e-10
_FASTEST_RISE = 4.0  # a sudden strong ridge would crush every weight to zero, from where nothing recovers
_CLEAN_NOISE = 1e-4
# The noise is error / (1 - determined parameters / residuals)^_CAUTION. With MacKay's 1, small nonlinear fits overfit.
_CAUTION = 2.5


class Evidence:
    """The estimates, which carry over from one objective to the next.

    ``groups`` are positions in theta that share a prior, and ``guesses`` their expected distances from the centre. A
    classifier's ``noise`` is known to be 1.
    """

    def __init__(self, groups: Sequence[Ints], guesses: Sequence[float], noise: float | None = None) -> None:
        self.groups, self.guesses = groups, np.array(guesses)
        self.variances = self.guesses**2
        self.noise, self._noise_is_known = noise or 0.0, noise is not None

    def apply(self, objective: Objective) -> None:
        """Set the objective's ridges."""
        self.noise = max(self.noise or _FIRST_NOISE * objective.error(objective.start), _LEAST_NOISE)
        objective.ridge = np.zeros(len(objective.start))
        for members, variance in zip(self.groups, self.variances, strict=True):
            objective.ridge[members] = self.noise / variance

    def update(self, objective: Objective) -> None:
        """Estimate the variances anew at ``objective.start``, and set the ridges."""
        theta, count = objective.start, objective.n_residuals
        determined, moved = _determined(objective), np.square(theta - objective.centre)
        # A group that the data says nothing about keeps its guess if the data is clean, and a fifth of it if noisy.
        trust = np.clip(_CLEAN_NOISE / self.noise, 0.2**2, 1.0)
        for i, members in enumerate(self.groups):
            floor = trust * self.guesses[i] ** 2
            self.variances[i] = (moved[members].sum() + floor) / (determined[members].sum() + 1.0)
        if not self._noise_is_known:
            spare = max(count - determined.sum(), 1.0) / count
            self.noise = min(objective.error(theta) / spare**_CAUTION, _FASTEST_RISE * self.noise)
        self.apply(objective)

    def train(
        self, objective: Objective, max_iter: int, tol: float, *, damping: float = 1e-3, monitor: Monitor | None = None
    ) -> Training:
        """Alternate a few steps of Levenberg-Marquardt with new estimates, until neither changes much."""
        self.apply(objective)
        history, settled = [objective.cost(objective.start)], False
        while (steps := min(_ROUND, max_iter + 1 - len(history))) > 0:
            result = levenberg_marquardt(objective, steps, 0.0, damping=damping, monitor=monitor)
            objective.start, noise = result.theta, self.noise
            history += result.history[1:]
            if result.damping is None:
                return Training(result.theta, history, result.reason)
            if settled and result.history[0] - result.history[-1] < _ROUND * tol * result.history[-1]:
                return Training(result.theta, history, "the error stopped falling")
            self.update(objective)
            damping, settled = result.damping, abs(self.noise - noise) < 0.1 * noise
        return Training(objective.start, history, f"reached the limit of {max_iter} iterations")


def _determined(objective: Objective) -> Floats:
    """The share of each parameter that the data, and not the prior, determines."""
    curvature = objective.normal_equations(objective.start)[0]
    factor, failed = lapack.dpotrf(curvature.T, lower=True)
    if failed:  # rounding has outweighed a tiny ridge
        curvature.flat[:: len(curvature) + 1] *= 1.0 + 1e-5
        factor, failed = lapack.dpotrf(curvature.T, lower=True)
    inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    left_to_prior = objective.ridge * np.einsum("ij,ij->j", inverse, inverse) / objective.n_residuals
    return np.nan_to_num(1.0 - left_to_prior).clip(0.0, 1.0)
