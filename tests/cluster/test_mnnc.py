import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from cerebel import MNNC, InputError
from cerebel.cluster import matched_accuracy


def spirals():
    t, arm = np.tile(np.linspace(1, 9, 150), 3), np.repeat([0, 1, 2], 150)
    angle = t + 2 * np.pi * arm / 3
    return np.column_stack([t * np.cos(angle), t * np.sin(angle)]), arm


def along_a_line(*spacings):
    return np.cumsum(np.concatenate([np.full(count, step) for step, count in spacings]))[:, None] * [0.6, 0.8]


SHAPES = {
    "spirals": spirals(),
    "moons": make_moons(1000, noise=0.06, random_state=0),
    "circles": make_circles(600, noise=0.04, factor=0.5, random_state=0),
    "mixed densities": make_blobs([900, 100], centers=[[0, 0], [9, 0]], cluster_std=[0.1, 1.5], random_state=0),
    "twelve rows": make_blobs(12, centers=20 * np.eye(3), random_state=0),
    "one column": make_blobs(300, centers=[[0], [12]], random_state=0),
    "twenty columns": make_blobs(400, 20, centers=4, random_state=0),
    "many rows": make_blobs(70_000, centers=[[0, 0], [7, 0]], random_state=0),
}


@pytest.mark.parametrize("name", SHAPES)
def test_finds_shapes_with_no_settings(name):
    X, truth = SHAPES[name]
    assert adjusted_rand_score(truth, MNNC().fit_predict(X)) > 0.97


def test_beats_hdbscan_on_the_public_shape_sets(shared):
    sets = [pd.read_csv(path).to_numpy() for path in sorted((shared / "data" / "clustering").glob("*.csv"))]
    ours, theirs = (
        np.mean([adjusted_rand_score(rows[:, 2], method.fit_predict(rows[:, :2])) for rows in sets])
        for method in (MNNC(), HDBSCAN(copy=True))
    )
    assert ours > theirs


def test_order_units_and_repeats_do_not_matter():
    X, truth = SHAPES["moons"]
    picks = np.random.default_rng(0).permutation(np.append(np.arange(1000), [7] * 500))
    for scale, offset in (1e-8, 0), (1e3, 1e8):
        assert adjusted_rand_score(truth[picks], MNNC().fit_predict(X[picks] * scale + offset)) == 1


@pytest.mark.parametrize("literal", [False, True])
def test_outliers_are_marked_and_left_out_of_the_centres(literal):
    X, truth = SHAPES["circles"]
    model = MNNC(literal=literal).fit(np.vstack([X, [[5, 5], [-4, 0], [0, 9]]]))
    assert np.flatnonzero(model.outliers_).tolist() == [600, 601, 602]
    assert adjusted_rand_score(truth, model.labels_[:600]) == 1
    np.testing.assert_allclose(model.cluster_centers_, [X[model.labels_[:600] == i].mean(axis=0) for i in (0, 1)])


def test_the_literal_recipe_is_single_linkage_at_one_radius():
    X = np.random.default_rng(0).random((200, 2))
    radius = np.sort(np.linalg.norm(X[:, None] - X, axis=2))[:, 1].max()
    linkage = AgglomerativeClustering(None, linkage="single", distance_threshold=radius + 1e-9).fit_predict(X)
    assert adjusted_rand_score(linkage, MNNC(literal=True, max_outliers=0, min_cluster_size=1).fit_predict(X)) == 1


def test_the_literal_recipe_refuses_to_link_every_pair():
    X = np.vstack([np.random.default_rng(0).random((9000, 2)), [[50, 50]]])
    with pytest.raises(InputError, match="literal=False"):
        MNNC(literal=True, max_outliers=0).fit(X)


@pytest.mark.parametrize("literal", [False, True])
def test_ordered_runs_follow_the_spacing(literal):
    X = along_a_line((1, 20), (3, 20), (1, 20))
    assert np.bincount(MNNC(ordered=True, literal=literal).fit_predict(X)).tolist() == [20, 19, 21]
    assert MNNC(ordered=True, literal=literal).fit(along_a_line((0.1, 50)) + 1e6).n_clusters_ == 1


def test_a_small_run_joins_the_neighbour_that_it_spreads_less():
    labels = MNNC(ordered=True, min_cluster_size=5).fit_predict(along_a_line((1, 30), (3, 3), (1, 9)))
    assert np.bincount(labels).tolist() == [30, 12]


def test_ordered_rows_break_at_a_jump_and_skip_a_spike():
    X = along_a_line((1, 20), (50, 1), (1, 19))
    X[8, 1] += 300
    assert MNNC(ordered=True).fit_predict(X).tolist() == [0] * 8 + [-1] + [0] * 11 + [1] * 20


def test_extra_centres_divide_the_shapes_as_evenly_as_k_means():
    X, truth = SHAPES["moons"]
    model = MNNC(30).fit(X)
    assert model.n_clusters_ == 30 == len(set(zip(model.labels_, truth, strict=True)))
    spread = np.square(X - model.cluster_centers_[model.labels_]).sum()
    assert spread < 1.15 * KMeans(30, random_state=0).fit(X).inertia_


def test_fewer_centres_join_the_small_to_the_near():
    X, truth = make_blobs([200, 40, 200], centers=[[0, 0], [12, 0], [50, 0]], random_state=0)
    assert adjusted_rand_score(truth == 2, MNNC(2).fit_predict(X)) == 1


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=30), elements=st.integers(-3, 3)),
    st.sampled_from([None, 1, 4, 50]),
    st.sampled_from([None, 1, 2, 20]),
    st.booleans(),
    st.booleans(),
)
def test_any_table_gets_consistent_labels(X, count, least, ordered, literal):
    model = MNNC(count, min_cluster_size=least, ordered=ordered, literal=literal).fit(X)
    inliers = model.labels_[~model.outliers_]
    assert set(inliers) == set(range(model.n_clusters_))
    assert np.isfinite(model.cluster_centers_).all()
    if count:
        assert min(count, len(np.unique(X[~model.outliers_], axis=0))) <= model.n_clusters_ <= count
    if ordered:
        assert np.all(np.diff(inliers) >= 0)


def test_accuracy_pairs_clusters_with_classes_one_to_one():
    assert matched_accuracy(list("aabbb"), [1, 1, 0, 0, 0]) == 1
    assert matched_accuracy([0, 0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0, 0]) == 4 / 7
    assert matched_accuracy([0, 0, 0, 0], [0, 1, 2, 3]) == 0.25
