import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from cerebel import LSSVR
from cerebel.models.lssvr import leave_one_out

X = np.random.default_rng(0).normal(size=(30, 2))
X = (X - X.mean(axis=0)) / X.std(axis=0)
Y = np.column_stack([np.sin(X[:, 0]) + 4, X[:, 0] * X[:, 1]])


def bordered(rows, targets, queries, gamma, sig2):
    system = np.pad(rbf_kernel(rows, gamma=1 / sig2) + np.eye(len(rows)) / gamma, (1, 0), constant_values=1)
    system[0, 0] = 0
    solution = np.linalg.solve(system, np.pad(targets, ((1, 0), (0, 0))))
    return rbf_kernel(queries, rows, gamma=1 / sig2) @ solution[1:] + solution[0]


def test_solves_the_published_system():
    np.testing.assert_allclose(LSSVR(470, 7.5).fit(X, Y).predict(X + 0.3), bordered(X, Y, X + 0.3, 470, 7.5))


def test_leave_one_out_equals_refitting():
    errors = [bordered(np.delete(X, k, 0), np.delete(Y, k, 0), X[[k]], 20, 3) - Y[k] for k in range(len(X))]
    np.testing.assert_allclose(leave_one_out(X, Y, np.array([20.0]), 3), np.mean(np.square(errors)))
