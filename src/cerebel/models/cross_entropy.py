"""What a classifier's trainer minimises."""

from collections.abc import Iterator

import numpy as np
from scipy.special import log_softmax

from cerebel.network.objective import Objective, StaticError
from cerebel.support.arrays import Floats


class CrossEntropy(StaticError):
    """The deviance, -2 log(probability of the true class), of a network whose outputs are the classes' scores.

    ``targets`` has a column of 0 or 1 for each class. The Jacobian and residuals are those of Fisher scoring, so
    every trainer serves unchanged: J'r is half the gradient, and J'J the Fisher information.
    """

    def _log_probabilities(self, theta: Floats) -> Floats:
        return log_softmax(self.residuals(theta) + self.targets, axis=1)

    def error(self, theta: Floats) -> float:  # noqa: D102
        return -2.0 * float(np.vdot(self._log_probabilities(theta), self.targets)) / self.n_residuals

    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:  # noqa: D102
        probabilities = np.exp(self._log_probabilities(theta).clip(min=-60.0)).T
        for rows, slopes in self._slopes(theta):
            p = probabilities[:, rows]
            slopes -= np.einsum("kr,kpr->pr", p, slopes)
            root = np.sqrt(p)
            slopes *= root[:, None]
            yield from zip(slopes, (p - self.targets[rows].T) / root, strict=True)

    def _products(self, theta: Floats) -> tuple[Floats, Floats]:
        return Objective._products(self, theta)  # every score moves every probability, so no column is zero
