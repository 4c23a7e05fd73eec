import numpy as np
from sklearn.decomposition import KernelPCA

from cerebel import LandmarkKernelPCA

X = np.random.default_rng(0).normal(size=(200, 3)) @ [[1, 0.5, 0], [0, 1, 2], [0, 0, 1]]
X = (X - X.mean(axis=0)) / X.std(axis=0)
EXACT = KernelPCA(kernel="rbf", gamma=1 / (2 * 1.5**2)).fit(X)


def test_with_every_row_a_landmark_it_is_exact():
    fitted = LandmarkKernelPCA(4, n_landmarks=200, width=1.5).fit(X)
    np.testing.assert_allclose(np.abs(fitted.transform(X / 2)), np.abs(EXACT.transform(X / 2)[:, :4]), atol=1e-5)
    np.testing.assert_allclose(
        fitted.explained_variance_ratio_, EXACT.eigenvalues_[:4] / EXACT.eigenvalues_.sum(), 1e-5
    )


def test_a_few_landmarks_come_close():
    components = LandmarkKernelPCA(2, n_landmarks=30, width=1.5).fit_transform(X)
    np.testing.assert_allclose(np.abs(components), np.abs(EXACT.transform(X)[:, :2]), atol=0.03)


def test_a_share_chooses_the_count():
    held = LandmarkKernelPCA(0.9).fit(X).explained_variance_ratio_.cumsum()
    assert held[-2] < 0.9 <= held[-1]
