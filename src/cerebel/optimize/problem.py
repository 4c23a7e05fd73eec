"""What every optimiser shares: the box, the objective with its budget, and the loop that decides when to stop."""

import functools
import inspect
import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

Seed = int | np.random.Generator | None
Callback = Callable[..., bool | None]

_DEFAULT_EVALS = 30_000
_REACHED, _OUT_OF_EVALS, _OUT_OF_ITERATIONS, _CALLED_OFF, _NO_FINITE_COST = range(5)
_MESSAGES = {
    _REACHED: "Reached the target cost.",
    _OUT_OF_EVALS: "Used all of max_evals. Raise it if the history was still falling.",
    _OUT_OF_ITERATIONS: "Ran all of max_iter. Raise it if the history was still falling.",
    _CALLED_OFF: "The callback asked to stop.",
    _NO_FINITE_COST: "Every cost was NaN or infinite. Check the objective, narrow the bounds or give a valid x0.",
}


class _Finished(Exception):
    """Leaves an algorithm in mid-iteration, so that none has to watch the budget itself."""

    def __init__(self, status: int) -> None:
        self.status = status


class Problem:
    """An objective within bounds. It counts evaluations and remembers the best point."""

    def __init__(
        self, fun: Callable[..., Any], bounds: ArrayLike | Bounds, args: tuple, x0: ArrayLike | None, vectorized: bool
    ) -> None:
        self.low, self.high = _read_bounds(bounds, x0)
        self.x0 = None if x0 is None else self._read_start(x0)
        self._costs = _batched(fun, args if isinstance(args, tuple | list) else (args,), vectorized)
        self._max_evals: float = np.inf
        self._target = -np.inf
        self.nfev = 0
        self.best = self.low
        self.best_cost = np.inf

    def first_population(self, size: int, random: np.random.Generator) -> Floats:
        """Draw uniform points (size, n); the first is ``x0``, if given."""
        points = random.uniform(self.low, self.high, (size, len(self.low)))
        if self.x0 is not None:
            points[0] = self.x0
        return points

    def evaluate(self, points: Floats) -> Floats:
        """Return the cost of each row of ``points``, with infinity for NaN."""
        if self.nfev + len(points) > self._max_evals:
            points = points[: int(self._max_evals) - self.nfev]
        costs = self._costs(points.copy())  # a copy, as the objective may keep or change it
        least = costs.argmin()
        if math.isnan(costs[least]):  # argmin finds a NaN if there is one
            costs = np.fmin(costs, np.inf)
            least = costs.argmin()
        if costs[least] < self.best_cost or self.nfev == 0:
            self.best, self.best_cost = points[least].copy(), float(costs[least])
        self.nfev += len(points)
        if self.best_cost <= self._target:
            raise _Finished(_REACHED)
        if self.nfev >= self._max_evals:
            raise _Finished(_OUT_OF_EVALS)
        return costs

    def solve(
        self,
        iterations: Iterator[None],
        max_evals: int | None,
        max_iter: int | None,
        target: float,
        callback: Callback | None,
    ) -> OptimizeResult:
        """Run an algorithm, which yields after each of its iterations, until a reason to stop arises."""
        if max_evals is not None or max_iter is None:
            self._max_evals = check_count("max_evals", _DEFAULT_EVALS if max_evals is None else max_evals)
        if max_iter is not None:
            check_count("max_iter", max_iter)
        self._target = target
        wants_to_stop = _stop_test(callback)
        history: list[float] = []
        status = None
        while status is None:
            try:
                next(iterations)
            except _Finished as finished:
                status = finished.status
            history.append(self.best_cost)
            if wants_to_stop and wants_to_stop(self._result(nit=len(history))) and status is None:
                status = _CALLED_OFF
            if len(history) == max_iter and status is None:
                status = _OUT_OF_ITERATIONS
        if self.best_cost == np.inf:
            status = _NO_FINITE_COST
        success = status not in (_CALLED_OFF, _NO_FINITE_COST)
        return self._result(
            nit=len(history), history=np.array(history), status=status, success=success, message=_MESSAGES[status]
        )

    def _result(self, **more: Any) -> OptimizeResult:
        return OptimizeResult(x=self.best.copy(), fun=self.best_cost, nfev=self.nfev, **more)

    def _read_start(self, x0: ArrayLike) -> Floats:
        start = np.atleast_1d(np.asarray(x0, dtype=np.float64))
        if start.shape != self.low.shape:
            raise InputError(f"x0 has shape {start.shape}, but the bounds give {len(self.low)} variables.")
        if not np.all((self.low <= start) & (start <= self.high)):
            raise InputError("x0 lies outside the bounds.")
        return start


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return ``value`` as an integer, refusing anything but a whole number of at least ``least``."""
    if not (isinstance(value, Real) and float(value).is_integer() and float(value) >= least):
        raise InputError(f"{name} must be a whole number, at least {least}; got {value!r}.")
    return int(float(value))


def _read_bounds(bounds: ArrayLike | Bounds, x0: ArrayLike | None) -> tuple[Floats, Floats]:
    if isinstance(bounds, Bounds):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub, 0 if x0 is None else x0)[:2])
    pairs = np.array(bounds, dtype=np.float64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise InputError(f"bounds must hold one (low, high) pair per variable; got shape {pairs.shape}.")
    for index, (low, high) in enumerate(pairs):
        if not -np.inf < low <= high < np.inf:
            raise InputError(f"bounds must be finite, with low <= high; variable {index} has ({low}, {high}).")
    return pairs[:, 0].copy(), pairs[:, 1].copy()


def _batched(fun: Callable[..., Any], args: tuple | list, vectorized: bool) -> Callable[[Floats], Floats]:
    """Turn any kind of objective into a function from points (S, n) to costs (S,)."""
    each = _compiled_loop(fun) if numba.extending.is_jitted(fun) and not vectorized else None

    def costs(points: Floats) -> Floats:
        if vectorized:
            returned = fun(points.T, *args)
        else:
            returned = each(points, *args) if each else [fun(point, *args) for point in points]
        values = np.array(returned, dtype=np.float64).ravel()
        if len(values) != len(points):
            hint = f" With vectorized=True each of the columns of its {points.T.shape} input is a point."
            raise InputError(
                f"The objective must return one cost per point, not {len(values)} for {len(points)}."
                + (hint if vectorized else "")
            )
        return values

    return costs


@functools.lru_cache(maxsize=32)
def _compiled_loop(fun: Callable[..., float]) -> Callable[..., Floats]:
    # Not a cached kernel: the user's function is compiled into it.
    @numba.njit(nogil=True)
    def each(points: Floats, *args: Any) -> Floats:
        costs = np.empty(len(points))
        for row in range(len(points)):
            costs[row] = fun(points[row], *args)
        return costs

    return each


def _stop_test(callback: Callback | None) -> Callable[[OptimizeResult], bool] | None:
    """Wrap a callback in any of SciPy's forms; they are told apart by the names of the parameters."""
    if callback is None:
        return None
    names = inspect.signature(callback).parameters

    def wants_to_stop(result: OptimizeResult) -> bool:
        try:
            if "intermediate_result" in names:
                return bool(callback(intermediate_result=result))
            return bool(callback(result.x, convergence=0.0) if "convergence" in names else callback(result.x))
        except StopIteration:
            return True

    return wants_to_stop
