"""Least-squares support vector regression."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import linalg

from cerebel.cluster.centres import sample_rows
from cerebel.models.estimator import Regressor
from cerebel.models.gaussians import add_gaussians, gaussians
from cerebel.models.trained import POSITIVE
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

MOST_ROWS = 12_000
_TUNING_ROWS = 700
_GAMMAS = np.logspace(-1, 6, 22)
_SIG2_PER_INPUT = 2.5 ** np.arange(-5, 5)


@dataclass(repr=False, eq=False)
class LSSVR(Regressor):
    """y = sum_k a_k exp(-|x - x_k|^2 / sig2) + b, over every training row x_k, on standardised inputs.

    a and b solve [[0, 1'], [1, K + I / gamma]] [b; a] = [0; y]. The model keeps every row and fitting takes the cube
    of their number, so more than 12,000 are refused.

    Parameters
    ----------
    gamma
        Larger follows the data more closely.
    sig2
        The kernel's squared width. LS-SVMlab 1.8 divides by twice its sig2, so double a value taken from there.

    Either, if not given, is chosen by leave-one-out error on up to 700 rows.

    Attributes
    ----------
    gamma_, sig2_ : float
        The values used.
    """

    gamma: float | None = None
    sig2: float | None = None

    _parameter_constraints: ClassVar[dict] = {"gamma": [POSITIVE, None], "sig2": [POSITIVE, None]}

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        n = len(inputs)
        if n > MOST_ROWS:
            raise InputError(
                f"LSSVR on {n:,} rows needs a kernel matrix of {8 * n**2 / 1e9:,.1f} GB; the limit is {MOST_ROWS:,} "
                "rows. Use RBFNetwork, whose size does not grow with the rows, or fit a sample."
            )
        self.gamma_, self.sig2_ = self._settings(inputs, targets)
        width = np.sqrt(self.sig2_ / 2)
        kernel = gaussians(inputs, inputs, width)
        kernel.flat[:: n + 1] += 1.0 / self.gamma_
        try:
            factor = linalg.cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            raise InputError(f"gamma={self.gamma_:g} is too large: the kernel matrix is singular.") from None
        solved = linalg.cho_solve(factor, np.column_stack([np.ones(n), targets]), check_finite=False)
        bias = solved[:, 1:].sum(axis=0) / solved[:, 0].sum()
        weights = solved[:, 1:] - solved[:, :1] * bias
        graph = Graph(inputs.shape[1])
        units = add_gaussians(graph, inputs, width)
        return graph.build(graph.affine(units, weights.T, bias, name="output", learned=True))

    def _settings(self, inputs: Floats, targets: Floats) -> tuple[float, float]:
        if self.gamma and self.sig2:
            return self.gamma, self.sig2
        rows = sample_rows(np.arange(len(inputs)), _TUNING_ROWS, 0)
        gammas = np.array([self.gamma]) if self.gamma else _GAMMAS
        sig2s = np.array([self.sig2]) if self.sig2 else _SIG2_PER_INPUT * inputs.shape[1]
        errors = np.array([leave_one_out(inputs[rows], targets[rows], gammas, sig2) for sig2 in sig2s])
        best_sig2, best_gamma = np.unravel_index(errors.argmin(), errors.shape)
        return float(gammas[best_gamma]), float(sig2s[best_sig2])

    def _describe(self) -> str:
        return f"LS-SVR, {self.network_.layer('units').width:,} vectors"


def leave_one_out(inputs: Floats, targets: Floats, gammas: Floats, sig2: float) -> Floats:
    """Give the mean squared leave-one-out error for each gamma, exactly, from one eigendecomposition."""
    powers, directions = linalg.eigh(gaussians(inputs, inputs, np.sqrt(sig2 / 2)), driver="evd")
    along, squares = directions.T @ np.column_stack([np.ones(len(inputs)), targets]), directions**2
    errors = []
    for gamma in gammas:
        inverse = 1.0 / (powers.clip(min=0.0) + 1.0 / gamma)
        ones, solved = np.split(directions @ (inverse[:, None] * along), [1], axis=1)
        weights = solved - ones * solved.sum(axis=0) / ones.sum()
        errors.append(np.mean((weights / ((squares @ inverse)[:, None] - ones**2 / ones.sum())) ** 2))
    return np.array(errors)
