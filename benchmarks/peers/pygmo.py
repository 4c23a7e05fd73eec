"""Time pygmo on a shifted sphere. Arguments: the shift as JSON, the bound, and the number of evaluations."""

import json
import sys
import time

import numba
import numpy as np
import pygmo

shift, bound, evaluations = np.array(json.loads(sys.argv[1])), float(sys.argv[2]), int(sys.argv[3])
POPULATION = 50


@numba.njit
def sphere(x):
    total = 0.0
    for i in range(len(x)):
        total += (x[i] - shift[i]) ** 2
    return total


class Sphere:
    def fitness(self, x):
        return (sphere(x),)

    def get_bounds(self):
        return [-bound] * len(shift), [bound] * len(shift)


def run(method):
    start = time.perf_counter()
    algorithm = pygmo.algorithm(method(gen=evaluations // POPULATION - 1, seed=0))
    population = algorithm.evolve(pygmo.population(Sphere(), POPULATION, seed=0))
    return {"rate": population.problem.get_fevals() / (time.perf_counter() - start), "cost": population.champion_f[0]}


results = {
    name: max((run(getattr(pygmo, name)) for _ in range(3)), key=lambda result: result["rate"])
    for name in ("de", "sade", "pso")
}
print(json.dumps({"version": pygmo.__version__, "results": results}))
