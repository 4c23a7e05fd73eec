"""What every estimator owes its user, whatever its family."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import cerebel
from cerebel import ANFIS, LSSVR, MLP, InputError, Linear, MLPClassifier, RBFNetwork, SFCMClassifier, SFCMNetwork

DEFAULTS = [MLP(), ANFIS(), RBFNetwork(), SFCMNetwork(), LSSVR()]
QUICK = [MLP(max_iter=25), ANFIS(4, max_iter=25), RBFNetwork(6, max_iter=25), SFCMNetwork(6, max_iter=25), LSSVR()]


def name(estimator):
    return type(estimator).__name__


@pytest.fixture(params=QUICK, ids=name)
def estimator(request):
    return clone(request.param)


def saddle(rows=200, width=2, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, width))
    return X, X[:, 0] * X[:, 1] + X[:, 0]


def test_a_constant_column_is_ignored(estimator):
    X, y = saddle()
    estimator.fit(np.column_stack([X, np.full(len(X), 0.1)]), y)
    assert estimator.score(np.column_stack([X, np.full(len(X), 7.0)]), y) > 0.99


def test_a_constant_target_is_repeated(estimator):
    X, y = saddle(40)
    np.testing.assert_allclose(estimator.fit(X, np.full_like(y, 3.3)).predict(X + 1), 3.3)


def test_identical_rows_give_the_mean(estimator):
    np.testing.assert_allclose(estimator.fit(np.ones((4, 2)), [1, 2, 3, 4]).predict([[5, 5]]), 2.5, atol=0.01)


def test_integers_with_few_distinct_values(estimator):
    X = np.random.default_rng(0).integers(0, 2, (80, 2))
    assert estimator.fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1]) > 0.99


def test_units_do_not_matter(estimator):
    X, y = saddle()
    X = X * [1e-4, 1e5] + [1.0, -3e5]
    assert estimator.fit(X[:150], 1e-6 * y[:150]).score(X[150:], 1e-6 * y[150:]) > 0.99


def test_twelve_inputs(estimator):
    X, y = saddle(500, 12)
    assert estimator.fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95


def test_outputs_keep_their_shape(estimator):
    X, y = saddle(100)
    for targets in (y, y[:, None], np.column_stack([y, 100 * X[:, 1]])):
        assert estimator.fit(X, targets).predict(X).shape == targets.shape
        assert estimator.score(X, targets) > 0.99


def test_a_far_query_is_finite_and_not_zero(estimator):
    X, y = saddle(60)
    far = estimator.fit(X, y + 5).predict([[1e3, -1e3], [1e300, 1e300]])
    assert np.isfinite(far).all()
    assert far.all()


def test_saving_and_stepping_agree_with_predict(estimator, tmp_path):
    X, y = saddle(60)
    table = pd.DataFrame(X, columns=["volts", "load"])
    expected = estimator.fit(table, pd.Series(y, name="speed")).predict(table)
    cerebel.save(estimator, tmp_path / "model.json")
    model = cerebel.load(tmp_path / "model.json")
    np.testing.assert_array_equal(model.predict(table[["load", "volts"]]), expected)
    np.testing.assert_allclose(estimator.stepper()(X[3]), expected[3], atol=1e-6)
    assert (model.input_names, model.output_names) == (["volts", "load"], ["speed"])
    assert (model.inputs[1].low, model.outputs[0].high) == (X[:, 1].min(), y.max())
    assert all(word in estimator.equations() for word in ("volts", "speed"))


def test_bad_data_is_named(estimator):
    X, y = saddle(30)
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    spoilt = np.where(np.isclose(X, X[4, 1]), np.nan, X)
    for data, cause in [
        ((spoilt, y), "NaN"),
        ((X, np.full_like(y, np.inf)), "infinity"),
        ((X[:1], y[:1]), "1 sample"),
        ((X, y[:-1]), "inconsistent numbers"),
    ]:
        with pytest.raises(InputError, match=cause):
            estimator.fit(*data)
    estimator.fit(X, y)
    with pytest.raises(InputError, match="row 4, column 1"):
        estimator.predict(spoilt)
    with pytest.raises(InputError, match="expecting 2 features"):
        estimator.predict(np.ones((3, 5)))


def test_fits_in_threads_are_identical(estimator):
    X, y = saddle(100)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda twin: twin.fit(X, y).network_.parameters, [estimator, clone(estimator)])
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("default", DEFAULTS, ids=name)
def test_defaults_follow_clean_data(default):
    x = np.random.default_rng(0).uniform(-1, 1, (400, 1))
    assert clone(default).fit(x[:300], np.sin(9 * x[:300, 0])).score(x[300:], np.sin(9 * x[300:, 0])) > 0.995


@pytest.mark.parametrize("default", DEFAULTS, ids=name)
def test_defaults_do_not_follow_noise(default):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 4))
    fitted = clone(default).fit(X[:60], X[:60].sum(axis=1) + random.normal(size=60))
    assert fitted.score(X[60:], X[60:].sum(axis=1)) > 0.9


@pytest.mark.parametrize("classifier", [MLPClassifier(), SFCMClassifier(4), SFCMNetwork(4)], ids=name)
def test_labels_survive_saving(classifier, tmp_path):
    X, _ = saddle(400)
    labels = np.where(np.hypot(*X.T) < 0.5, "stop", np.where(X[:, 0] > 0, "left", "right"))
    fitted = clone(classifier).fit(X[:300], pd.Series(labels[:300]))
    assert fitted.score(X[300:], labels[300:]) > 0.9
    cerebel.save(fitted, tmp_path / "model.json")
    np.testing.assert_array_equal(cerebel.load(tmp_path / "model.json").predict(X), fitted.predict(X))


@pytest.mark.parametrize(
    ("oversized", "shape", "advice"),
    [
        (ANFIS(partition="grid", n_sets=3), (50, 12), "531,441 rules.*subtractive"),
        (ANFIS(partition="grid", n_sets=9), (50, 400), "subtractive"),
        (ANFIS(10**6), (50, 2), "fewer rules"),
        (MLP((300, 300)), (50, 2), "fewer hidden"),
        (RBFNetwork(10**6), (50, 2), "fewer units"),
        (SFCMNetwork(10**6), (50, 2), "fewer clusters"),
        (LSSVR(), (100_000, 2), "80.0 GB.*RBFNetwork"),
        (cerebel.LandmarkKernelPCA(n_landmarks=10**6), (100_000, 2), "80.0 GB"),
    ],
)
def test_too_large_is_refused(oversized, shape, advice):
    with pytest.raises(InputError, match=advice):
        oversized.fit(*saddle(*shape))


def test_linear_matches_least_squares():
    X, y = saddle(50, 3)
    fitted = Linear(ridge=0).fit(X * 40 + 3, y)
    expected = np.linalg.lstsq(np.column_stack([X * 40 + 3, np.ones(50)]), y)[0]
    np.testing.assert_allclose([*fitted.coef_, fitted.intercept_], expected)
    assert Linear().fit(X, X @ [1, 2, 3]).coef_ == pytest.approx([1, 2, 3])
