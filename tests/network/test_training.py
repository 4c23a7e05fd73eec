import numpy as np
import pytest
from scipy.optimize import least_squares

from cerebel.network import Graph
from cerebel.network.objective import Free, StaticError
from cerebel.network.training import Guard, levenberg_marquardt

X = np.random.default_rng(0).normal(size=(400, 2))


def plane():
    graph = Graph(2)
    return graph.build(graph.affine(graph.inputs, [[0.0, 0.0]], learned=True))


def test_it_finds_the_ridge_solution():
    y, design = X @ [2.0, -1.0] + np.sin(X[:, 0]), np.c_[X, np.ones(len(X))]
    result = levenberg_marquardt(StaticError(plane(), X, y, Free.of(plane(), 30.0)), tol=1e-12)
    np.testing.assert_allclose(
        result.theta, np.linalg.solve(design.T @ design + 30 * np.eye(3), design.T @ y), atol=1e-5
    )
    assert (np.diff(result.history) < 0).all()


def test_it_agrees_with_scipy_on_a_nonlinear_fit():
    graph = Graph(2)
    hidden = graph.function("tanh", graph.affine(graph.inputs, [[0.5, 0.5]], learned=True))
    network, y = graph.build(graph.affine(hidden, [[1.0]], learned=True)), np.arctan(2 * X[:, 0] + X[:, 1])
    objective = StaticError(network, X, y)
    expected = least_squares(lambda p: p[3] * np.tanh(X @ p[:2] + p[2]) + p[4] - y, objective.start, xtol=1e-12).x
    np.testing.assert_allclose(levenberg_marquardt(objective, tol=1e-12).theta, expected, atol=1e-4)


def test_the_other_parameters_go_on_learning_at_a_guard():
    guard = Guard(lambda theta: theta[0] < 0.01, np.array([0]))
    theta = levenberg_marquardt(StaticError(plane(), X, X @ [2.0, -1.0]), guard=guard).theta
    assert 0 < theta[0] < 0.01
    assert theta[1] == pytest.approx(np.polyfit(X[:, 1], X @ [1.99, -1.0], 1)[0], abs=0.01)


def test_it_says_why_it_stopped():
    objective = StaticError(plane(), X, X[:, 0] ** 2)
    assert "limit of 1 " in levenberg_marquardt(objective, max_iter=1).reason
    assert levenberg_marquardt(objective, monitor=lambda theta, cost: "asked to").reason == "asked to"
