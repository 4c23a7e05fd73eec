"""Training the paper's two networks by grass root optimisation (GRO)."""

from typing import NamedTuple

import numpy as np

from cerebel import optimize
from cerebel.control.laws.guidance import kanayama_speeds
from cerebel.network import Graph, Network, Scaling, with_scaling
from cerebel.robots.rover.controllers import POSE_GAINS
from cerebel.robots.rover.plant import MOST_TORQUE, SAMPLE_TIME, TRAINING_RANGES, accelerations
from cerebel.support.arrays import Floats
from cerebel.support.jit import kernel

_SAMPLES, _HIDDEN, _ITERATIONS = 5000, 4, 1000
Samples = tuple[Floats, Floats]


class Fit(NamedTuple):
    """A trained network, its standardised cost after each iteration, and mean squared errors in its own units."""

    network: Network
    history: Floats
    training_error: float
    test_error: float
    least_squares_error: float


def _speeds(random: np.random.Generator, count: int) -> Floats:
    return random.uniform([0.0, -0.1], [0.1, 0.1], (count, 2)).T


def kinematic_samples(random: np.random.Generator) -> Samples:
    """(vd, wd, E1, E2, E3) and Kanayama's (V, W). Each E also appears negated, which keeps the fit free of bias."""
    speeds, errors = np.tile(_speeds(random, _SAMPLES // 2), 2), random.normal(0.0, 0.1, (3, _SAMPLES // 2))
    errors = np.hstack([errors, -errors])
    answers = kanayama_speeds(np.vstack([errors, speeds]), np.zeros(3), POSE_GAINS)
    return np.vstack([speeds, errors]).T, np.column_stack(answers)


def dynamic_samples(random: np.random.Generator) -> Samples:
    """The change in (v, w) over one row, then (v, w), and the random torques that made it, on a new robot each time."""
    speeds, torques = _speeds(random, _SAMPLES), random.uniform(-MOST_TORQUE, MOST_TORQUE, (2, _SAMPLES))
    robots = random.uniform(TRAINING_RANGES[0], TRAINING_RANGES[1], (_SAMPLES, 4)).T
    midway = speeds + SAMPLE_TIME / 2 * np.array(accelerations(speeds[0], speeds[1], torques, robots))
    return np.vstack(
        [SAMPLE_TIME * np.array(accelerations(midway[0], midway[1], torques, robots)), speeds]
    ).T, torques.T


def train(training: Samples, test: Samples, seed: int) -> Fit:
    """Fit 4 identity units with weights in [-1, 1]. Such a network is affine, so least squares gives its optimum."""
    scalings = [Scaling.of(values) for values in training]
    inputs, targets = (scaling.standardise(values) for scaling, values in zip(scalings, training, strict=True))
    rows = np.column_stack([inputs, np.ones(len(inputs)), targets])
    n = inputs.shape[1]
    bounds, gram = [(-1.0, 1.0)] * (_HIDDEN * (n + 1) + 2 * (_HIDDEN + 1)), rows.T @ rows / len(rows)
    found = optimize.gro(lambda w: _cost(w, gram), bounds, seed=seed, max_iter=_ITERATIONS, form="corrected")
    first, second = found.x[: _HIDDEN * (n + 1)].reshape(_HIDDEN, -1), found.x[_HIDDEN * (n + 1) :].reshape(2, -1)
    graph = Graph(n)
    hidden = graph.affine(graph.inputs, first[:, :-1], first[:, -1], name="hidden", learned=True)
    core = graph.build(graph.affine(hidden, second[:, :-1], second[:, -1], name="output", learned=True))
    network = with_scaling(core, *scalings)
    errors = [float(np.mean((network.evaluate(x) - y) ** 2)) for x, y in (training, test)]
    optimum = np.linalg.lstsq(rows[:, : n + 1], training[1])[1].sum() / targets.size
    return Fit(network, found.history, errors[0], errors[1], float(optimum))


@kernel
def _cost(weights: Floats, gram: Floats) -> float:
    """The mean squared error, from the Gram matrix of the rows (inputs, 1, two targets) and so at no cost per row."""
    width, total = len(gram) - 2, 0.0
    for output in range(2):
        second, residual = _HIDDEN * width + output * (_HIDDEN + 1), np.zeros(len(gram))
        residual[width - 1], residual[width + output] = weights[second + _HIDDEN], -1.0
        for unit in range(_HIDDEN):
            for i in range(width):
                residual[i] += weights[second + unit] * weights[unit * width + i]
        for i in range(len(gram)):
            for j in range(len(gram)):
                total += residual[i] * gram[i, j] * residual[j]
    return total / 2
