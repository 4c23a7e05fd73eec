"""Solving for a network's last layer, in which its outputs are linear."""

from dataclasses import replace

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from cerebel.network import Network
from cerebel.support.arrays import Floats

_BLOCK_ROWS = 2048
_RIDGES_PER_ROW = np.logspace(-10, 2, 49)


def solve_last_layer(network: Network, inputs: Floats, targets: Floats, ridge: float | None) -> Network:
    """Refit a final affine or blend layer, minimising the squared error + ridge * (change in its parameters)^2.

    With no ridge given, take the one with the most evidence. Memory does not grow with the rows.
    """
    layer = network.layers[-1]
    size = sum(array.size for array in layer.arrays.values()) // layer.width
    gram, moments, total = np.zeros((size, size)), np.zeros((size, layer.width)), 0.0
    for rows in gen_batches(len(inputs), _BLOCK_ROWS):
        values = network.evaluate(inputs[rows], np.concatenate([layer.inputs, network.outputs]))
        terms, missing = values[:, : -layer.width], targets[rows] - values[:, -layer.width :]
        terms = np.column_stack([terms, np.ones(len(terms))])
        if layer.kind == "blend":
            rules = len(layer["coefficients"])
            terms = (terms[:, :rules, None] * terms[:, None, rules:]).reshape(-1, size)
        gram += terms.T @ terms
        moments += terms.T @ missing
        total += np.vdot(missing, missing)
    change = ridge_solution(gram, moments, total, len(inputs), ridge).T
    if layer.kind == "blend":
        arrays = {"coefficients": layer["coefficients"] + change.reshape(layer.width, rules, -1).swapaxes(0, 1)}
    else:
        arrays = {"weights": layer["weights"] + change[:, :-1], "bias": layer["bias"] + change[:, -1]}
    return replace(network, layers=(*network.layers[:-1], replace(layer, arrays=arrays)))


def ridge_solution(gram: Floats, moments: Floats, total: float, n_rows: int, ridge: float | None) -> Floats:
    """Solve (A'A + ridge I) W = A'Y, given A'A, A'Y and the sum of Y^2. Directions that no row excites stay at 0."""
    powers, directions = linalg.eigh(gram, driver="evd")
    excited = powers > 1e-13 * powers[-1]
    powers, directions = powers[excited], directions[:, excited]
    along = directions.T @ moments
    if ridge is None:
        # -2 log(marginal likelihood) for each output, with the noise variance at its best value.
        ridges = n_rows * _RIDGES_PER_ROW[:, None]
        unexplained = total - (np.square(along).sum(axis=1) / (powers + ridges)).sum(axis=1)
        surprise = n_rows * np.log(np.maximum(unexplained, 1e-300)) + np.log1p(powers / ridges).sum(axis=1)
        ridge = ridges[surprise.argmin(), 0]
    return directions @ (along / (powers + ridge)[:, None])


def linear_fit(inputs: Floats, targets: Floats, ridge: float | None = None) -> Floats:
    """Give the weights and then the bias of the best plane, (n_outputs, n_inputs + 1). The bias has no ridge."""
    middle, level = inputs.mean(axis=0), targets.mean(axis=0)
    x, y = inputs - middle, targets - level
    weights = ridge_solution(x.T @ x, x.T @ y, np.vdot(y, y), len(x) - 1, ridge)
    return np.column_stack([weights.T, level - middle @ weights])
