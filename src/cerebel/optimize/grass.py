"""Grass root optimisation (doi:10.5815/ijisa.2017.05.01)."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from cerebel.optimize.problem import Callback, Problem, Seed, check_count
from cerebel.support.arrays import Floats
from cerebel.support.errors import choose
from cerebel.support.jit import kernel

_ROOT_LENGTHS = np.array([0.02, 0.02, 0.02, 0.2, 0.2, 2, 2, 2, 2, 15])
_STALLS_BEFORE_ROOTING = 3
# A learned root length holds steady when about one trial in five succeeds.
_FIRST_LENGTH, _GROWTH, _DECAY = 0.2, 2.0, 0.8
_PASSES_TO_LEARN = 30


class _Form(NamedTuple):
    adaptive: bool
    literal: bool


_FORMS = {"adaptive": _Form(True, False), "corrected": _Form(False, False), "literal": _Form(False, True)}


def gro(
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
    population: int = 30,
    form: str = "adaptive",
) -> OptimizeResult:
    """Minimise ``fun(x, *args)`` within ``bounds`` by grass root optimisation.

    Each iteration grows a population from the best point (stolons, which rescale it) and from survivors (seedlings,
    which shift them). After three iterations without gain, roots search around the best point one variable at a time.

    Parameters
    ----------
    fun, bounds, args, x0, seed, max_evals, max_iter, target, callback, vectorized
        As for `sfla`.
    population
        Plants in each iteration.
    form
        ``"literal"`` follows the paper: the worst plants survive, and a root's step includes the mean of the best
        point's coordinates. ``"corrected"`` lets the best survive and drops that mean. Both step in the variables' own
        units, which suits bounds of about +-1 to +-5. ``"adaptive"`` also steps in proportion to the bounds, learns a
        root length for each variable, and tries all the roots of a pass in one batch.

    Returns
    -------
    OptimizeResult
        As for `sfla`.
    """
    problem = Problem(fun, bounds, args, x0, vectorized)
    meadow = _Meadow(problem, np.random.default_rng(seed), choose("form", form, _FORMS))
    return problem.solve(meadow.grow(check_count("population", population, 4)), max_evals, max_iter, target, callback)


class _Meadow:
    """The paper's equations, which assume bounds of +-ul, applied about the middle of any box."""

    def __init__(self, problem: Problem, random: np.random.Generator, form: _Form) -> None:
        self.problem, self.random, self.form = problem, random, form
        self.middle, self.half = (problem.high + problem.low) / 2, (problem.high - problem.low) / 2
        self.reach = 1.0 if form.adaptive else self.half.max()
        self.learned_lengths = np.full(len(self.half), _FIRST_LENGTH)

    def grow(self, size: int) -> Iterator[None]:
        plants = self.problem.first_population(size, self.random)
        costs = self.problem.evaluate(plants)
        stalls = 0
        while True:
            before = self.problem.best_cost
            plants = self._spread(plants, costs)
            costs = np.append(before, self.problem.evaluate(plants[1:]))
            stalls = 0 if self.problem.best_cost < before else stalls + 1
            if stalls == _STALLS_BEFORE_ROOTING:
                stalls = 0
                self._root()
            yield

    def _spread(self, plants: Floats, costs: Floats) -> Floats:
        """Return the next population: the best point, its stolons, and seedlings."""
        best, stolons = self.problem.best, int(len(plants) / 2 * _stolon_share(costs))
        ranking = (-costs if self.form.literal else costs).argsort(kind="stable")
        draws = 2 * self.reach * (self.random.random((len(plants) - 1, 1)) - 0.5)
        runners = best + draws[:stolons] * (best - self.middle)
        seedlings = plants[ranking[: len(draws) - stolons]] + draws[stolons:] * self.half
        return np.concatenate([best[None], runners, seedlings]).clip(self.problem.low, self.problem.high)

    def _root(self) -> None:
        most_passes = max(len(self.half), _PASSES_TO_LEARN if self.form.adaptive else 1)
        shape = (self.random.integers(most_passes) + 1, len(self.half))
        draws = self.random.random(shape) - 0.5
        lengths = _ROOT_LENGTHS[self.random.integers(len(_ROOT_LENGTHS), size=shape)]
        for draw, length in zip(draws, lengths, strict=True):
            if self.form.adaptive:
                self._try_together(draw, length)
            else:
                self._try_in_turn(draw * length)

    def _try_in_turn(self, steps: Floats) -> None:
        problem = self.problem
        for j, step in enumerate(steps):
            trial = problem.best.copy()
            drift = (trial - self.middle).mean() if self.form.literal else 0.0
            trial[j] = min(max(trial[j] + drift + step, problem.low[j]), problem.high[j])
            problem.evaluate(trial[None])

    def _try_together(self, draws: Floats, lengths: Floats) -> None:
        """Try a step along each variable from the same point, then all the steps that helped at once."""
        start, start_cost = self.problem.best, self.problem.best_cost
        trials = _one_step_each(start, draws, lengths, self.learned_lengths, self.problem.low, self.problem.high)
        costs = self.problem.evaluate(trials)
        together = _learn_from(trials, costs, start, start_cost, lengths, self.learned_lengths)
        if len(together):
            self.problem.evaluate(together)


@kernel
def _one_step_each(start: Floats, draws: Floats, lengths: Floats, learned: Floats, low: Floats, high: Floats) -> Floats:
    """Return points (n, n) that each differ from ``start`` in one variable. Learned lengths replace the short ones."""
    trials = np.empty((len(start), len(start)))
    for j in range(len(start)):
        for i in range(len(start)):
            trials[j, i] = start[i]
        step = draws[j] * (learned[j] if lengths[j] < 1 else lengths[j]) * (high[j] - low[j]) / 2
        trials[j, j] = min(max(start[j] + step, low[j]), high[j])
    return trials


@kernel
def _learn_from(
    trials: Floats, costs: Floats, start: Floats, start_cost: float, lengths: Floats, learned: Floats
) -> Floats:
    """Adjust the learned lengths. Return the point (1, n) that joins the helpful steps, or no point if under two."""
    together, helped = np.empty((1, len(start))), 0
    for j in range(len(start)):
        together[0, j] = start[j]
        if costs[j] < start_cost:
            together[0, j] = trials[j, j]
            learned[j] *= _GROWTH
            helped += 1
        elif lengths[j] < 1:
            learned[j] = learned[j] * _DECAY if learned[j] > 1e-15 else _FIRST_LENGTH
    return together[: 1 if helped > 1 else 0]


def _stolon_share(costs: Floats) -> float:
    """Return ``mean / (mean + least)``. The paper assumes positive costs; for others use its limit, 1."""
    least = float(costs.min())
    mean = sum(costs.tolist()) / len(costs)
    return mean / (mean + least) if 0 < least <= mean < np.inf else 1.0
