import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from cerebel import ANFIS, MLP, InputError, Linear, MLPClassifier, RBFNetwork, SFCMNetwork
from cerebel.models.cross_entropy import CrossEntropy
from cerebel.models.trainers import TRAINERS
from cerebel.network import Graph
from cerebel.network.free_run import FreeRunError, Segments
from cerebel.network.objective import StaticError

X = np.random.default_rng(0).uniform(-1, 1, (150, 2))
Y = np.sin(3 * X[:, 0]) + X[:, 1] ** 2


def parabola():
    """cost = (theta - 1)^2, from theta = 0."""
    graph = Graph(1)
    return StaticError(graph.build(graph.constant([0.0], learned=True)), np.zeros((1, 1)), np.ones((1, 1)))


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("family", [MLP, ANFIS, RBFNetwork, SFCMNetwork])
def test_every_trainer_improves_every_family(family, trainer):
    fitted = family(2, trainer=trainer, max_iter=8).fit(X, Y)
    assert 1 - fitted.score(X, Y) < fitted.history_[0]
    assert 1 - fitted.score(X, Y) == pytest.approx(fitted.history_.min(), rel=0.1)
    assert len(fitted.history_) == fitted.n_iter_ + 1 <= 9
    assert fitted.stop_reason_


@pytest.mark.parametrize("trainer", TRAINERS)
def test_an_affine_net_reaches_least_squares(trainer):
    fitted = MLP((), trainer=trainer, ridge=0, max_iter=600 if trainer == "momentum" else 100).fit(X, Y)
    np.testing.assert_allclose(fitted.predict(X), Linear(ridge=0).fit(X, Y).predict(X), atol=0.01)


@pytest.mark.parametrize("trainer", sorted(set(TRAINERS) - {"hybrid"}))
def test_trainers_serve_a_free_run(trainer):
    graph = Graph(1)
    last = graph.state(1)
    graph.set_next(last, graph.affine([*graph.inputs, *last], [[0.5, 0.1]], learned=True))
    start, inputs = graph.build(last), X[:, :1].copy()
    outputs = start.with_parameters(np.array([0.8, 0.5, 0.0])).simulate(inputs)
    objective = FreeRunError(start, Segments(inputs, outputs, np.array([0]), np.array([len(X)])))
    result = TRAINERS[trainer](objective, 1000 if trainer == "momentum" else 100)
    np.testing.assert_allclose(result.theta, [0.8, 0.5, 0.0], atol=0.02)


def test_momentum_follows_its_formula():
    # Steps: 0.1 * 0.5 * 2 = 0.1, then 0.5 * 0.1 + 0.1 * 0.5 * 1.8 = 0.14.
    assert TRAINERS["momentum"](parabola(), 2, rate=0.1, momentum=0.5).theta == pytest.approx([0.24])


def test_the_adaptive_rate_discards_a_bad_step():
    # A rate of 1.2 overshoots to 2.4 and is discarded; 0.84 reaches 1.68; then the rate is 0.882.
    history = TRAINERS["adaptive"](parabola(), 3, rate=1.2).history
    assert history == pytest.approx([1, 1, 0.68**2, (0.68 * (1 - 2 * 0.882)) ** 2])


def test_divergence_keeps_the_best_weights_and_says_so():
    fitted = MLP(trainer="momentum", trainer_options={"rate": 1e3}).fit(X, Y)
    assert "smaller rate" in fitted.stop_reason_
    assert fitted.score(X, Y) > -0.5


def test_held_out_rows_stop_overfitting():
    noise = np.random.default_rng(1).normal(size=len(X))
    fitted = MLP((20,), ridge=0, patience=6).fit(X, noise)
    assert "held-out" in fitted.stop_reason_
    assert fitted.predict(X).std() < 0.6


def test_stages_share_the_iterations_and_end_on_every_row():
    rows = np.random.default_rng(0).uniform(-1, 1, (9000, 1))
    fitted = MLP((3,), max_iter=20, tol=0).fit(rows, np.sin(4 * rows))
    assert fitted.n_iter_ == 20
    assert fitted.history_[-1] == pytest.approx(1 - fitted.score(rows, np.sin(4 * rows)))


def test_bad_settings_list_the_good_ones():
    with pytest.raises(InputError, match="hybrid"):
        MLP(trainer="adam").fit(X, Y)
    with pytest.raises(InputError, match="Did you mean 'rate'"):
        MLP(trainer="momentum", trainer_options={"rat": 1}).fit(X, Y)
    with pytest.raises(InputError, match="needs a static regressor"):
        MLPClassifier(trainer="hybrid").fit(X, Y > 0)


def test_several_outputs_give_the_full_normal_equations():
    targets = np.column_stack([Y, X[:, 0] * X[:, 1]])
    for family in (MLP, ANFIS):
        network = family(2, max_iter=1, scaling="none").fit(X, targets).network_
        graph = Graph(2)
        for layer in network.layers[:-1]:  # without "restore", each output has parameters of its own
            outputs = graph.append(layer)
        objective = StaticError(graph.build(outputs), X, targets)
        jacobian = approx_fprime(objective.start, lambda theta, o=objective: o.residuals(theta).ravel())
        curvature, slope = objective.normal_equations(objective.start)
        np.testing.assert_allclose(curvature, jacobian.T @ jacobian / targets.size, atol=1e-5)
        np.testing.assert_allclose(2 * slope, objective.gradient(objective.start), atol=1e-12)


def test_cross_entropy_has_the_right_gradient():
    graph = Graph(2)
    network = graph.build(graph.affine(graph.inputs, [[1, 2], [0, -1], [3, 0]], learned=True))
    objective = CrossEntropy(network, X, np.eye(3)[np.digitize(Y, [0, 1])])
    expected = approx_fprime(objective.start, objective.cost)
    np.testing.assert_allclose(objective.gradient(objective.start), expected, atol=1e-6)
    np.testing.assert_allclose(2 * objective.normal_equations(objective.start)[1], expected, atol=1e-6)


def test_a_classifier_without_hidden_units_is_logistic_regression():
    labels = np.digitize(Y, [0, 1])
    ours = MLPClassifier((), ridge=0, tol=1e-9).fit(X, labels)
    theirs = LogisticRegression(C=1e12, tol=1e-9).fit(X, labels)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)
