"""Training the learned law, starting from the tuned PID."""

import numpy as np

from cerebel.control.tuning.cases import STEPS, USUAL, Case
from cerebel.control.tuning.cost import Cost
from cerebel.control.tuning.laws import Gains, learned_law
from cerebel.control.tuning.problem import Problem
from cerebel.network import Network
from cerebel.network.objective import Free

ROUNDS = (2, 6)
# The pull of each layer towards its start, per squared weight, on the logarithm of the cost.
_LINEAR = {"target.weights": 1e-4, "forward.weights": 1e-4, "level": 1e-4}
_NONLINEAR = {"speed.weights": 1e-3, "units": 1e-3, "correction.weights": 1e-2}
_STEP_WEIGHT = 0.1  # steps give every feature a scale, but the usual references should set it


def train(
    problem: Problem, cases: list[Case], gains: Gains, preview: int, reach: int, rng: np.random.Generator
) -> list[Network]:
    """Give the law with linear feedforward alone, and then with its units trained too, on what that leaves."""
    examples = [case.scenario.reference for case in cases if case.group == USUAL]
    examples += [_STEP_WEIGHT * case.scenario.reference for case in cases if case.group == STEPS]
    # A reference may never move, as for a robot that only balances.
    examples.append(np.outer(np.arange(len(examples[0])) > len(examples[0]) / 2, 0.01 * problem.output_span))
    laws = [learned_law(problem, gains, preview, reach, examples, rng)]
    for ridges, rounds in zip((_LINEAR, _LINEAR | _NONLINEAR), ROUNDS, strict=True):
        added = Free.of(laws[0], ridges)
        index = np.concatenate([gains.index(laws[0]), added.index])
        free = Free(index, laws[0].parameters[index], np.concatenate([gains.ridge, added.ridge]))
        laws.append(Cost(problem, laws[-1], preview, free, cases).minimise(rounds, iterations=8))
    return laws[1:]
