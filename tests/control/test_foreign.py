"""Exported C takes each robot's controller's place, and the robot moves as before."""

from dataclasses import replace

import numpy as np
import pytest

import cerebel
from cerebel.control import external
from cerebel.export.c.host import host_compiler
from cerebel.robots import arm, microrobot, rover

pytestmark = pytest.mark.skipif(not host_compiler(), reason="needs a C compiler")


def arm_case():
    # With rounding encoders, the last bit of a float can flip a count, and the two runs then meet different noise.
    return replace(arm.plant.scenario(3.0, 10.0), quantum=0), arm.controllers.adaptive(0), 5e-6


def rover_case(controller):
    return next(rover.plant.scenarios("sines", rover.references.paper_reference(60), 1, 0)), controller, 1e-5


def rover_networks_case():
    random, training = np.random.default_rng(0), rover.training
    fits = [
        training.train(make(random), make(random), 0) for make in (training.kinematic_samples, training.dynamic_samples)
    ]
    return rover_case(rover.controllers.two_networks(*(fit.network for fit in fits)))


def microrobot_case():
    network = microrobot.calibration.best_network(microrobot.calibration.experiment(200, 0), 0)
    scenario = microrobot.plant.scenario(microrobot.plant.PLANT, microrobot.plant.helix(), 0)
    return scenario, microrobot.controller(network), 1e-5


@pytest.mark.parametrize(
    "case",
    [arm_case, rover_networks_case, lambda: rover_case(rover.controllers.adaptive()), microrobot_case],
    ids=["arm", "rover networks", "rover adaptive", "microrobot"],
)
def test_c_gives_the_same_trajectory(case, tmp_path):
    scenario, controller, tolerance = case()
    cerebel.save(controller, tmp_path / "controller.json")
    expected = scenario.run(controller).outputs
    loaded = cerebel.load(tmp_path / "controller.json")
    assert np.abs(scenario.run(loaded).outputs - expected).max() < tolerance / 100
    compiled = cerebel.export.to_c(loaded).compile()
    in_c = external(loaded, compiled.function("init", 1), compiled.function("step", 4), compiled.state_size)
    assert 0 < np.abs(scenario.run(in_c).outputs - expected).max() < tolerance
