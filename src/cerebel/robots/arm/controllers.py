"""The arm's controllers, and the two ways to train the paper's network."""

from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from cerebel import optimize
from cerebel.control import Controller, Run, Scenario, computed_torque, sliding_mode
from cerebel.network import Graph, Network
from cerebel.robots.arm.plant import ANGLES, LIMITS, SAMPLE_TIME, TORQUES, nominal_model
from cerebel.support.arrays import Floats
from cerebel.support.parallel import Progress, no_progress, run_tasks

SETTLED = slice(round(2.0 / SAMPLE_TIME), None)
ROUNDS = 8
_WIRING: dict[str, Any] = {"sample_time": SAMPLE_TIME, "measured": ANGLES, "commands": TORQUES, "limits": LIMITS}
_WEIGHT_BOUND = 5.0
_RECIPE: dict[str, Any] = {"frogs": 150, "groups": 30, "group_iter": 5, "step": 3.0, "leap": 1.0, "straight": True}


def pid() -> Controller:
    """The baseline: computed torque with all three poles of the error at -20 rad/s."""
    return computed_torque(nominal_model(), 1200.0, 60.0, 8000.0, description="computed-torque PID", **_WIRING)


def sliding(description: str, **options: Any) -> Controller:
    """The paper's fast terminal sliding mode. ``options`` go to ``sliding_mode``."""
    options = {"terminal": 3.0, "description": description, **_WIRING, **options}
    return sliding_mode(nominal_model(), slope=5.0, gain=(20.0, 10.0), switching=(2.0, 1.0), **options)


def features(neurons: int, seed: int, physical: bool = False) -> Network:
    """Gaussian units on the angles and wanted speeds, with random centres, and a threshold.

    ``physical`` adds what those units miss: the wanted accelerations, for inertia, and steps of two widths where each
    joint should reverse, for friction.
    """
    graph = Graph(8)
    angles, _, speeds, accelerations = graph.inputs.reshape(4, 2)
    spread = np.array([0.5, 0.5, 1.5, 1.5])
    centres = np.random.default_rng(seed).uniform(-1, 1, (neurons, 4)) * spread
    distances = graph.add("distance", [*angles, *speeds], centres, [np.sqrt(0.5) / spread], name="centres")
    units = [*graph.function("decay", distances, name="units"), *graph.constant(1.0)]
    if physical:
        units += [*graph.function("tanh", graph.scale(np.tile(speeds, 2), [100.0, 100.0, 20.0, 20.0]))]
        units += [*graph.scale(accelerations, 0.5)]
    return graph.build(units)


def frozen(units: Network, weights: Floats, trainer: str = "frog leaping") -> Controller:
    """The paper's controller, with weights that were trained offline."""
    return sliding(f"terminal sliding mode with an RBF network trained by {trainer}", features=units, weights=weights)


def adaptive(seed: int) -> Controller:
    """Ours: the network learns as the arm moves, and the speed estimate does not lag."""
    units = features(10, seed, physical=True)
    description = "terminal sliding mode with an adapting RBF network"
    return sliding(description, features=units, adaptation=(100.0, 50.0), patch=0.015, lag_free=True)


def mean_errors(run: Run) -> Floats:
    """Each joint's mean absolute error after the first 2 s, in degrees; infinite if the run blew up."""
    return np.degrees(np.abs(run.errors[SETTLED]).mean(axis=0)) if run.failed_at is None else np.full(2, np.inf)


def largest_error(run: Run) -> float:
    """The largest error of either joint after the first 2 s, in degrees; infinite if the run blew up."""
    return float(np.degrees(np.abs(run.errors[SETTLED]).max())) if run.failed_at is None else np.inf


def train_by_frogs(
    units: Network, training: Scenario, seed: int, progress: Progress = no_progress, **options: Any
) -> OptimizeResult:
    """Search for the weights with the least tracking error, running the closed loop once for every frog."""

    def cost(weights: Floats) -> float:
        return float(mean_errors(training.run(frozen(units, weights))).sum())

    def report(intermediate_result: OptimizeResult) -> None:
        progress("Training the network by frog leaping", intermediate_result.nit, ROUNDS)

    bounds = [(-_WEIGHT_BOUND, _WEIGHT_BOUND)] * (2 * units.n_outputs)
    return optimize.sfla(
        lambda frogs: np.fromiter(run_tasks(cost, frogs.T), float),
        bounds,
        seed=seed,
        max_iter=ROUNDS,
        callback=report,
        vectorized=True,
        **(_RECIPE | options),
    )


def train_by_regression(units: Network, training: Scenario) -> Floats:
    """Fit the weights without frogs: least squares on the torque that feedback supplied in one run with no network."""
    run = training.run(sliding("no network"))
    wanted = run.reference[SETTLED]
    explained = nominal_model().evaluate(wanted[:, [0, 1, 2, 3, 2, 3, 4, 5]])
    activity = units.evaluate(np.hstack([run.measured[SETTLED], wanted]))
    ridge = 1e-4 * len(activity) * np.eye(units.n_outputs)
    missed = run.commands[SETTLED] - explained
    return np.asarray(np.linalg.solve(activity.T @ activity + ridge, activity.T @ missed).T)
