"""Learning a policy from the teacher: the paper's pipeline, and ours."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from cerebel.control import Controller, call, clip, trace
from cerebel.models.kernel_pca import LandmarkKernelPCA
from cerebel.models.mlp import MLP, MLPClassifier
from cerebel.models.model import Model
from cerebel.models.screening import CorrelationScreen
from cerebel.models.sfcm import SFCMNetwork
from cerebel.network import Graph, Network, chain
from cerebel.robots.vacuum.driving import INPUTS, controller, inputs_during, positive
from cerebel.robots.vacuum.missions import Mission
from cerebel.robots.vacuum.robot import RANGES, SWITCHES, TOP_SPEED, WHEELS
from cerebel.robots.vacuum.teacher import SPINNING, straight_on, teacher
from cerebel.support.arrays import Bools, Floats, Ints
from cerebel.support.parallel import Progress, no_progress, run_tasks

_LESSON_SECONDS = 60.0
_CORRECTIONS = 2
_NEAR = 0.05  # metres
_CAUTION = 1.5  # driving on must beat each spin by these log-odds
_DARING = 0.006  # metres added to every range, which gives back the floor that this caution would leave unswept
_TO_SPEED_AND_TURN = np.array([[0.5, -0.5], [0.5, 0.5]])
_RANGES, _SWITCHES = slice(len(RANGES)), slice(len(RANGES), len(RANGES) + len(SWITCHES))
_LAST_TURN, _WANDER = -2, -1


def record(driver: Controller, random: np.random.Generator, rooms: int = 60) -> Floats:
    """Drive for a minute in each of some new rooms, giving what a policy would see, (rows, len(INPUTS))."""
    missions = [Mission.draw(random, seconds=_LESSON_SECONDS) for _ in range(rooms)]
    return np.vstack(list(run_tasks(lambda mission: inputs_during(mission.run(driver)), missions)))


def fit_paper(rows: Floats, seed: int) -> Pipeline:
    """Fit correlation screening, six kernel principal components and 12 supervised fuzzy clusters."""
    pipeline = make_pipeline(
        CorrelationScreen(),
        LandmarkKernelPCA(6, width=3, random_state=seed),
        SFCMNetwork(12, m=2, fit_by="local", random_state=seed),
    )
    return pipeline.fit(pd.DataFrame(rows, columns=[channel.name for channel in INPUTS]), teacher().evaluate(rows))


def fit_best(taught: Floats, random: np.random.Generator, progress: Progress = no_progress) -> Model:
    """Fit a classifier that chooses between driving and the two spins, and a regressor for the driving.

    One regressor would average the spins into standing still. ``taught`` is the teacher's own driving, which hardly
    ever bumps, so a blind robot's is added. The classifier is then fitted again with the rows that it got wrong in
    its own driving (Ross, Gordon and Bagnell's dataset aggregation).
    """
    blind = record(controller(straight_on(), reflex=True), random, 30)
    rows = np.vstack([_sample(x, 0.1 + _eventful(x), n, random) for x, n in ((taught, 4500), (blind, 1500))])
    seed, driving = int(random.integers(2**31)), rows[modes(teacher(), rows) == 0]
    steering = MLP((12,), max_iter=60, ridge=0.1, random_state=seed)
    steering.fit(_steering_features().evaluate(driving), teacher().evaluate(driving) @ _TO_SPEED_AND_TURN)
    chooser = MLPClassifier((16,), max_iter=40, ridge=0.03, random_state=seed)
    for done in range(_CORRECTIONS + 1):
        progress("Training our policy", done, _CORRECTIONS + 1)
        if done:
            learner = _join(chooser, steering)
            own = record(controller(learner), random, 80)
            rows = np.vstack([rows, _sample(own, 0.01 + (modes(learner, own) != modes(teacher(), own)), 2000, random)])
        chooser.fit(_mode_features().evaluate(rows), modes(teacher(), rows))
    description = "A 16-unit classifier picks driving or a spin; a 12-unit perceptron steers"
    return Model(_join(chooser, steering, _CAUTION, _DARING), INPUTS, WHEELS, description=description)


def modes(policy: Network, rows: Floats) -> Ints:
    """What a policy does in each row: -1 for a spin to the right, 1 for one to the left, and 0 for driving."""
    turn = policy.evaluate(rows) @ _TO_SPEED_AND_TURN[:, 1]
    return np.asarray(np.sign(turn) * (np.abs(turn) > SPINNING), dtype=np.int64)


def _eventful(rows: Floats) -> Bools:
    near, spinning = rows[:, _RANGES].min(axis=1) < 3 * _NEAR, np.abs(rows[:, _LAST_TURN]) > SPINNING
    return np.asarray(near | spinning | rows[:, _SWITCHES].any(axis=1))


def _sample(rows: Floats, weights: np.ndarray, count: int, random: np.random.Generator) -> Floats:
    return random.choice(rows, count, replace=False, p=weights / weights.sum())


def _nearness(graph: Graph) -> Ints:
    """exp(-range / 0.05 m). The nearest obstacle then dominates any sum, and a lost echo adds nothing."""
    return graph.function("decay", graph.scale(graph.inputs[_RANGES], 1 / _NEAR), name="nearness")


def _mode_features() -> Network:
    graph = Graph(len(INPUTS))
    return graph.build([*_nearness(graph), *graph.inputs[_SWITCHES], graph.inputs[_LAST_TURN]])


def _steering_features() -> Network:
    graph = Graph(len(INPUTS))
    return graph.build([*_nearness(graph), graph.inputs[_WANDER]])


def _join(chooser: MLPClassifier, steering: MLP, caution: float = 0.0, daring: float = 0.0) -> Network:
    """Make one policy of the two. A spin keeps its direction: in a tight spot the classifier could dither for good."""

    def decide(inputs: Any, networks: Any) -> list[Any]:
        inputs[_RANGES] += daring
        right, drive, left = call(networks, 0, inputs)
        speed, turn = call(networks, 1, inputs)
        spins = positive(np.fmax(left, right) + caution - drive)
        last = inputs[_LAST_TURN]
        direction = np.sign(clip(left - right, -1.0, 1.0) + 2 * np.sign(last) * positive(np.abs(last) - SPINNING))
        speed, turn = (1 - spins) * speed, (1 - spins) * turn + spins * TOP_SPEED * direction
        return [clip(wheel, -TOP_SPEED, TOP_SPEED) for wheel in (speed - turn, speed + turn)]

    scorer = replace(chooser.network_, outputs=chooser.network_.layer("choose").inputs)
    networks = [chain(_mode_features(), scorer), chain(_steering_features(), steering.network_)]
    return trace(decide, len(INPUTS), networks=networks)
