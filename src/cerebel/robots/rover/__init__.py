"""A differential-drive rover, driven by two networks that grass root optimisation trains."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cerebel.control import Controller, Run
from cerebel.plots.runs import convergence
from cerebel.robots.outcome import Outcome, Study, Trial
from cerebel.robots.paths import read_path
from cerebel.robots.rover import controllers, plant, references, training
from cerebel.support.arrays import Floats
from cerebel.support.parallel import Progress, no_progress, run_tasks

_SOURCE = (
    "Adaptive Path Tracking Mobile Robot Controller Based on Neural Networks and Novel Grass Root Optimization "
    "Algorithm (2017, doi:10.5815/ijisa.2017.05.01)"
)
_SUMMARY = (
    "The rover follows a path while its mass, balance, track and wheel radius vary, in five ways: not at all, redrawn "
    "every sample, as slow sines, held at the 16 corners of their ranges, and in jumps every 10 s. Each peak is the "
    "largest posture or velocity error in any run of its kind, and peak_error is the worst of all but the jumps. "
    "The paper claims less than 0.0035. The plots show a run with sines."
)
_SHOWN = "sines"


def run(seed: int = 0, *, progress: Progress = no_progress, path: Any = None, studies: bool = False) -> Outcome:
    """Train both networks, then drive the paper's path or the (x, y) waypoints of ``path``, in metres.

    Each random kind of variation is drawn 5 times on the paper's path and once on a user's, or 20 with ``studies``.
    """
    reference = references.paper_reference() if path is None else references.through(read_path(path, "xy", "m"))
    random = np.random.default_rng(seed)
    fits: dict[str, training.Fit] = {}
    for name, sample in {"kinematic": training.kinematic_samples, "dynamic": training.dynamic_samples}.items():
        progress("Training the networks by GRO", len(fits), 2)
        fits[name] = training.train(sample(random), sample(random), seed)
    candidates = {
        "paper": controllers.two_networks(fits["kinematic"].network, fits["dynamic"].network),
        "pi": controllers.pi(),
        "best": controllers.adaptive(),
    }
    peaks = _peaks(candidates, reference, 20 if studies else 5 if path is None else 1, seed, progress)
    shown = next(plant.scenarios(_SHOWN, reference, 1, seed))
    return Outcome(
        "Differential-drive rover",
        _SOURCE,
        _SUMMARY,
        {name: _trial(shown.run(controller), peaks[name]) for name, controller in candidates.items()},
        "peak_error",
        baselines=("pi",),
        wanted_path=reference[:, :2],
        studies=[_training_study(fits)],
    )


def _peaks(
    candidates: Mapping[str, Controller], reference: Floats, draws: int, seed: int, progress: Progress
) -> pd.DataFrame:
    """The worst peak error, with a row for each kind of variation and a column for each controller."""
    worst = {}
    for done, kind in enumerate(plant.KINDS):
        progress("Driving", done, len(plant.KINDS))
        scenarios = plant.scenarios(kind, reference, draws, seed)
        peaks = run_tasks(lambda scenario: [plant.peak_error(scenario.run(c)) for c in candidates.values()], scenarios)
        worst[kind] = np.max(list(peaks), axis=0)
    return pd.DataFrame(worst, index=list(candidates)).T


def _trial(shown: Run, peaks: pd.Series) -> Trial:
    metrics = {"peak_error": peaks.drop("jumps").max(), **{f"peak_{kind}": peak for kind, peak in peaks.items()}}
    errors = dict(zip(("Posture error", "Velocity error"), plant.tracking_errors(shown), strict=True))
    return Trial(shown.controller.description, metrics, shown, shown.controller, shown.outputs[:, :2], errors)


def _training_study(fits: Mapping[str, training.Fit]) -> Study:
    rows = [
        [name, f.network.n_parameters, f.training_error, f.least_squares_error, f.test_error]
        for name, f in fits.items()
    ]
    return Study(
        "Grass root optimisation",
        "Both networks are affine maps, so least squares gives the lowest mean squared error that GRO could reach.",
        pd.DataFrame(rows, columns=["Network", "Weights", "Training error", "Least squares", "Test error"]),
        convergence({name: fit.history for name, fit in fits.items()}, "Iteration", "Standardised squared error"),
    )
