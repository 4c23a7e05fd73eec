import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from cerebel import InputError, SubtractiveClustering

CORNERS = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 1000.0]])


def three_blobs(rows):
    noise, which = make_blobs(rows, centers=np.zeros((3, 2)), random_state=0)
    return CORNERS[which] + noise * [0.4, 40]


def test_first_centres_are_the_peaks_of_the_potential():
    X = np.random.default_rng(0).random((300, 3))
    unit = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    squared = cdist(unit, unit, "sqeuclidean")
    potential = np.exp(-4 * squared / 0.5**2).sum(axis=1)
    first = potential.argmax()
    second = (potential - potential[first] * np.exp(-4 * squared[first] / 0.625**2)).argmax()
    model = SubtractiveClustering().fit(X)
    np.testing.assert_array_equal(model.cluster_centers_[:2], X[[first, second]])
    np.testing.assert_allclose(model.sigmas_, 0.5 * np.ptp(X, axis=0) / np.sqrt(8))


@pytest.mark.parametrize("rows", [300, 200_000])
def test_finds_one_centre_per_blob_whatever_the_units(rows):
    centres = SubtractiveClustering().fit(three_blobs(rows)).cluster_centers_
    assert len(centres) == 3
    assert cdist(CORNERS / [1, 100], centres / [1, 100]).min(axis=1).max() < 0.3


@pytest.mark.parametrize("count", [1, 2, 7, 40, 300])
def test_gives_exactly_the_centres_asked_for(count):
    centres = SubtractiveClustering(n_clusters=count).fit(three_blobs(300)).cluster_centers_
    assert len(np.unique(centres, axis=0)) == len(centres) == count


def test_max_clusters_is_only_a_ceiling():
    counts = [len(SubtractiveClustering(max_clusters=n).fit(three_blobs(300)).cluster_centers_) for n in (2, 9)]
    assert counts == [2, 3]


def test_stops_when_distinct_rows_run_out():
    X = np.repeat([[0.0, 5.0], [1.0, 5.0]], [99, 1], axis=0)
    model = SubtractiveClustering(n_clusters=5).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_, [[0, 5], [1, 5]])
    assert np.all(model.sigmas_ > 0)


def test_radius_may_differ_by_column():
    assert len(SubtractiveClustering([0.5, 50]).fit(three_blobs(300)).cluster_centers_) == 2
    with pytest.raises(InputError, match="or 2 of them"):
        SubtractiveClustering([0.5, 0.5, 0.5]).fit(three_blobs(30))
