"""Levenberg-Marquardt, for every network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from cerebel.network.objective import Objective
from cerebel.support.arrays import Floats, Ints

Monitor = Callable[[Floats, float], str | None]
"""Called with the free parameters and the cost after each iteration. It stops training by returning a reason."""

_PATIENCE = 5
_MOST_DAMPING = 1e10
_MOST_RESTRAINT = 1e30
_EXACT = 1e-28


@dataclass(frozen=True)
class Guard:
    """A condition on theta, such as stability, and the positions of the parameters that it depends on."""

    allows: Callable[[Floats], bool]
    index: Ints


@dataclass(frozen=True)
class Training:
    """The final free parameters, the cost at the start and after each iteration, and why the trainer stopped.

    ``damping`` is given only when Levenberg-Marquardt's iterations ran out, and lets it resume.
    """

    theta: Floats
    history: list[float]
    reason: str
    damping: float | None = None


def levenberg_marquardt(
    objective: Objective,
    max_iter: int = 100,
    tol: float = 1e-4,
    *,
    damping: float = 1e-3,
    guard: Guard | None = None,
    monitor: Monitor | None = None,
) -> Training:
    """Minimise an objective by steps d = -(H + mu I)^-1 g, adapting mu by Nielsen's rule.

    Parameters
    ----------
    max_iter
        The most accepted steps.
    tol
        Stop when the cost has fallen by less than this share for each of the last few steps, on average.
    damping
        The first mu, as a share of the mean curvature.
    guard
        A condition that no step may break.
    """
    theta = objective.start
    history = [objective.cost(theta)]
    if not np.isfinite(history[0]):
        return Training(theta, history, "the starting network diverges")
    mu = 0.0
    for _ in range(max_iter):
        if history[-1] < _EXACT or not len(theta):
            return Training(theta, history, "nothing is left to fit")
        curvature, slope = objective.normal_equations(theta)
        typical = float(np.trace(curvature)) / len(theta)
        mu = max(mu or damping * typical, 1e-16 * typical)
        step = _damped_step(objective, theta, history[-1], curvature, slope, mu, _MOST_DAMPING * typical, guard)
        if step is None:
            return Training(theta, history, "no step lowers the error")
        theta, cost, mu = step
        damping = mu / typical
        history.append(cost)
        if monitor and (reason := monitor(theta, cost)):
            return Training(theta, history, reason)
        if len(history) > _PATIENCE and history[-1 - _PATIENCE] - cost < _PATIENCE * tol * cost:
            return Training(theta, history, "the error stopped falling")
    return Training(theta, history, f"reached the limit of {max_iter} iterations", damping)


def _damped_step(
    objective: Objective,
    theta: Floats,
    cost: float,
    curvature: Floats,
    slope: Floats,
    mu: float,
    most: float,
    guard: Guard | None,
) -> tuple[Floats, float, float] | None:
    """Raise mu until a step lowers the cost, giving the new parameters, their cost and the next mu."""
    growth, diagonal = 2.0, np.diag_indices(len(theta))
    restraint = np.ones(len(theta))
    while 0.0 < mu < most < np.inf:
        damped = curvature.copy()
        damped[diagonal] += mu * restraint
        _, step, failed = lapack.dposv(damped.T, -slope, lower=True, overwrite_a=True)
        trial = theta + step
        if not failed and np.isfinite(step).all():
            if guard and not guard.allows(trial):
                # Holding back only the guarded parameters lets the others go on learning at the boundary.
                if restraint.max() > _MOST_RESTRAINT:
                    return None
                restraint[guard.index] *= max(10.0, restraint.max())
                continue
            reached, promised = objective.cost(trial), step @ (mu * restraint * step - slope)
            if reached < cost and promised > 0:
                agreement = min((cost - reached) / promised, 1.0)
                return trial, reached, mu * max(0.2, 1.0 - (2.0 * agreement - 1.0) ** 3)
        mu *= growth
        growth *= 2.0
    return None
