"""Frog leaping and grass root optimisation, beside pygmo and SciPy."""

import json
from functools import partial

import numba
import numpy as np
from scipy.optimize import differential_evolution

from benchmarks.harness import Table, best_seconds, run_peer
from cerebel.optimize import gro, sfla

DIMENSIONS, BOUND, EVALUATIONS, SEEDS = 30, 5.12, 30_000, range(5)
BOUNDS = [(-BOUND, BOUND)] * DIMENSIONS
FUNCTIONS = {
    "Sphere": lambda z: np.square(z).sum(axis=0),
    "Rastrigin": lambda z: (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=0),
    "Rosenbrock": lambda z: (100 * (z[1:] + 1 - (z[:-1] + 1) ** 2) ** 2 + z[:-1] ** 2).sum(axis=0),
    "Schwefel 1.2": lambda z: np.square(z.cumsum(axis=0)).sum(axis=0),
}


def shift(seed):
    return np.random.default_rng(100 + seed).uniform(-2.5, 2.5, DIMENSIONS)


def shifted(x, function, offset):
    return function(x - offset[:, None])


@numba.njit
def jitted_sphere(x, offset):
    total = 0.0
    for i in range(len(x)):
        total += (x[i] - offset[i]) ** 2
    return total


def scipy_de(fun, bounds, args, seed, max_evals, vectorized):
    options = {"popsize": 2, "maxiter": max_evals // (2 * DIMENSIONS) - 1, "tol": 0, "polish": False}
    return differential_evolution(fun, bounds, args, seed=seed, vectorized=vectorized, updating="deferred", **options)


def speed():
    peer = run_peer("pygmo", json.dumps(shift(0).tolist()), BOUND, EVALUATIONS)
    rows = [[f"pygmo {peer['version']} {name}", "jitted", r["rate"], r["cost"]] for name, r in peer["results"].items()]
    fastest = max(row[2] for row in rows)
    objectives = {"vectorised": (shifted, (FUNCTIONS["Sphere"], shift(0))), "jitted": (jitted_sphere, (shift(0),))}
    for name, method, kinds in [
        ("SciPy differential evolution", scipy_de, ["vectorised"]),
        ("sfla", sfla, objectives),
        ("gro", gro, objectives),
    ]:
        for kind in kinds:
            fun, args = objectives[kind]
            work = partial(method, fun, BOUNDS, args, seed=0, max_evals=EVALUATIONS, vectorized=kind == "vectorised")
            cost = float(work().fun)
            rows.append([name, kind, EVALUATIONS / best_seconds(work), cost])
    return Table(
        "Optimiser speed",
        f"Shifted {DIMENSIONS}-D sphere, {EVALUATIONS:,} evaluations, best of three runs, compilation left out. "
        "Target: twice pygmo's rate.",
        ["Optimiser", "Objective", "Evaluations/s", "Final cost", "Rate / pygmo's best"],
        [[*row, row[2] / fastest] for row in rows],
    )


def quality():
    methods = {
        "sfla": sfla,
        "sfla, the paper's settings": partial(sfla, frogs=150, groups=30, step=3, leap=1, straight=True),
        "gro": gro,
        'gro, form="corrected"': partial(gro, form="corrected"),
        'gro, form="literal"': partial(gro, form="literal"),
        "SciPy differential evolution, 60 members": scipy_de,
    }

    def median_cost(method, function):
        run = partial(method, shifted, BOUNDS, max_evals=EVALUATIONS, vectorized=True)
        return float(np.median([run((function, shift(seed)), seed=seed).fun for seed in SEEDS]))

    return Table(
        "Optimiser results",
        f"Median final cost of {len(SEEDS)} seeds after {EVALUATIONS:,} evaluations, in {DIMENSIONS} dimensions within "
        f"+-{BOUND}. Each minimum is 0, at a point shifted by U(-2.5, 2.5). The first two functions are separable, "
        "which favours `gro`.",
        ["Optimiser", *FUNCTIONS],
        [[name, *(median_cost(method, f) for f in FUNCTIONS.values())] for name, method in methods.items()],
    )


def run(data):
    return [speed(), quality()]
