"""A two-joint arm under sliding-mode control, with an RBF network that frog leaping trains through the closed loop."""

import numpy as np

from cerebel.control import Controller, Run, Scenario
from cerebel.plots.runs import convergence
from cerebel.robots.arm import controllers, plant
from cerebel.robots.arm.controllers import SETTLED, mean_errors
from cerebel.robots.arm.studies import frequency_study, training_studies
from cerebel.robots.outcome import Outcome, Study, Trial
from cerebel.support.arrays import Floats
from cerebel.support.parallel import Progress, no_progress

_SOURCE = (
    "Yang, Zhang and Wang, Research on sliding mode control of manipulator based on RBF neural network optimized by "
    "bionic swarm intelligence"
)
_SUMMARY = (
    "Two joints follow sines of 0.5 rad/s for 42 s, against friction and a disturbance, with noisy encoders and a "
    "model that is 25% too light. Errors count after the first 2 s. Metrics that start with fast are at 3 rad/s. "
    "Chatter is the mean change in the first joint's torque from one millisecond to the next, in N m."
)


def run(seed: int = 0, *, progress: Progress = no_progress, studies: bool = False) -> Outcome:
    """Train the network at 0.5 rad/s, then test every controller with new noise.

    ``studies`` adds the paper's studies of neurons, groups, step and moves in a group, which train 11 more networks.
    """
    units, training = controllers.features(10, seed), plant.scenario(0.5, 14.6, seed + 1)
    frogs = controllers.train_by_frogs(units, training, seed, progress)
    candidates = {
        "paper": controllers.frozen(units, frogs.x),
        "no_sfla": controllers.frozen(units, controllers.train_by_regression(units, training), "least squares"),
        "terminal": controllers.sliding("terminal sliding mode, no network"),
        "linear": controllers.sliding("linear sliding mode, no network", terminal=0.0),
        "pid": controllers.pid(),
        "best": controllers.adaptive(seed),
    }
    slow, fast = (plant.scenario(frequency, seed=seed) for frequency in (0.5, 3.0))
    learning = convergence({"best frog": frogs.history}, "Round", "Summed mean error [deg]")
    more = [Study("Frog leaping", f"The search ran the closed loop {frogs.nfev:,} times.", figure=learning)]
    more.append(frequency_study(candidates, seed))
    if studies:
        more += training_studies(training, slow, frogs, seed, progress)
    return Outcome(
        "Two-joint arm",
        _SOURCE,
        _SUMMARY,
        {name: _trial(controller, slow, fast) for name, controller in candidates.items()},
        "mean_error_deg",
        baselines=("no_sfla", "terminal", "linear", "pid"),
        axes=[angle.label for angle in plant.ANGLES],
        wanted_path=slow.reference[:, :2],
        studies=more,
    )


def _trial(controller: Controller, slow: Scenario, fast: Scenario) -> Trial:
    shown = slow.run(controller)
    metrics = _metrics(shown) | {f"joint{i}_error_deg": error for i, error in enumerate(mean_errors(shown), 1)}
    metrics |= {f"fast_{name}": value for name, value in _metrics(fast.run(controller)).items()}
    errors: dict[str, Floats] = {f"Joint {i} error [deg]": e for i, e in enumerate(np.degrees(shown.errors.T), 1)}
    return Trial(controller.description, metrics, shown, controller, shown.outputs, errors)


def _metrics(run: Run) -> dict[str, float]:
    return {
        "mean_error_deg": mean_errors(run).mean(),
        "max_error_deg": controllers.largest_error(run),
        "chatter": np.abs(np.diff(run.commands[SETTLED, 0])).mean(),
    }
