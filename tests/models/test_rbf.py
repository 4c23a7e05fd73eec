import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans

from cerebel import MNNC, InputError, RBFNetwork
from cerebel.models.gaussians import gaussians, greedy_centres

X = np.linspace(-4, 4, 101)[:, None]
Y = (1.1 * (1 - X + 2 * X**2) * np.exp(-(X**2) / 2)).ravel()


@pytest.mark.parametrize(
    "centres", ["kmeans", "random", "greedy", KMeans(), AgglomerativeClustering(), MNNC(ordered=True)], ids=str
)
def test_any_source_of_centres(centres):
    fitted = RBFNetwork(8, centres=centres, joint=True, max_iter=40).fit(X, Y)
    assert fitted.centres_.shape == (8, 1)
    assert fitted.score(X, Y) > 0.999


def test_noise_makes_no_unit():
    rows = np.array([[0.0], [0.1], [0.2], [5.0], [9.8], [9.9], [10.0]])
    fitted = RBFNetwork(centres=DBSCAN(0.1, min_samples=2), tune=()).fit(rows, rows[:, 0] ** 2)
    np.testing.assert_allclose(fitted.centres_, [[0.1], [9.9]])
    with pytest.raises(InputError, match="found no cluster"):
        RBFNetwork(centres=DBSCAN(1e-3)).fit(X, Y)


def test_given_centres_interpolate_as_scipy_does():
    rows, values = X[::10], Y[::10]
    ours = RBFNetwork(centres=rows, width=0.3, tune=(), linear=False, ridge=1e-12).fit(rows, values)
    np.testing.assert_allclose(ours.centres_, rows, atol=1e-12)
    theirs = RBFInterpolator(rows, values, kernel="gaussian", epsilon=np.sqrt(0.5) / (0.3 * rows.std()), degree=0)
    np.testing.assert_allclose(ours.predict(X[20:80]), theirs(X[20:80]), atol=0.02)


def test_greedy_agrees_with_trying_every_row():
    rows, targets, chosen = X[::4], Y[::4, None], []

    def error(k):
        design = np.column_stack([gaussians(rows, rows[[*chosen, k]], 0.7), np.ones(len(rows))])
        return np.sum((design @ np.linalg.lstsq(design, targets)[0] - targets) ** 2)

    for _ in range(4):
        chosen.append(min(range(len(rows)), key=error))
    np.testing.assert_array_equal(greedy_centres(rows, targets, 4, 0.7, 0), rows[chosen])


def test_growth_stops_at_the_target():
    rough, fine = (RBFNetwork(target_error=error, tune=()).fit(X, 100 * Y) for error in (20, 1))
    assert rough.n_units_ < fine.n_units_
    assert np.sqrt(np.mean((fine.predict(X) - 100 * Y) ** 2)) <= 1
    assert "missed" in RBFNetwork(2, target_error=1e-6, tune=()).fit(X, Y).stop_reason_


def test_the_published_start():
    centres = [[-3.0], [1.0]]
    fitted = RBFNetwork(centres=centres, width="spacing", solve_first=False, max_iter=0, scaling="none").fit(X, Y)
    np.testing.assert_allclose(np.sqrt(0.5) / fitted.network_.layer("units")["gains"], 4 / np.sqrt(2 * 2))
    assert not fitted.network_.layer("output")["weights"][:, :2].any()
