"""Time and memory as the rows grow to a million."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.harness import Table, best_seconds
from benchmarks.static_problems import friedman
from cerebel import ANFIS, MLP, RBFNetwork, SFCMNetwork

SIZES = (100_000, 1_000_000)


def measure(estimator):
    seconds = []
    for rows in (100, *SIZES):  # the first loads the kernels
        X, y, X_test, y_test = friedman(rows)
        seconds.append(best_seconds(lambda X=X, y=y: estimator.fit(X, y), 1))
    rmse = float(np.sqrt(np.mean((estimator.predict(X_test) - y_test) ** 2)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [f"`{estimator}`", *seconds[1:], seconds[2] / seconds[1], peak // 10**6, rmse]


def run(data):
    # A child of the fork server starts with its own, small, peak.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, [ANFIS(), RBFNetwork(), SFCMNetwork(), MLP()]))
    return [
        Table(
            "A million rows",
            "Friedman 1, with noise 0.1. Time linear in the rows gives a ratio of at most 10. Memory is the peak of a "
            "fresh process, with Python, the libraries and the data.",
            ["Estimator", "100,000 rows (s)", "1,000,000 rows (s)", "Ratio", "Peak (MB)", "Test RMSE"],
            rows,
        )
    ]
