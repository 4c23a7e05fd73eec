import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from cerebel import SFCMClassifier, SFCMNetwork

X = np.random.default_rng(0).uniform(-1, 1, (300, 2))
Y = np.abs(X[:, 0]) + X[:, 1]


@pytest.mark.parametrize("order", [0, 1])
def test_the_clustering_objective_never_rises(order):
    history = SFCMNetwork(5, m=2, order=order, fit_by="local").fit(X, Y).objective_history_
    assert len(history) > 2
    assert (np.diff(history) <= 0).all()


def test_prediction_blends_by_inverse_distance():
    fitted = SFCMNetwork(4, m=1.7, fit_by="local", scaling="none").fit(X, Y)
    shares = cdist(X, fitted.centres_) ** (-2 / 0.7)
    planes = np.column_stack([X, np.ones(len(X))]) @ fitted.network_.layer("rules")["coefficients"][:, 0].T
    np.testing.assert_allclose(fitted.predict(X), (shares * planes).sum(axis=1) / shares.sum(axis=1), atol=1e-5)
    assert np.isfinite(fitted.predict(fitted.centres_)).all()


def test_each_way_of_fitting_improves_on_the_last():
    local, joint, trained = (SFCMNetwork(4, fit_by=way).fit(X, Y).score(X, Y) for way in ("local", "joint", "trainer"))
    assert 0.95 < local < joint < trained


def test_centres_do_not_collapse_with_many_inputs():
    rows = np.random.default_rng(0).normal(size=(600, 24))
    usual, default = (SFCMClassifier(6, m=m, fit_by="joint").fit(rows, rows[:, 0] > 0) for m in (2, None))
    assert pdist(usual.centres_).min() < 0.1
    assert pdist(default.centres_).min() > 1
