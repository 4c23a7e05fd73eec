import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from cerebel import FuzzyCMeans, InputError
from cerebel.cluster import memberships


def test_finds_the_published_centres_of_iris():
    centres = FuzzyCMeans(3, random_state=0).fit(load_iris().data).cluster_centers_
    published = [[5.004, 3.414, 1.483, 0.254], [5.889, 2.761, 4.364, 1.397], [6.775, 3.052, 5.647, 2.054]]
    np.testing.assert_allclose(centres[centres[:, 0].argsort()], published, atol=2e-3)


@pytest.mark.parametrize("m", [1.25, 1.3, 2, 3.5])
def test_ends_at_a_fixed_point_of_the_textbook_update(m):
    X, _ = make_blobs(700, 3, centers=4, random_state=1)
    model = FuzzyCMeans(4, m=m, tol=1e-11, max_iter=2000, random_state=0).fit(X)
    squared = cdist(X, model.cluster_centers_, "sqeuclidean")
    shares = squared ** (-1 / (m - 1))
    shares /= shares.sum(axis=1, keepdims=True)
    weights = shares**m
    np.testing.assert_allclose(model.predict_proba(X), shares, atol=1e-12)
    np.testing.assert_allclose(model.cluster_centers_, weights.T @ X / weights.sum(axis=0)[:, None], atol=1e-8)
    assert model.objective_history_[-1] == pytest.approx((weights * squared).sum())
    assert np.all(np.diff(model.objective_history_) <= 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_seeding_finds_every_blob(seed):
    X, truth = make_blobs(6000, 8, centers=12, random_state=seed)
    model = FuzzyCMeans(12, random_state=seed).fit(X)
    assert model.m_ == 2
    assert adjusted_rand_score(truth, model.labels_) > 0.99


def test_centres_stay_apart_in_many_dimensions():
    X = np.random.default_rng(0).normal(size=(1500, 24))
    assert pdist(FuzzyCMeans(6, m=2, random_state=0).fit(X).cluster_centers_).max() < 0.01
    assert pdist(FuzzyCMeans(6, random_state=0).fit(X).cluster_centers_).min() > 1


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_units_do_not_matter(scale, offset):
    X, truth = make_blobs(300, 6, centers=3, random_state=0)
    assert adjusted_rand_score(truth, FuzzyCMeans(3, random_state=0).fit_predict(X * scale + offset)) == 1


def test_a_row_on_a_centre_belongs_to_it_alone():
    np.testing.assert_allclose(memberships(np.array([[0.0, 4, 9], [0, 0, 1]]), 1.1), [[1, 0, 0], [0.5, 0.5, 0]])


def test_more_clusters_than_distinct_rows_stay_finite():
    centres = FuzzyCMeans(4, random_state=0).fit(np.repeat([[0.0], [1.0]], 10, axis=0)).cluster_centers_
    assert set(centres.ravel().round(9)) == {0, 1}


def test_zero_tolerance_runs_every_iteration():
    assert FuzzyCMeans(2, max_iter=50, tol=0).fit(load_iris().data).n_iter_ == 50


def test_refuses_too_few_rows():
    with pytest.raises(InputError, match="too few"):
        FuzzyCMeans(5).fit(np.eye(3))
