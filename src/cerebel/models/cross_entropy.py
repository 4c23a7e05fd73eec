"""What a classifier's trainer minimises."""

import numpy as np
from scipy.special import log_softmax, softmax

from cerebel.network.objective import StaticError
from cerebel.support.arrays import Floats

_NEGLIGIBLE = 1e-4


class CrossEntropy(StaticError):
    """The deviance, -2 log(probability of the true class), of a network whose outputs are the classes' scores.

    ``targets`` has a column of 0 or 1 for each class, and a residual is a probability minus its target. J'r is then
    half the gradient, as for a squared error, and the Fisher information takes the place of J'J.
    """

    def _scores(self, theta: Floats) -> Floats:
        return super().residuals(theta) + self.targets

    def residuals(self, theta: Floats) -> Floats:  # noqa: D102
        return softmax(self._scores(theta), axis=1) - self.targets

    def error(self, theta: Floats) -> float:  # noqa: D102
        return -2.0 * float(np.vdot(log_softmax(self._scores(theta), axis=1), self.targets)) / self.n_residuals

    def _products(self, theta: Floats) -> tuple[Floats, Floats]:
        """The gradient is exact. The curvature only steers, so it skips settled cases and takes single precision."""
        residuals = self.residuals(theta).T
        probabilities = (residuals + self.targets.T).clip(0.0, 1.0).astype(np.float32)
        square, slope = np.zeros((len(theta), len(theta))), np.zeros(len(theta))
        for rows, slopes in self._slopes(theta):
            slope += (slopes @ residuals[:, rows, None]).sum(axis=0)[:, 0]
            p, centred = probabilities[:, rows], slopes.astype(np.float32)
            centred -= np.einsum("kr,kpr->pr", p, centred)
            centred *= np.sqrt(p)[:, None]
            unsettled = p * (1.0 - p) ** 2 > _NEGLIGIBLE
            block = np.hstack([part.compress(cases, axis=1) for part, cases in zip(centred, unsettled, strict=True)])
            block += 1e-15  # subnormal products are slow
            square += block @ block.T
        return square, slope
