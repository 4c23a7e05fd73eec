"""Free-run speed beside sysidentpy, and the default search on simulated plants."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import plants
from benchmarks.harness import Table, best_seconds, run_peer
from cerebel import MLP, NARX, StateSpace, identify


def relative_error(run, truth):
    return float(np.sqrt(np.mean((run - truth) ** 2)) / truth.std())


def free_run():
    rng = np.random.default_rng(0)
    (u, y, _), (u_test, y_test, truth) = plants.coloured_noise(rng, 2000), plants.coloured_noise(rng, 100_000)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "data.npz"), u, y, u_test, y_test, truth)
        rows = [[f"sysidentpy, degree {row[0]}", *row[1:]] for row in run_peer("sysidentpy", Path(folder, "data.npz"))]
    fastest = max(row[-1] for row in rows)
    for model in (NARX(MLP(4), 3, 3), StateSpace(2)):
        fit_seconds = best_seconds(lambda model=model: model.fit(u, y), 2)
        rate = len(u_test) / best_seconds(lambda model=model: model.simulate(u_test, y_test))
        error = relative_error(model.simulate(u_test, y_test), truth)
        rows.append([f"`{model}`", model.network_.n_parameters, fit_seconds, error, rate])
    return Table(
        "Free run",
        "A saturating actuator before a second-order lag, with coloured noise: 2,000 rows to fit and 100,000 to run. "
        "The error is RMSE over the noise-free output's deviation. Target: 30 times sysidentpy's steps per second.",
        ["Model", "Parameters", "Fit (s)", "Error", "Steps/s", "Ratio"],
        [[*row, row[-1] / fastest] for row in rows],
    )


def simulated_plants():
    rows = []
    for plant in plants.PLANTS:
        rng = np.random.default_rng(7)
        (u, y, _), (u_test, y_test, truth) = plant(rng, 1000), plant(rng, 3000)
        start = time.perf_counter()
        best = identify({"u": u, "y": y}, "u", "y").best
        seconds = time.perf_counter() - start
        linear = identify({"u": u, "y": y}, "u", "y", model="linear", effort="quick").best
        errors = [relative_error(m.simulate({"u": u_test, "y": y_test}, 20)[20:], truth[20:]) for m in (linear, best)]
        rows.append([plant.__name__.replace("_", " "), *errors, best.n_parameters, seconds])
    return Table(
        "The default search on simulated plants",
        "The plants of `benchmarks/plants.py`, logged for 1,000 noisy rows; the search uses both cores. The error is "
        "free-run RMSE on 3,000 new rows, over the noise-free output's deviation. The defaults were developed on other "
        "draws from these plants.",
        ["Plant", "Linear model", "Chosen model", "Parameters", "Fit (s)"],
        rows,
    )


def run(data):
    return [free_run(), simulated_plants()]
