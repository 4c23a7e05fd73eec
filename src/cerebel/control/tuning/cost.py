"""The one cost by which both controllers are tuned and compared.

    cost = product over groups of (mean squared error)^share (calm^2 + mean squared command change)^chatter_share

A product has no units, so halving the error on steps is worth the same whether steps are ten or a thousand times
harder than the reference. It is the same for every plant, with no weights for the user to set.
"""

from collections.abc import Iterator

import numpy as np

from cerebel.control.tuning.cases import GROUPS, Case
from cerebel.control.tuning.loops import closed_loop
from cerebel.control.tuning.problem import Problem
from cerebel.network import Network
from cerebel.network.objective import Free, Objective, substitute
from cerebel.network.training import levenberg_marquardt
from cerebel.support.arrays import Floats

_TOLERANCE, _HEADWAY = 1e-3, 0.02
_EXACT = 1e-7
_MOST_INFLUENCE = 10.0
_LOST = 3.0  # ranges; a larger error counts as this, so that a loop which is lost later costs less


class Cost(Objective):
    """The cost of a law's ``free`` parameters over some cases.

    Near any point its logarithm is a weighted sum of squares, with each factor weighted by the inverse of
    its present size. Levenberg-Marquardt steps on that. ``theta`` holds the parameters over their ``units``.
    """

    n_residuals = 1
    wary = True
    _level = 0.0

    def __init__(self, problem: Problem, law: Network, preview: int, free: Free, cases: list[Case]) -> None:
        self.law, self.index, self.centre, self.ridge = law, free.index, free.centre, free.ridge
        self.start, self._counts = law.parameters[free.index], [len(problem.outputs), len(problem.inputs)]
        self.units, self._n_cases = np.ones(len(self.start)), len(cases)
        batches = [[case for case in cases if case.scenario.plant is plant] for plant in problem.variants]
        self._loops = [
            closed_loop(problem, law, preview, free.index, [case.scenario for case in batch])
            for batch in batches
            if batch
        ]
        self._spans = np.concatenate([problem.output_span, problem.command_span])
        # One row for each group, whose product with a signal is its mean over that group's scored rows.
        self._means = np.hstack([_scored_rows(case) for batch in batches for case in batch])
        self._means /= self._means.sum(axis=1, keepdims=True)
        self._shares = np.array([(group.share, group.chatter_share) for group in GROUPS])
        self._floors = np.array([(_EXACT**2, group.calm**2) for group in GROUPS])

    def _signals(self, theta: Floats) -> Floats:
        signals = np.vstack([loop.residuals(theta * self.units) for loop in self._loops]) / self._spans
        return np.fmax(np.fmin(signals, _LOST), -_LOST)

    def squares(self, theta: Floats) -> Floats:
        """The mean squared error and command change, in ranges, (group, 2)."""
        squares = self._means @ self._signals(theta) ** 2
        return np.column_stack([part.mean(axis=1) for part in np.hsplit(squares, self._counts[:1])])

    def logarithm(self, theta: Floats) -> float:
        """The logarithm of the cost, without its ridge."""
        return float(np.sum(self._shares * np.log(self.squares(theta) + self._floors)))

    def holds(self) -> bool:
        """Whether the starting law keeps every run from being lost."""
        return bool((np.abs(self._signals(self.start)) < _LOST).all())

    def cost(self, theta: Floats) -> float:  # noqa: D102
        # Relative to the cost at some earlier point, since the trainer takes a tiny cost for an exact fit.
        with np.errstate(over="ignore"):
            return float(np.exp(self.logarithm(theta) - self._level + self.ridge @ (theta - self.centre) ** 2))

    def _weights(self, theta: Floats) -> Floats:
        by_group = self._shares / (self.squares(theta) + self._floors) / self._counts
        return np.repeat(np.sqrt(self._means.T @ by_group), self._counts, axis=1)

    def residuals(self, theta: Floats) -> Floats:  # noqa: D102
        return self._signals(theta) * self._weights(theta)

    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:  # noqa: D102
        weights, done = (self._weights(theta) / self._spans).ravel(), 0
        for loop in self._loops:
            for slopes, signals in loop.jacobian_blocks(theta * self.units):
                own = weights[done : done + len(signals)]
                done += len(signals)
                slopes *= own
                slopes *= self.units[:, None]
                yield slopes, signals * own

    def _products(self, theta: Floats) -> tuple[Floats, Floats]:
        """J'J and J'r. When ``wary``, no run may outweigh the others by much.

        Huge slopes mark a run at the edge of stability, which must be heeded; but also one that rings chaotically
        against its limits, where they say nothing of where to go and would stop every step.
        """
        if not self.wary:
            return super()._products(theta)
        n, done, size = len(theta), 0, self._means.shape[1] * len(self._spans) // self._n_cases
        squares, slopes = np.zeros((self._n_cases, n, n)), np.zeros((self._n_cases, n))
        for block, residuals in self.jacobian_blocks(theta):
            for case in range(done // size, (done + len(residuals) - 1) // size + 1):
                own = slice(max(case * size - done, 0), (case + 1) * size - done)
                squares[case] += block[:, own] @ block[:, own].T
                slopes[case] += block[:, own] @ residuals[own]
            done += len(residuals)
        strengths = np.trace(squares, axis1=1, axis2=2)
        sound = np.isfinite(strengths) & (strengths > 0)
        if not sound.any():
            return np.zeros((n, n)), np.zeros(n)
        trust = np.minimum(1.0, _MOST_INFLUENCE * np.median(strengths[sound]) / strengths[sound])
        return np.tensordot(trust, squares[sound], 1), trust @ slopes[sound]

    def normal_equations(self, theta: Floats) -> tuple[Floats, Floats]:  # noqa: D102
        curvature, slope = super().normal_equations(theta)
        return curvature * self.cost(theta), slope * self.cost(theta)

    def network_at(self, theta: Floats) -> Network:  # noqa: D102
        return self.law.with_parameters(substitute(self.law, self.index, theta * self.units))

    def minimise(self, rounds: int, iterations: int) -> Network:
        """Train from ``start``. Gains differ by many decades, so each round first measures them by their effect."""
        stalled = False
        for _ in range(rounds):
            effects = np.sqrt(np.diag(super().normal_equations(self.start)[0])) / self.units
            change = 1 / np.fmax(effects, 1.0) / self.units
            self.units, self.ridge = self.units * change, self.ridge * change**2
            self.start, self.centre = self.start / change, self.centre / change
            self._level = self.logarithm(self.start)
            trained = levenberg_marquardt(self, iterations, _TOLERANCE, damping=1e-2)
            self.start = trained.theta
            stalled, again = not trained.history[-1] < (1 - _HEADWAY) * trained.history[0], stalled
            if stalled and again:
                break
            self.wary ^= stalled
        return self.network_at(self.start)


def _scored_rows(case: Case) -> Floats:
    scored = np.arange(len(case.scenario.reference)) >= case.lead_in
    return np.outer([group == case.group for group in GROUPS], scored).astype(np.float64)
