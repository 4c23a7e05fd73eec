"""A vacuum cleaner that learns from a teacher to avoid obstacles and drops (doi:10.1109/DCABES.2015.50)."""

import numpy as np

from cerebel.control import Controller
from cerebel.models.convert import as_network
from cerebel.models.model import Model
from cerebel.robots.outcome import Outcome, Trial
from cerebel.robots.vacuum.driving import INPUTS, controller
from cerebel.robots.vacuum.learning import fit_best, fit_paper, record
from cerebel.robots.vacuum.maps import read_map
from cerebel.robots.vacuum.missions import Mission, path_of, score
from cerebel.robots.vacuum.robot import WHEELS
from cerebel.robots.vacuum.studies import chip_study, floor_plan, imitation_study, screening_study
from cerebel.robots.vacuum.teacher import straight_on, teacher
from cerebel.support.files import PathLike
from cerebel.support.parallel import Progress, no_progress

_TEST_ROOMS, _MAP_STARTS = 50, 10
_PAPERS_ROWS = 6000
_CLAIMED_AVOIDANCE = 0.95  # the least that "near 100%" could mean


def run(
    seed: int = 0, *, progress: Progress = no_progress, studies: bool = False, map: PathLike | None = None
) -> Outcome:
    """Train in random rooms, then clean 50 unseen ones for ten minutes each.

    Parameters
    ----------
    studies
        Also export both learned policies in fixed point, and let that C drive the same missions.
    map
        The YAML file of a ROS map, to clean from 10 random starts in place of the unseen rooms.
    """
    training, testing = np.random.default_rng(seed).spawn(2)
    room = None if map is None else read_map(map)
    missions = [Mission.draw(testing, room) for _ in range(_MAP_STARTS if room else _TEST_ROOMS)]

    taught = record(controller(teacher()), training)
    pipeline = fit_paper(training.choice(taught, _PAPERS_ROWS, replace=False), int(training.integers(2**31)))
    paper = Model(as_network(pipeline), INPUTS, WHEELS, description="Screening, kernel PCA and an SFCM network")
    policies = {"paper": paper, "best": fit_best(taught, training, progress)}

    drivers = _drivers(policies)
    trials: dict[str, Trial] = {}
    for name, driver in drivers.items():
        progress("Cleaning", len(trials), len(drivers))
        trials[name] = _trial(driver, missions)
    unseen = record(drivers["teacher"], testing, 10)
    place = f"the map from {_MAP_STARTS} random starts" if room else f"{_TEST_ROOMS} unseen rooms"
    outcome = Outcome(
        title="Vacuum robot",
        source="Li and Pan, System design and obstacle avoidance algorithm research of vacuum cleaning robot (2015), "
        "doi:10.1109/DCABES.2015.50",
        summary=f"Networks learn from a rule-based teacher in random rooms, then clean {place}, ten minutes at a "
        "time. The figures cover all of those missions; the plots show the first, with any drop in orange.",
        trials=trials,
        metric="avoidance_rate",
        higher_is_better=True,
        baselines=("teacher", "reflex"),
        backdrop=floor_plan(missions[0].room, [trial.path for trial in trials.values() if trial.path is not None]),
        studies=[screening_study(pipeline[0]), imitation_study(policies, unseen)],
        files={f"{name}_policy.json": policy for name, policy in policies.items()},
        notes=_verdict(trials["paper"].metrics, len(missions)),
    )
    if studies:
        progress("Driving by fixed-point C", 0, 1)
        outcome.studies.append(chip_study(policies, outcome.results, missions))
    return outcome


def _drivers(policies: dict[str, Model]) -> dict[str, Controller]:
    reflex = "with a spin of 0.4 to 1.5 s after a bump or a drop"
    return {
        **{name: controller(policy, policy.description) for name, policy in policies.items()},
        "paper_reflex": controller(policies["paper"], f"The paper's pipeline, {reflex}", reflex=True),
        "teacher": controller(teacher(), "The rules that both networks learn from"),
        "reflex": controller(straight_on(), f"Straight on, {reflex}", reflex=True),
    }


def _trial(driver: Controller, missions: list[Mission]) -> Trial:
    shown = missions[0].run(driver)
    gaps = {"gap to the nearest obstacle [m]": shown["gap"]}
    return Trial(driver.description, score(driver, missions), shown, driver, path_of(shown), gaps)


def _verdict(paper: dict[str, float], n_missions: int) -> list[str]:
    if paper["avoidance_rate"] >= _CLAIMED_AVOIDANCE and not paper["falls"]:
        return []
    return [
        "The paper's claim of near 100% avoidance did not reproduce on this robot: its pipeline avoided contact in "
        f"{paper['avoidance_rate']:.0%} of encounters, and fell in {paper['falls']:.0f} of {n_missions} missions. "
        "The paper does not describe its training data, so ours may differ."
    ]
