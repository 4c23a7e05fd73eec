"""The two standard problems, each as (train inputs, train targets, test inputs, test targets)."""

import numpy as np


def mackey_glass():
    """Jang's benchmark: x(t + 6) from x(t - 18), x(t - 12), x(t - 6) and x(t); 500 rows train and 500 test."""
    step, delay = 0.1, 170
    x = np.zeros(delay + 11_231)
    x[delay] = 1.2

    def slope(now, past):
        return 0.2 * past / (1 + past**10) - 0.1 * now

    for k in range(delay, len(x) - 1):
        # The history jumps from 0 to 1.2 at t = 0, and the step that ends there sees only the 0.
        before, after = x[k - delay : k - delay + 2] if k >= 2 * delay else (0.0, 0.0)
        k1 = slope(x[k], before)
        k2 = slope(x[k] + step / 2 * k1, (before + after) / 2)
        k3 = slope(x[k] + step / 2 * k2, (before + after) / 2)
        k4 = slope(x[k] + step * k3, after)
        x[k + 1] = x[k] + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    series, t = x[delay::10], np.arange(118, 1118)
    X, y = series[t[:, None] + [-18, -12, -6, 0]], series[t + 6]
    return X[:500], y[:500], X[500:], y[500:]


def friedman(rows=10_000, test_rows=2000):
    """Friedman's first function of six uniform inputs, one of them unused, with noise of 0.1."""
    random = np.random.default_rng(0)
    X = random.uniform(size=(rows + test_rows, 6))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    y += 0.1 * random.standard_normal(len(y))
    return X[:rows], y[:rows], X[rows:], y[rows:]
