import numpy as np
import pandas as pd
import pytest

from cerebel import ANFIS, InputError, SubtractiveClustering

X = np.random.default_rng(0).uniform(-2, 2, (300, 2))
Y = np.tanh(2 * X[:, 0]) * X[:, 1]


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("membership", ["gaussian", "bell"])
@pytest.mark.parametrize("start", [{"n_rules": 6}, {"n_rules": 6, "partition": "fcm"}, {"partition": "grid"}])
def test_every_variant_fits_and_prints_its_rules(start, membership, order):
    fitted = ANFIS(membership=membership, order=order, max_iter=30, **start).fit(X[:250], Y[:250])
    assert fitted.score(X[250:], Y[250:]) > 0.99
    assert fitted.rules().lower().count("then") == fitted.n_rules_ == start.get("n_rules", 4)


def test_the_output_is_sugenos_weighted_mean():
    fitted = ANFIS(partition="grid", n_sets=(2, 3), membership="bell", scaling="none", max_iter=3).fit(X, Y)
    a, b, c = fitted.network_.layer("premises")["parameters"].T
    degrees = 1 / (1 + np.abs((X[:, [0, 0, 1, 1, 1]] - c) / a) ** (2 * b))
    strengths = (degrees[:, :2, None] * degrees[:, None, 2:]).reshape(-1, 6)
    planes = np.column_stack([X, np.ones(len(X))]) @ fitted.network_.layer("rules")["coefficients"][:, 0].T
    np.testing.assert_allclose(fitted.predict(X), (strengths * planes).sum(axis=1) / strengths.sum(axis=1), atol=1e-12)


def test_a_radius_gives_a_rule_for_each_peak():
    peaks = SubtractiveClustering(0.5).fit(np.column_stack([X, Y]))
    premises = ANFIS(radius=0.5, max_iter=0, scaling="none").fit(X, Y).network_.layer("premises")
    np.testing.assert_allclose(premises["centres"], peaks.cluster_centers_[:, :2])
    np.testing.assert_allclose(np.sqrt(0.5) / premises["gains"][0], 0.5 * np.ptp(X, axis=0) / np.sqrt(8))


def test_the_default_size_follows_the_data():
    noise = 0.05 * np.random.default_rng(1).normal(size=len(X))
    assert ANFIS().fit(X, X[:, 0] + noise).n_rules_ == 2
    assert ANFIS().fit(X, np.sin(3 * X[:, 0]) * np.sin(2 * X[:, 1]) + noise).n_rules_ >= 8


def test_plots_use_the_columns_names():
    fitted = ANFIS(3, max_iter=2).fit(pd.DataFrame(X, columns=["angle", "speed"]), Y)
    assert len(fitted.plot_memberships().data) == 6
    assert "speed" in fitted.plot_surface().to_json()


@pytest.mark.parametrize("settings", [{"n_sets": (2, 2, 2)}, {"n_sets": (2, 0)}, {"n_rules": 4}])
def test_a_bad_grid_is_refused(settings):
    with pytest.raises(InputError, match="n_sets"):
        ANFIS(partition="grid", **settings).fit(X, Y)
