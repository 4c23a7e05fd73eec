"""Grass root optimisation (doi:10.5815/ijisa.2017.05.01)."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from cerebel.optimize.problem import Callback, Problem, Seed, check_count
from cerebel.support.arrays import Floats
from cerebel.support.errors import choose

_ROOT_LENGTHS = np.array([0.02, 0.02, 0.02, 0.2, 0.2, 2, 2, 2, 2, 15])
_STALLS_BEFORE_ROOTING = 3
# A learned root length holds steady when about one trial in five succeeds.
_GROWTH, _DECAY = 2.0, 0.8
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
        self.learned_lengths = np.full(len(self.half), 0.2)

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
        return self._inside(np.concatenate([best[None], runners, seedlings]))

    def _root(self) -> None:
        most_passes = max(len(self.half), _PASSES_TO_LEARN if self.form.adaptive else 1)
        shape = (self.random.integers(most_passes) + 1, len(self.half))
        draws, lengths = self.random.random(shape) - 0.5, self.random.choice(_ROOT_LENGTHS, shape)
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
        learning = lengths < 1
        moved = self._inside(start + draws * np.where(learning, self.learned_lengths, lengths) * self.half)
        trials = start[None].repeat(len(start), axis=0)
        trials.flat[:: len(start) + 1] = moved
        helped = self.problem.evaluate(trials) < start_cost
        if np.count_nonzero(helped) > 1:
            self.problem.evaluate(np.where(helped, moved, start)[None])
        self.learned_lengths *= np.where(helped, _GROWTH, np.where(learning, _DECAY, 1.0))
        self.learned_lengths[self.learned_lengths < 1e-15] = 0.2

    def _inside(self, points: Floats) -> Floats:
        return np.minimum(np.maximum(points, self.problem.low), self.problem.high)


def _stolon_share(costs: Floats) -> float:
    """Return ``mean / (mean + least)``. The paper assumes positive costs; for others use its limit, 1."""
    least = float(costs.min())
    mean = sum(costs.tolist()) / len(costs)
    return mean / (mean + least) if 0 < least <= mean < np.inf else 1.0
