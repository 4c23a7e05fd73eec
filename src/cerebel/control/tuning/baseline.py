"""Tuning the PID: frog leaping over signs and decades, then a simplex search, then Levenberg-Marquardt."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize

from cerebel.control.laws.pid import open_loop
from cerebel.control.simulation import simulate
from cerebel.control.tuning.cases import USUAL, Case
from cerebel.control.tuning.cost import Cost
from cerebel.control.tuning.laws import Gains, pid_law
from cerebel.control.tuning.problem import Problem
from cerebel.network.objective import Free
from cerebel.optimize import sfla
from cerebel.support.arrays import Bools, Floats

_EVALUATIONS_PER_LOOP = 400
_STRIDE = 0.12
_SOFTENINGS = 0.85 ** np.arange(10)
# Decades of kp (whose sign is searched too), and of the integral, derivative and filter times in rows.
_DECADES = np.array([(-1.5, 2.5), (-0.5, 3.0), (-1.0, 2.3), (-1.0, 1.5)])


@dataclass(frozen=True)
class Search:
    """Where one search looks: a pairing with its likely ``signs``, and a ``band`` of the derivative times' range."""

    signs: Floats
    band: tuple[float, float]


def searches(problem: Problem, rows: int) -> list[Search]:
    """Split the search. Weak and strong derivative action make separate valleys, and one search finds only one."""
    edges = np.linspace(0, 1, 5 if len(problem.inputs) * len(problem.outputs) == 1 else 3)
    return [Search(signs, band) for signs in _pairings(problem, rows) for band in pairwise(edges)]


def _pairings(problem: Problem, rows: int) -> list[Floats]:
    """The ways to close the loops that are worth a search, each (n_inputs, n_outputs) with the likely signs.

    With as many inputs as outputs, each command gets one output: the pairs that respond most, soon or in the end.
    Otherwise every command listens to every output.
    """
    responses = np.array([_step_response(problem, i, rows) for i in range(len(problem.inputs))])
    signs = np.where(responses.sum(axis=1) < 0, -1.0, 1.0)
    if len(problem.inputs) != len(problem.outputs):
        return [signs]
    found = {}
    for horizon in (rows // 20, rows):
        strength = np.log(np.abs(responses[:, :horizon]).mean(axis=1) + 1e-12)
        order = linear_sum_assignment(strength, maximize=True)[1]
        found[tuple(order)] = signs * np.eye(len(order))[order]
    return list(found.values())


def _step_response(problem: Problem, command: int, rows: int) -> Floats:
    """The outputs after a step up in one command, less those after a step down, (rows, n_outputs) in ranges."""
    controller, runs = open_loop(problem.inputs, problem.sample_time), []
    for side in (0.25, -0.25):
        held = problem.limits.mean(axis=1) + side * problem.command_span * (np.arange(len(problem.inputs)) == command)
        outputs = simulate(problem.plant, controller, np.tile(held, (rows, 1)), substeps=problem.substeps).outputs
        runs.append(np.pad(outputs, ((0, rows - len(outputs)), (0, 0))))
    return np.clip((runs[0] - runs[1]) / problem.output_span, -3.0, 3.0)


def tune_pid(problem: Problem, cases: list[Case], search: Search, rng: np.random.Generator) -> tuple[float, Gains]:
    """Find the gains for one search, giving the logarithm of their cost too."""
    loops, count = search.signs != 0, int(np.count_nonzero(search.signs))
    bounds = np.repeat([(-1, 1), (0, 1), search.band, (0, 1)], count, axis=0)
    guess = np.concatenate([0.3 * search.signs[loops], bounds[count:].mean(axis=1)])
    # The search needs every hard run, but few usual ones, and one variant, on which all go side by side.
    few = [case for i, case in enumerate(cases) if case.group != USUAL or i % 5 == 0]
    alike = [replace(case, scenario=replace(case.scenario, plant=problem.variants[0])) for case in few]
    rough = pid_cost(problem, _decode(guess, loops), alike)
    budget = _EVALUATIONS_PER_LOOP * count

    def score(x: Floats) -> float:
        return rough.logarithm(_decode(x, loops).values)

    best = sfla(score, bounds, x0=guess, seed=rng, max_evals=budget, groups=4 + 2 * count).x
    # Friction and limits roughen the cost, so that slopes alone would stop short of the bottom of its valley.
    simplex = best - np.eye(len(best) + 1, len(best), k=-1) * _STRIDE * np.sign(best - 0.5)
    options = {"initial_simplex": simplex, "maxfev": budget // 2, "adaptive": True, "xatol": 0.005, "fatol": 0.005}
    gains = _decode(minimize(score, best, method="Nelder-Mead", bounds=[(-1, 1)] * len(best), options=options).x, loops)
    fine = pid_cost(problem, gains, cases)
    # Another variant may ring with those gains, and ringing has no useful slope to follow.
    gains = min(map(gains.softened, _SOFTENINGS), key=lambda softer: fine.logarithm(softer.values))
    fine = pid_cost(problem, gains, cases)
    law = fine.minimise(rounds=4, iterations=10)
    return fine.logarithm(fine.start), Gains.of(law, loops)


def pid_cost(problem: Problem, gains: Gains, cases: list[Case]) -> Cost:
    """The cost of a PID, starting from ``gains``."""
    law = pid_law(problem, gains)
    return Cost(problem, law, 0, Free(gains.index(law), gains.values, gains.ridge), cases)


def _decode(x: Floats, loops: Bools) -> Gains:
    """Turn a point of the search, four shares for each loop, into gains."""
    shares = np.zeros((4, *loops.shape))
    shares[:, loops] = x.reshape(4, -1)
    low, high = _DECADES.T[..., None, None]
    size, integral, derivative, smoothing = 10 ** (low + np.abs(shares) * (high - low))
    kp = np.sign(shares[0]) * size
    return Gains(loops, kp, kp / integral, kp * derivative, np.log(smoothing.max(axis=0)) / 2, np.ones(loops.shape[1]))
