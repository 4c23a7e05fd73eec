"""What a classifier's trainer minimises."""

import numpy as np
from scipy.special import log_softmax, softmax

from cerebel.network.objective import StaticError
from cerebel.support.arrays import Floats

_IMPORTANT = 0.02  # a case's share of the information, p (1 - p)^2, is at most 0.15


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
        """The gradient is exact. The curvature only steers, so it takes single precision and samples settled cases."""
        residuals = self.residuals(theta).T
        probabilities = (residuals + self.targets.T).clip(1e-12, 1.0).astype(np.float32)
        information = probabilities * (1.0 - probabilities) ** 2 + 1e-12
        chances = np.minimum(information / min(_IMPORTANT, information.sum() / (50 * len(theta))), 1.0)
        drawn = np.random.default_rng(0).random(chances.shape) < chances
        weights = np.sqrt(probabilities / chances)
        square, slope = np.zeros((len(theta), len(theta))), np.zeros(len(theta))
        for rows, slopes in self._slopes(theta):
            slope += (slopes @ residuals[:, rows, None]).sum(axis=0)[:, 0]
            centred = slopes.astype(np.float32)
            centred += 1e-12  # subnormal products are slow
            centred -= np.einsum("kr,kpr->pr", probabilities[:, rows], centred)
            block = np.hstack(
                [part.compress(cases, axis=1) for part, cases in zip(centred, drawn[:, rows], strict=True)]
            )
            block *= weights[:, rows][drawn[:, rows]]
            block += 1e-12
            square += block @ block.T
        return square, slope
