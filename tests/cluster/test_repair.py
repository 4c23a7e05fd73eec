import numpy as np
import pytest

from cerebel.cluster import find_outliers, repair_outliers

X = np.linspace(-4, 4, 101)
CURVE = 1.1 * (1 - X + 2 * X**2) * np.exp(-(X**2) / 2)
SPIKES = [1, 22, 40, 41, 63, 90]


@pytest.mark.parametrize("units", [(1, 1), (1000, 0.001)])
def test_spikes_return_to_the_curve_and_nothing_else_moves(units):
    y = CURVE + np.random.default_rng(0).normal(0, 0.03, 101)
    y[SPIKES] += [1, -1.5, 2, 2, -1, 1]
    samples = np.column_stack([X, y]) * units
    repaired = repair_outliers(samples)
    assert np.flatnonzero((repaired != samples).any(axis=1)).tolist() == SPIKES
    assert np.abs(repaired[:, 1] / units[1] - CURVE).max() < 0.1


@pytest.mark.parametrize(
    "signal",
    [CURVE, np.abs(X), np.sign(X), np.abs(X % 1 - 0.5), X % 1, np.ones(9), np.array([1.0, 50]), np.round(CURVE)],
    ids=["curve", "corner", "step", "triangle", "sawtooth", "constant", "two-rows", "quantised"],
)
def test_clean_signals_are_unharmed(signal):
    np.testing.assert_array_equal(repair_outliers(signal), signal)


def test_plain_noise_is_seldom_marked():
    assert find_outliers(np.random.default_rng(0).normal(size=20_000)).mean() < 0.001


def test_a_literal_pass_moves_a_sample_to_its_triangles_centroid():
    samples = np.column_stack([np.arange(9.0), np.zeros(9)])
    samples[4, 1] = 9
    assert repair_outliers(samples, passes=1, literal=True)[4].tolist() == [4, 3]
    assert repair_outliers(samples, passes=9, literal=True)[4].tolist() == [4, 1]  # now nearer than its neighbours
