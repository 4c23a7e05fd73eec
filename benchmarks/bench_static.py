"""The static estimators against other packages: time to an accuracy, prediction speed, and real data."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Table, best_seconds, run_peer
from benchmarks.peers.static import LONGEST_FIT, race
from benchmarks.static_problems import friedman, mackey_glass
from cerebel import ANFIS, LSSVR, MLP, CorrelationScreen, LandmarkKernelPCA, MLPClassifier, RBFNetwork, SFCMNetwork

OURS = {
    "cerebel ANFIS, 16 rules": lambda iterations: ANFIS(16, max_iter=iterations),
    "cerebel ANFIS, 8 rules": lambda iterations: ANFIS(8, max_iter=iterations),
    "cerebel RBF, 40 units": lambda iterations: RBFNetwork(40, max_iter=iterations),
    "cerebel MLP, 17 units": lambda iterations: MLP((17,), max_iter=iterations),
}
PEERS = {"anfis-toolbox": "anfis-toolbox, 2 bell sets an input", "xanfis": "xanfis, 16 rules", "erbf": "erbf, 40 units"}
SKLEARN = "scikit-learn MLP, 17 units"


def sklearn_mlp(iterations):
    return MLPRegressor(
        hidden_layer_sizes=17, activation="tanh", solver="lbfgs", max_iter=iterations, tol=0, random_state=0
    )


def scaled_sklearn_mlp(iterations):
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), sklearn_mlp(iterations)), transformer=StandardScaler()
    )


def contest(problem, target):
    results = {name: race(make, 5, problem, target) for name, make in OURS.items()}
    results[SKLEARN] = race(scaled_sklearn_mlp, 50, problem, target)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "problem.npz"), *problem)
        return results | {label: run_peer("static", name, path, target) for name, label in PEERS.items()}


def time_to_target(title, results, target, unit=1.0):
    quickest = min(
        (x["seconds"] for name, x in results.items() if name in OURS and x["rmse"] <= target), default=np.nan
    )
    return Table(
        title,
        "Each learner's iterations double until its test error reaches the target, and only the last fit is timed. One "
        f"that has taken {LONGEST_FIT:.0f} s is stopped, so its time and ratio are lower bounds.",
        ["Learner", "Reached", "Test error", "Fit (s)", "Times cerebel's quickest"],
        [
            [name, "yes" if x["rmse"] <= target else "no", x["rmse"] / unit, x["seconds"], x["seconds"] / quickest]
            for name, x in results.items()
        ],
    )


def prediction(results, problem):
    X, y, *_ = problem
    bare = race(sklearn_mlp, 1, problem, np.inf)
    pairs = [
        ("cerebel ANFIS, 16 rules", max((results[PEERS[name]] for name in ("anfis-toolbox", "xanfis")), key=_speed)),
        ("cerebel RBF, 40 units", results[PEERS["erbf"]]),
        ("cerebel MLP, 17 units", bare),
    ]
    rows = []
    for name, peer in pairs:
        step = OURS[name](1).fit(X, y).stepper()
        once = best_seconds(lambda step=step: [step(row) for row in X], 20) / len(X)
        ours = _speed(results[name])
        rows.append([name, ours, _speed(peer), ours / _speed(peer), 1e6 * once, bare["one_row"] / once])
    return Table(
        "Prediction",
        "Four inputs, in batches of 100,000 rows. The peer is the quickest of the same kind and size; "
        f"scikit-learn's MLP runs without scalers, and took {1e6 * bare['one_row']:.0f} µs for one row.",
        ["Model", "Rows/s", "Peer's rows/s", "Ratio", "One step (µs)", "scikit-learn's one row / step"],
        rows,
    )


def _speed(result):
    return result["rows_per_second"]


def default_accuracy(series, synthetic):
    def score(estimator, problem):
        X, y, X_test, y_test = problem
        seconds = best_seconds(partial(estimator.fit, X, y), 1)
        return [float(np.sqrt(np.mean((estimator.predict(X_test) - y_test) ** 2))), seconds]

    jang = ANFIS(partition="grid", membership="bell", trainer="hybrid", ridge=0, max_iter=500)
    rows = []
    for estimator in [ANFIS(16), ANFIS(), MLP(), RBFNetwork(), SFCMNetwork(), LSSVR(), jang]:
        rmse, seconds = score(estimator, series)
        second = ["", ""] if estimator is jang else score(estimator, synthetic)
        rows.append(
            ["Jang's recipe" if estimator is jang else f"`{estimator}`", rmse / series[3].std(), seconds, *second]
        )
    return Table(
        "Static estimators at their defaults",
        "NDEI is the test RMSE over the target's deviation; Jang published 0.007. Friedman's noise is 0.1.",
        ["Estimator", "Mackey-Glass NDEI", "Fit (s)", "Friedman RMSE", "Fit (s)"],
        rows,
    )


def wall_following(data):
    train, test = (pd.read_csv(data / "mobile" / f"wall_following_{part}.csv") for part in ("train", "test"))
    X, labels = train.drop(columns="action"), train["action"]
    paper = make_pipeline(CorrelationScreen(), LandmarkKernelPCA(6, width=3), SFCMNetwork(12, m=2, fit_by="local"))
    rows = []
    for estimator in [SFCMNetwork(), SFCMNetwork(12, fit_by="joint"), MLPClassifier(), paper]:
        seconds = best_seconds(partial(estimator.fit, X, labels), 1)
        gap = pdist(estimator.centres_ / X.std().to_numpy()).min() if hasattr(estimator, "centres_") else ""
        name = "The paper's pipeline" if estimator is paper else f"`{estimator}`"
        rows.append([name, 100 * estimator.score(test[X.columns], test["action"]), gap, seconds])
    return Table(
        "Wall following",
        "24 ultrasound ranges to 4 actions, split in time order. The gap is that between the two closest centres, in "
        "standard deviations; collapsed centres would give 0.",
        ["Classifier", "Test accuracy (%)", "Gap", "Fit (s)"],
        rows,
    )


def run(data):
    series, synthetic = mackey_glass(), friedman()
    deviation = series[3].std()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        chaotic = contest(series, 0.007 * deviation)
        return [
            default_accuracy(series, synthetic),
            time_to_target("Mackey-Glass to an NDEI of 0.007", chaotic, 0.007 * deviation, deviation),
            time_to_target("Friedman 1 to an RMSE of 0.105", contest(synthetic, 0.105), 0.105),
            prediction(chaotic, series),
            *([wall_following(data)] if data else []),
        ]
