"""MNNC, fuzzy c-means and outlier repair, beside scikit-learn and scikit-fuzzy."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from benchmarks import shapes
from benchmarks.harness import Table, best_seconds, run_peer
from cerebel import MNNC, FuzzyCMeans, RBFNetwork, SubtractiveClustering
from cerebel.cluster import repair_outliers

METHODS = {
    "MNNC": lambda count: MNNC(),
    "MNNC, literal": lambda count: MNNC(literal=True),
    "HDBSCAN": lambda count: HDBSCAN(copy=True),
    "k-means, told the count": lambda count: KMeans(count, random_state=0),
}
X = np.linspace(-4, 4, 101)
CURVE = 1.1 * (1 - X + 2 * X**2) * np.exp(-(X**2) / 2)
NOISE, UNITS, SEEDS = 0.05, 10, range(10)
PLAIN_RBF = {"width": "spacing", "elliptical": False, "linear": False}
TRAININGS = {
    "The paper's gradient descent": {
        **PLAIN_RBF,
        "tune": ("widths",),
        "solve_first": False,
        "trainer": "momentum",
        "trainer_options": {"rate": 0.09, "momentum": 0.03},
        "max_iter": 5000,
        "tol": 0,
    },
    "Least squares, the paper's widths": {**PLAIN_RBF, "tune": ()},
    "Default": {},
}


def shape_table(title, method, sets):
    def score(make, samples):
        return float(np.mean([adjusted_rand_score(y, make(len(set(y))).fit_predict(x)) for x, y in samples]))

    rows = [[name, *(score(make, samples) for make in METHODS.values())] for name, samples in sets.items()]
    rows.append(["**Mean**", *np.mean([row[1:] for row in rows], axis=0)])
    return Table(title, method, ["Set", *METHODS], [[row[0], *(f"{value:.2f}" for value in row[1:])] for row in rows])


def public_shapes(data):
    tables = {path.stem: np.loadtxt(path, delimiter=",", skiprows=1) for path in sorted(data.glob("clustering/*.csv"))}
    return shape_table(
        "Clustering public shape sets",
        "Adjusted Rand index with default settings, on sets from the SIPU, Graves and FCPS batteries as collected by "
        "Gagolewski. MNNC's constants were fitted to the synthetic sets, but these scores were in view while its "
        "method was chosen. Target: a mean at least HDBSCAN's.",
        {name: [(table[:, :2], table[:, 2])] for name, table in tables.items()},
    )


def synthetic_shapes():
    return shape_table(
        "Clustering synthetic shapes",
        "Adjusted Rand index with default settings, mean of three draws from `benchmarks/shapes.py`. MNNC's constants "
        "were fitted to other draws of these shapes. A set with one cluster scores 0 if even one row is set apart.",
        {name: [shapes.make(name, seed) for seed in range(1000, 1003)] for name in shapes.SHAPES},
    )


def scaling():
    rows = []
    for count in 10_000, 100_000, 1_000_000:
        points, truth = make_moons(count, noise=0.05, random_state=0)
        mnnc = MNNC()
        seconds = [best_seconds(partial(method.fit, points), repeats=1) for method in (mnnc, SubtractiveClustering())]
        per_step = 1e9 * seconds[0] / (count * np.log2(count))
        rows.append([count, seconds[0], per_step, adjusted_rand_score(truth, mnnc.labels_), seconds[1]])
    return Table(
        "Clustering many rows",
        "Two noisy half moons. Target: MNNC's time grows as n log n.",
        ["Rows", "MNNC, s", "ns / (n log2 n)", "Adjusted Rand index", "Subtractive clustering, s"],
        rows,
    )


def fuzzy_c_means():
    points, _ = make_blobs(100_000, 8, centers=12, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), points)
        peer = run_peer("scikit_fuzzy", path, 12, 50)
    model = FuzzyCMeans(12, max_iter=50, tol=0, m=2, random_state=0)
    seconds = best_seconds(partial(model.fit, points))
    return Table(
        "Fuzzy c-means",
        "100,000 rows of 8 columns in 12 blobs; m = 2 and 50 iterations, seeding included. Target: 10 times as fast.",
        ["Package", "Seconds", "Final objective", "Speed-up"],
        [
            [f"scikit-fuzzy {peer['version']}", peer["seconds"], peer["objective"], 1.0],
            ["cerebel", seconds, model.objective_history_[-1], peer["seconds"] / seconds],
        ],
    )


def noisy_curve(seed, outliers=0):
    random = np.random.default_rng(seed)
    y = CURVE + random.normal(0, NOISE, len(X))
    spikes = random.choice(np.arange(1, len(X) - 1), outliers, replace=False)
    y[spikes] += random.choice([-1, 1], outliers) * random.uniform(0.5, 1.5, outliers)
    return np.column_stack([X, y])


def curve_error(samples, **settings):
    predicted = RBFNetwork(UNITS, **settings).fit(samples[:, :1], samples[:, 1]).predict(X[:, None])
    return np.sqrt(np.mean((predicted - CURVE) ** 2))


def centres():
    placements = [{"centres": MNNC(ordered=True), "joint": True}, {"centres": "kmeans"}, {"centres": "random"}]
    rows = []
    for name, training in TRAININGS.items():
        ours, kmeans, random = (
            np.mean([curve_error(noisy_curve(seed), random_state=seed, **placement, **training) for seed in SEEDS[:5]])
            for placement in placements
        )
        rows.append([name, ours, kmeans, random, ours / kmeans, ours / random])
    return Table(
        "MNNC centres for an RBF network",
        f"RMSE against the true y = 1.1 (1 - x + 2 x^2) exp(-x^2 / 2), from 101 samples with noise {NOISE}; {UNITS} "
        "units, mean of 5 seeds. The paper claims up to 60% less error than with conventional centres, a ratio of 0.4.",
        ["Training", "MNNC", "k-means", "Random", "MNNC / k-means", "MNNC / random"],
        rows,
    )


def repair():
    treatments = [np.asarray, repair_outliers, partial(repair_outliers, literal=True)]
    rows = []
    for outliers in 6, 0:
        raw, repaired, literal = (
            np.mean([curve_error(treat(noisy_curve(seed, outliers))) for seed in SEEDS]) for treat in treatments
        )
        rows.append([outliers, raw, repaired, repaired / raw, literal, literal / raw])
    return Table(
        "Outlier repair",
        f"RMSE of a default RBF network on the same curve, mean of {len(SEEDS)} seeds. Outliers are off by 0.5 to 1.5. "
        "Target: the error halves with six outliers, and does not rise with none.",
        ["Outliers", "Unrepaired", "Repaired", "Ratio", "Literal repair", "Ratio"],
        rows,
    )


def run(data):
    public = [public_shapes(data)] if data else []
    return [*public, synthetic_shapes(), scaling(), fuzzy_c_means(), centres(), repair()]
