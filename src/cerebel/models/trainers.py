"""The trainers, by name.

Each is ``trainer(objective, max_iter, tol, *, monitor, **options) -> Training`` and gives the best parameters that it
met. All but the hybrid rule suit any objective, a free run included.
"""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import OptimizeResult

from cerebel import optimize
from cerebel.network.objective import Objective
from cerebel.network.training import Monitor, Training, levenberg_marquardt
from cerebel.support.arrays import Bools, Floats
from cerebel.support.errors import InputError

Steps = Iterator[tuple[Floats, float]]

_PATIENCE = 50  # first-order methods stall and recover


def hybrid(
    objective: Objective,
    max_iter: int = 100,
    tol: float = 1e-6,
    *,
    linear: Bools | None = None,
    step: float = 0.01,
    monitor: Monitor | None = None,
) -> Training:
    """Jang's hybrid rule: least squares for the ``linear`` parameters, then a gradient step of length k for the rest.

    k starts at ``step``. It grows by 10% after four falls in a row, and shrinks by 10% after up, down, up, down.
    """
    if linear is None or not linear.any():
        raise InputError("The hybrid rule needs a static regressor, whose outputs are linear in its last layer.")

    def steps() -> Steps:
        theta, length, last, trend = objective.start, step, np.inf, ""
        while True:
            theta = _least_squares(objective, theta, linear)
            cost = objective.cost(theta)
            yield theta, cost
            if last < np.inf:
                trend += "-" if cost < last else "+"
            if factor := {"----": 1.1, "+-+-": 0.9}.get(trend[-4:]):
                length, trend = length * factor, ""
            gradient, last = objective.gradient(theta) * ~linear, cost
            theta = theta - length * gradient / (np.linalg.norm(gradient) or 1.0)

    return _follow(steps(), objective, max_iter, tol, monitor)


def _least_squares(objective: Objective, theta: Floats, linear: Bools) -> Floats:
    """Put the best values in place of the linear parameters."""
    ridge = objective.ridge[linear]
    square, slope = np.diag(ridge), ridge * (theta - objective.centre)[linear]
    for block, residuals in objective.jacobian_blocks(theta):
        block = block[linear]
        square += block @ block.T
        slope += block @ residuals
    square.flat[:: len(square) + 1] += 1e-13 * square.trace()  # binary inputs leave it singular
    solved = theta.copy()
    solved[linear] -= lapack.dposv(square.T, slope, lower=True, overwrite_a=True)[1]
    return solved


def momentum(
    objective: Objective,
    max_iter: int = 1000,
    tol: float = 1e-6,
    *,
    rate: float = 0.01,
    momentum: float = 0.9,
    monitor: Monitor | None = None,
) -> Training:
    """Gradient descent with step = momentum * last step - rate * (1 - momentum) * gradient, as MATLAB's traingdm."""

    def steps() -> Steps:
        theta, step = objective.start, np.zeros_like(objective.start)
        while True:
            step = momentum * step - rate * (1.0 - momentum) * objective.gradient(theta)
            theta = theta + step
            yield theta, objective.cost(theta)

    return _follow(steps(), objective, max_iter, tol, monitor)


def adaptive_rate(
    objective: Objective, max_iter: int = 1000, tol: float = 1e-6, *, rate: float = 0.01, monitor: Monitor | None = None
) -> Training:
    """Gradient descent as MATLAB's traingda.

    The rate grows by 5% after a fall. A step that raises the cost by over 4% is discarded, and the rate cut by 30%.
    """

    def steps() -> Steps:
        theta, pace = objective.start, rate
        cost, gradient = objective.cost(theta), objective.gradient(theta)
        while True:
            trial = theta - pace * gradient
            reached = objective.cost(trial)
            if reached > 1.04 * cost:
                pace *= 0.7
            else:
                pace *= 1.05 if reached < cost else 1.0
                theta, cost, gradient = trial, reached, objective.gradient(trial)
            yield theta, cost

    return _follow(steps(), objective, max_iter, tol, monitor)


def _follow(steps: Steps, objective: Objective, max_iter: int, tol: float, monitor: Monitor | None) -> Training:
    """Take steps, which need not all go downhill, until there is a reason to stop."""
    best, history = objective.start, [objective.cost(objective.start)]
    if not np.isfinite(history[0]):
        return Training(best, history, "the starting network diverges")
    lowest = history.copy()
    for _, (theta, cost) in zip(range(max_iter), steps, strict=False):
        if not cost <= 1e6 * history[0] + 1e-12:
            return Training(best, history, "the error grew without bound; try a smaller rate or step")
        best = theta if cost < lowest[-1] else best
        history.append(cost)
        lowest.append(min(cost, lowest[-1]))
        if monitor and (reason := monitor(theta, cost)):
            return Training(best, history, reason)
        if len(lowest) > _PATIENCE and lowest[-1 - _PATIENCE] - lowest[-1] < _PATIENCE * tol * lowest[-1]:
            return Training(best, history, "the error stopped falling")
    return Training(best, history, f"reached the limit of {max_iter} iterations")


def _swarm(search: Callable[..., OptimizeResult]) -> Callable[..., Training]:
    def train(
        objective: Objective,
        max_iter: int = 100,
        tol: float = 0.0,
        *,
        bound: float | None = None,
        seed: int = 0,
        monitor: Monitor | None = None,
        **options: Any,
    ) -> Training:
        """Search within +-``bound`` of zero, or else within 1 of the start, until the cost is ``tol`` or less."""
        start, stopped = objective.start, []
        middle, reach = (start, 1.0) if bound is None else (np.zeros_like(start), bound)
        low, high = middle - reach, middle + reach
        history = [objective.cost(start := start.clip(low, high))]

        def report(intermediate_result: OptimizeResult) -> bool:
            history.append(intermediate_result.fun)
            if monitor and (reason := monitor(intermediate_result.x, intermediate_result.fun)):
                stopped.append(reason)
            return bool(stopped)

        bounds = np.column_stack([low, high])
        found = search(
            objective.cost, bounds, x0=start, seed=seed, max_iter=max_iter, target=tol, callback=report, **options
        )
        return Training(found.x, history, stopped[0] if stopped else found.message)

    return train


_SEARCHES: dict[str, Callable[..., OptimizeResult]] = {"sfla": optimize.sfla, "gro": optimize.gro}
TRAINERS: dict[str, Callable[..., Training]] = {
    "lm": levenberg_marquardt,
    "hybrid": hybrid,
    "momentum": momentum,
    "adaptive": adaptive_rate,
    **{name: _swarm(search) for name, search in _SEARCHES.items()},
}


def option_names(trainer: str) -> list[str]:
    """The keywords of a trainer that are for its user to set."""
    functions = [TRAINERS[trainer], *([_SEARCHES[trainer]] if trainer in _SEARCHES else [])]
    names = {name for function in functions for name in inspect.getfullargspec(function).kwonlyargs}
    return sorted(names - {"monitor", "admissible", "linear", "x0", "max_iter", "target", "callback", "vectorized"})
