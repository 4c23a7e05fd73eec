"""Values against NumPy, and derivatives against finite differences."""

import numpy as np
import pytest
from scipy.special import softmax

from cerebel.network import Graph, Stepper
from cerebel.network.compose import history_graph
from cerebel.network.free_run import FreeRunError, Segments
from cerebel.network.jacobian import linearise
from cerebel.network.layers import OPERATIONS
from cerebel.network.objective import StaticError

RNG = np.random.default_rng(0)
X = RNG.uniform(0.2, 1.4, (300, 4))
W, B, GAINS, RULES = (
    RNG.normal(size=(5, 4)),
    RNG.normal(size=5),
    RNG.uniform(0.5, 2, (5, 4)),
    RNG.normal(size=(2, 3, 3)),
)
NUMPY = {"decay": lambda x: np.exp(-x), "round": np.rint, "atan2": np.arctan2}
BELLS = np.array([[0.5, 2.0, 0.7], [1.0, 1.2, 0.3], [0.4, 3.0, 1.0], [2.0, 0.9, 0.0]])


def distances(gains):
    return ((gains * (X[:, None] - W)) ** 2).sum(axis=2)


def numpy_op(op):
    return NUMPY.get(op) or getattr(np, op)


CASES = {
    "affine": ("affine", "", [W, B], X @ W.T + B),
    "scale": ("scale", "", [W[0], W[1]], X * W[0] + W[1]),
    "clip": ("clip", "", [[0.5] * 4, [1.0] * 4], X.clip(0.5, 1)),
    "softmin": ("softmin", "", [], softmax(-X, axis=1)),
    "normalise": ("normalise", "", [], X / X.sum(axis=1, keepdims=True)),
    "argmax": ("argmax", "", [], X.argmax(axis=1)[:, None]),
    "blend": ("blend", "", [RULES], np.einsum("nr,rok,nk->no", X[:, :2], RULES, np.c_[X[:, 2:], np.ones(len(X))])),
    "gaussian": ("membership", "gaussmf_distance", [BELLS[:, ::2]], ((X - BELLS[:, 2]) / BELLS[:, 0]) ** 2 / 2),
    "bell": (
        "membership",
        "gbellmf_distance",
        [BELLS],
        np.log1p(abs((X - BELLS[:, 2]) / BELLS[:, 0]) ** (2 * BELLS[:, 1])),
    ),
    **{
        f"distance{g.shape}": ("distance", "", [W, g], distances(g))
        for g in (GAINS, GAINS[:1], GAINS[:, :1], GAINS[:1, :1])
    },
    **{op: ("function", op, [], numpy_op(op)(X)) for op in OPERATIONS["function"]},
    **{op: ("combine", op, [], numpy_op(op)(X[:, :2], X[:, 2:])) for op in OPERATIONS["combine"]},
}


def one_layer(case):
    kind, op, arrays, _ = CASES[case]
    graph = Graph(4)
    before = graph.scale(graph.inputs, 1.0, learned=True)
    return graph.build(graph.add(kind, before, *arrays, op=op, learned=True))


def finite_differences(function, point, h=1e-7):
    return np.array(
        [(function(point + step) - function(point - step)).ravel() / (2 * h) for step in h * np.eye(len(point))]
    )


def assert_normal_equations_match(objective):
    theta = objective.start
    jacobian, residuals = finite_differences(objective.residuals, theta), objective.residuals(theta).ravel()
    curvature, slope = objective.normal_equations(theta)
    np.testing.assert_allclose(curvature, jacobian @ jacobian.T / objective.n_residuals, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(slope, jacobian @ residuals / objective.n_residuals, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(objective.gradient(theta), 2 * slope, atol=1e-12)


@pytest.mark.parametrize("case", CASES)
def test_value_in_blocks_and_row_by_row(case):
    network, expected = one_layer(case), CASES[case][3]
    step = Stepper(network)
    np.testing.assert_allclose(network.evaluate(X), expected, rtol=1e-13, atol=1e-14)
    np.testing.assert_allclose([step(row) for row in X], expected, rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize("case", CASES)
def test_derivative(case):
    network = one_layer(case)
    assert_normal_equations_match(StaticError(network, X, np.ones((len(X), network.n_outputs)), weights=X[:, :1]))


def test_tanh_and_decay_over_their_whole_range():
    x = np.r_[np.linspace(-40, 40, 20001), -1e300, 1e300]
    graph = Graph(1)
    result = graph.build([*graph.function("tanh", graph.inputs), *graph.function("decay", graph.inputs)]).evaluate(x)
    np.testing.assert_allclose(result[:, 0], np.tanh(x), atol=2e-15, rtol=0)
    np.testing.assert_allclose(result[:-2, 1], np.exp(-x[:-2]), rtol=2e-15)


def recurrent_network():
    rng = np.random.default_rng(1)
    graph = Graph(2)
    state, past = graph.state(2), graph.delay_line(graph.inputs[:1], 2).ravel()
    hidden = graph.function(
        "tanh", graph.affine([*state, *past, *graph.inputs], rng.normal(size=(3, 6)) / 3, learned=True)
    )
    following = graph.affine([*hidden, *state], rng.normal(size=(2, 5)) / 3, learned=True)
    graph.set_next(state, following)
    delayed = graph.delay_line(following[:1], 1).ravel()
    start, _, _ = history_graph(2, 2, 2)
    initialiser = start.build(start.affine(start.inputs, rng.normal(size=(5, 8)), learned=True))
    return graph.build([following[1], *delayed], initialiser)


@pytest.mark.parametrize("starts", [[2], [2, 900], [2, 5, 100, 400, 401, 1500]])
def test_free_run_sensitivities(starts):
    rng = np.random.default_rng(2)
    inputs, outputs = rng.normal(size=(3000, 2)), rng.normal(size=(3000, 2))
    outputs[50:60, 0] = np.nan
    lengths = rng.integers(1, 1400, len(starts))
    assert_normal_equations_match(
        FreeRunError(recurrent_network(), Segments(inputs, outputs, np.array(starts), lengths))
    )


def test_linearisation():
    network, point = recurrent_network(), np.linspace(-0.5, 0.5, 7)
    slots = np.r_[network.next_state, network.outputs]
    expected = finite_differences(lambda given: network.evaluate([given], slots), point).T
    a, b, c, d = linearise(network, point[:2], point[2:])
    np.testing.assert_allclose(np.block([[b, a], [d, c]]), expected, atol=1e-7)
