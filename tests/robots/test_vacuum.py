import numpy as np
import pytest

from cerebel import robots
from cerebel.export.c.cortex_m0 import can_measure
from cerebel.export.c.host import host_compiler
from cerebel.report.run import run_report
from cerebel.robots.vacuum.chip import FLASH_BYTES, RAM_BYTES, try_on_chip
from cerebel.robots.vacuum.driving import controller
from cerebel.robots.vacuum.learning import modes
from cerebel.robots.vacuum.missions import Mission, score


@pytest.fixture(scope="module")
def outcome():
    return robots.run("vacuum", seed=0)


def test_best_avoids_obstacles_and_covers_as_much_as_its_teacher(outcome):
    best, teacher = outcome.results["best"], outcome.results["teacher"]
    assert best["avoidance_rate"] >= 0.98
    assert best["falls"] == 0
    assert best["coverage"] >= 0.95 * teacher["coverage"] > 0.75


def test_best_never_reverses_a_spin(outcome):
    policy = outcome.files["best_policy.json"]
    rows = np.random.default_rng(0).uniform(0, 0.1, (2000, len(policy.inputs)))
    for last_turn in (-0.3, 0.3):
        rows[:, policy.input_names.index("last_turn")] = last_turn
        assert -np.sign(last_turn) not in modes(policy.network, rows)


def test_a_blind_robot_hits_what_it_meets_but_never_falls(outcome):
    assert outcome.results["reflex"]["avoidance_rate"] < 0.15
    assert outcome.results["reflex"]["falls"] == outcome.results["paper_reflex"]["falls"] == 0


def test_the_report_says_that_the_paper_did_not_reproduce(outcome):
    assert outcome.results["paper"]["avoidance_rate"] < 0.9
    assert "did not reproduce" in run_report(outcome)


@pytest.mark.skipif(host_compiler() is None or not can_measure(), reason="needs both compilers and the emulator")
@pytest.mark.parametrize(("name", "chance"), [("best", 0.01), ("paper", 0.1)])
def test_fixed_point_c_fits_the_chip_and_drives_as_well(outcome, name, chance):
    policy, random = outcome.files[f"{name}_policy.json"], np.random.default_rng(1)
    missions = [Mission.draw(random) for _ in range(20)]
    python, c = score(controller(policy), missions), try_on_chip(policy, missions)
    assert c["flash"] < FLASH_BYTES / 2
    assert c["stack"] < RAM_BYTES / 2
    assert c["avoidance_rate"] == pytest.approx(python["avoidance_rate"], abs=chance)
    assert c["coverage"] == pytest.approx(python["coverage"], abs=0.05)
    assert c["falls"] == pytest.approx(python["falls"], rel=0.3)
