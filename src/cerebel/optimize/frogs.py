"""Shuffled frog leaping (Eusuff and Lansey)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from cerebel.optimize.problem import Callback, Problem, Seed, check_count
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError
from cerebel.support.jit import kernel

# What a group's worst frog tries, in order, until something helps.
_TO_GROUP_BEST, _TO_OVERALL_BEST, _REDRAW = range(3)
_STAGES = 3
_GROUPS, _GROUP_SIZE = 30, 4


def sfla(
    fun: Callable[..., Any],
    bounds: ArrayLike | Bounds,
    args: tuple = (),
    *,
    x0: ArrayLike | None = None,
    seed: Seed = None,
    max_evals: int | None = None,
    max_iter: int | None = None,
    target: float = -np.inf,
    callback: Callback | None = None,
    vectorized: bool = False,
    frogs: int | None = None,
    groups: int | None = None,
    group_iter: int = 5,
    step: ArrayLike = np.inf,
    leap: float = 2.0,
    straight: bool = False,
) -> OptimizeResult:
    """Minimise ``fun(x, *args)`` within ``bounds`` by shuffled frog leaping.

    Each iteration ranks the frogs and deals them into groups. In each group, ``group_iter`` times, the worst frog
    moves by ``clip(U(0, leap) * (best - worst), -step, step)``. If that is no better it aims at the best frog of all,
    and failing that it is redrawn. Groups leap side by side, so a vectorised objective gets one point from each.

    Parameters
    ----------
    fun
        The cost of a point (n,). NaN counts as infinitely bad. A Numba function is called from a compiled loop.
    bounds
        One finite (low, high) pair per variable, or a `scipy.optimize.Bounds`. No point outside is evaluated.
    args
        Further arguments for ``fun``.
    x0
        A point to include in the first population. The result is never worse.
    seed
        An integer or a `numpy.random.Generator`.
    max_evals, max_iter
        Most points to evaluate, and most iterations. With neither, ``max_evals`` is 30,000.
    target
        Stop once the cost is this low.
    callback
        Called after each iteration as ``callback(x)``, or as ``callback(intermediate_result)`` if its parameter has
        that name. It stops the search by returning True or raising `StopIteration`.
    vectorized
        If true, ``fun`` takes points as the columns of an (n, S) array and returns (S,) costs.
    frogs, groups
        Size of the population, and number of groups: by default 30 groups of 4. More search wider and settle later.
    group_iter
        Moves in each group between shuffles.
    step
        Longest move along each variable: one number, or one per variable.
    leap
        With the published 1 no frog passes its target, so the frogs bunch and stall.
    straight
        Draw one random number a leap, as published, and not one per variable.

    Returns
    -------
    OptimizeResult
        ``x``, ``fun``, ``nfev``, ``nit``, ``history`` (the best cost after each iteration), and why it stopped in
        ``status`` and ``message``. ``success`` is false if the callback stopped it or no cost was finite.
    """
    problem = Problem(fun, bounds, args, x0, vectorized)
    if groups is None:
        groups = _GROUPS if frogs is None else max(1, check_count("frogs", frogs) // _GROUP_SIZE)
    groups = check_count("groups", groups)
    frogs = _GROUP_SIZE * groups if frogs is None else check_count("frogs (two or more a group)", frogs, 2 * groups)
    longest = np.asarray(step, dtype=np.float64)
    if longest.shape not in {(), problem.low.shape} or not (np.all(longest > 0) and 0 < leap < np.inf):
        raise InputError(f"leap and step must be positive, with one step or one per variable; got {leap}, {step!r}.")
    limits = np.stack(np.broadcast_arrays(problem.low, problem.high, longest))
    moves = check_count("group_iter", group_iter)
    iterations = _shuffles(problem, np.random.default_rng(seed), frogs, groups, moves, limits, float(leap), straight)
    return problem.solve(iterations, max_evals, max_iter, target, callback)


def _shuffles(
    problem: Problem,
    random: np.random.Generator,
    size: int,
    groups: int,
    moves: int,
    limits: Floats,
    leap: float,
    straight: bool,
) -> Iterator[None]:
    frogs = problem.first_population(size, random)
    costs = problem.evaluate(frogs)
    while True:
        ranking = costs.argsort(kind="stable")
        frogs, costs = frogs[ranking], costs[ranking]  # frog i now belongs to group i % groups
        progress = np.zeros(groups, dtype=np.int64)
        busy = np.arange(groups)
        while len(busy):
            trials = random.random((len(busy), frogs.shape[1]))
            _propose(frogs, costs, progress, busy, problem.best, limits, leap, bool(straight), trials)
            busy = _accept(frogs, costs, progress, busy, trials, problem.evaluate(trials), moves)
        yield


@kernel
def _propose(
    frogs: Floats,
    costs: Floats,
    progress: Ints,
    busy: Ints,
    overall_best: Floats,
    limits: Floats,
    leap: float,
    straight: bool,
    trials: Floats,
) -> None:
    """Turn each row of ``trials``, which holds U(0, 1) draws, into the next point for one of the ``busy`` groups.

    A group's ``progress`` is its finished moves times the number of stages, plus its present stage.
    """
    for row, group in enumerate(busy):
        best, worst = _best_and_worst(costs, group, len(progress))
        stage = progress[group] % _STAGES
        aim = frogs[best] if stage == _TO_GROUP_BEST else overall_best
        first_draw = trials[row, 0]
        for j in range(frogs.shape[1]):
            low, high, longest = limits[0, j], limits[1, j], limits[2, j]
            if stage == _REDRAW:
                place = low + trials[row, j] * (high - low)
            else:
                move = leap * (first_draw if straight else trials[row, j]) * (aim[j] - frogs[worst, j])
                place = frogs[worst, j] + min(max(move, -longest), longest)
            trials[row, j] = min(max(place, low), high)


@kernel
def _accept(
    frogs: Floats, costs: Floats, progress: Ints, busy: Ints, trials: Floats, trial_costs: Floats, moves: int
) -> Ints:
    """Move the frogs whose trials count, and return the groups that have moves left."""
    still_busy, count = np.empty_like(busy), 0
    for row, group in enumerate(busy):
        worst = _best_and_worst(costs, group, len(progress))[1]
        stage = progress[group] % _STAGES
        if trial_costs[row] < costs[worst] or stage == _REDRAW:
            costs[worst] = trial_costs[row]
            for j in range(frogs.shape[1]):
                frogs[worst, j] = trials[row, j]
            progress[group] += _STAGES - stage
        else:
            progress[group] += 1
        if progress[group] < _STAGES * moves:
            still_busy[count] = group
            count += 1
    return still_busy[:count]


@kernel
def _best_and_worst(costs: Floats, group: int, groups: int) -> tuple[int, int]:
    best = worst = group
    for frog in range(group + groups, len(costs), groups):
        if costs[frog] < costs[best]:
            best = frog
        if costs[frog] >= costs[worst]:
            worst = frog
    return best, worst
