"""A magnetic microrobot, steered through an RBF network whose centres come from nearest-neighbour clustering."""

from typing import Any

import numpy as np
import pandas as pd

from cerebel.control import Controller, Scenario, cascade, steering
from cerebel.network import Network
from cerebel.robots.microrobot import calibration as calibrating
from cerebel.robots.microrobot import coils, plant
from cerebel.robots.microrobot.calibration import Calibration, degrees_between
from cerebel.robots.outcome import Outcome, Study, Trial
from cerebel.robots.paths import read_path
from cerebel.support.parallel import Progress, no_progress, run_tasks

_SOURCE = "RBFNN Design Based on Modified Nearest Neighbor Clustering Algorithm for Path Tracking Control"
_SUMMARY = (
    "A helical swimmer follows the axis of a rotating field, but the field is distorted and the swimmer drifts. "
    "A network learns, from calibration swims, which direction to command so as to travel in the one that is wanted. "
    "Direction error is the angle between the true travel and the direction asked of the network, which runs from the "
    "measured position to the next waypoint. Position error is the true miss as a share of the step."
)
# For each trial of the paper's recipe: its centres, their name, and the test error that the paper reports.
_CENTRES = {
    "paper": ("mnnc", "MNNC", 2.21),
    "kmeans": ("kmeans", "k-means", 2.89),
    "dbscan": ("dbscan", "DBSCAN", 2.24),
}
_HELD_OUT = 5  # one row in this many; that leaves the paper's 600 of the 750 that are gathered


def run(seed: int = 0, *, progress: Progress = no_progress, path: Any = None, calibration: Any = None) -> Outcome:
    """Calibrate, then swim the paper's helix or the (x, y, z) waypoints of ``path``, in millimetres.

    With a ``calibration`` log the networks learn from that, and swim in a field and a drift that are fitted to it.
    """
    waypoints = plant.helix() if path is None else plant.subdivide(read_path(path, "xyz", "mm"))
    pairs, swimmer, notes = _calibrate(calibration, seed)
    held = np.random.default_rng(seed).permutation(len(pairs.commanded)) % _HELD_OUT == 0
    training, test, scenario = pairs.rows(~held), pairs.rows(held), plant.scenario(swimmer, waypoints, seed)
    trials, rows = {}, []
    progress("Training the networks", 0, len(_CENTRES))
    fitted = run_tasks(lambda name: calibrating.paper_network(training, _CENTRES[name][0], seed), _CENTRES)
    for (name, (_, method, reported)), (network, units) in zip(_CENTRES.items(), fitted, strict=True):
        trials[name] = _trial(f"RBF network on angles, with {method} centres", network, scenario, test)
        rows.append([method, units, trials[name].metrics["calibration_error_deg"], reported])
        progress("Training the networks", len(rows), len(_CENTRES))
    trials["uncompensated"] = _trial("steering without a network", None, scenario, test)
    best = calibrating.best_network(training, seed)
    trials["best"] = _trial("RBF network on unit vectors", best, scenario, test)
    centres = pd.DataFrame(rows, columns=["Centres", "Units", "Held-out error [deg]", "In the paper [deg]"])
    return Outcome(
        "Magnetic microrobot",
        _SOURCE,
        _SUMMARY,
        trials,
        "direction_error_deg",
        baselines=("kmeans", "dbscan", "uncompensated"),
        axes=[channel.label for channel in plant.POSITION],
        wanted_path=waypoints,
        studies=[
            Study("Where to put the centres", "The paper's figures are from its own, unpublished field.", centres)
        ],
        files={"currents.csv": coils.currents(scenario.run(controller(best))), "calibration.csv": pairs.to_frame()},
        notes=notes,
    )


def controller(network: Network | None, description: str = "") -> Controller:
    """Steer towards each waypoint through ``network``, and give the coil currents' amplitudes."""
    return cascade(
        steering(network, sample_time=coils.SAMPLE_TIME, measured=plant.POSITION), coils.driver(), description
    )


def _calibrate(log: Any, seed: int) -> tuple[Calibration, Any, list[str]]:
    if log is None:
        return calibrating.experiment(750, seed), plant.PLANT, []
    pairs = calibrating.read_calibration(log)
    swimmer, miss = calibrating.fit_plant(pairs)
    note = (
        f"The simulated field and drift were fitted to your calibration, and miss it by {miss:.2g} degrees on average. "
        "Judge the networks by calibration_error_deg, which is measured on rows of your log that they never saw."
    )
    return pairs, swimmer, [note]


def _trial(description: str, network: Network | None, scenario: Scenario, test: Calibration) -> Trial:
    swum = scenario.run(controller(network, description))
    direction = degrees_between((swum.reference - swum.measured)[:-1], np.diff(swum.outputs, axis=0))
    miss = np.linalg.norm(swum.reference[:-1] - swum.outputs[1:], axis=1)
    steps = np.linalg.norm(np.diff(np.vstack([swum.outputs[0], swum.reference[:-1]]), axis=0), axis=1)
    answers = test.travelled if network is None else network.evaluate(test.travelled)
    metrics = {
        "direction_error_deg": direction.mean(),
        "max_direction_error_deg": direction.max(),
        "position_error_percent": 100 * miss.mean() / steps.mean(),
        "calibration_error_deg": degrees_between(answers, test.commanded).mean(),
    }
    errors = {"Direction error [deg]": np.append(direction, np.nan), "Miss [mm]": np.append(miss, np.nan)}
    return Trial(description, metrics, swum, swum.controller, swum.outputs, errors)
