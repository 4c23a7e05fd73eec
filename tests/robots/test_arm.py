from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from cerebel import robots
from cerebel.control import open_loop, simulate
from cerebel.robots.arm import controllers, plant, studies

FREE = open_loop(plant.TORQUES, plant.SAMPLE_TIME)


def inertia(q2):
    return np.array([[2.9 + 0.76 + 2 * 0.87 * np.cos(q2), 0.76 + 0.87 * np.cos(q2)], [0.76 + 0.87 * np.cos(q2), 0.76]])


def test_energy_is_conserved_without_friction():
    run = simulate(
        plant.PLANT.with_parameters(coulomb=0, viscous=0, disturbance=0), FREE, np.zeros((5000, 2)), substeps=4
    )
    energy = [
        x[2:] @ inertia(x[1]) @ x[2:] / 2 + 9.8 * (3.04 * np.sin(x[0]) + 0.87 * np.sin(x[0] + x[1]))
        for x in run.states[::10]
    ]
    assert np.ptp(run["q1"]) > 1
    assert np.ptp(energy) < 1e-7


def test_inertia_is_positive_definite():
    m11, m12, m22, *_ = plant.rigid_body(0.0, np.linspace(-np.pi, np.pi, 361), plant.PLANT.values)
    assert (m11 > 0).all()
    assert (m11 * m22 - m12**2 > 1).all()


def test_motion_agrees_with_scipy():
    def slope(t, x):
        (q1, q2), v = x[:2], x[2:]
        coriolis = 0.87 * np.sin(q2) * np.array([[-v[1], -v.sum()], [v[0], 0]])
        gravity = 9.8 * (0.87 * np.cos(q1 + q2) + np.array([3.04 * np.cos(q1), 0]))
        net = [30, 5] - coriolis @ v - gravity - 2 * np.tanh(v / 0.02) - v - np.sin(t)
        return [*v, *np.linalg.solve(inertia(q2), net)]

    run = simulate(plant.PLANT, FREE, np.tile([30.0, 5.0], (1500, 1)), substeps=4)
    exact = solve_ivp(slope, (0, 1.5), run.states[0], "DOP853", run.time, rtol=1e-10, atol=1e-10)
    assert run.states == pytest.approx(exact.y.T, abs=1e-6)


@pytest.mark.parametrize("frequency", [0.5, 3.0])
def test_adaptation_quarters_each_joints_error_with_little_chatter(frequency):
    scenario = plant.scenario(frequency)
    run = scenario.run(controllers.adaptive(0))
    assert (controllers.mean_errors(run) < controllers.mean_errors(scenario.run(controllers.pid())) / 4).all()
    assert np.abs(np.diff(run["tau1"][controllers.SETTLED])).mean() < 4.3


def test_a_run_that_blows_up_scores_infinity():
    run = replace(plant.scenario(seconds=3), bound=0.595).run(controllers.pid())
    assert run.failed_at is not None
    assert np.isinf([*controllers.mean_errors(run), controllers.largest_error(run)]).all()


def test_frogs_improve_on_no_network_and_the_studies_follow(monkeypatch):
    short = partial(lambda make, frequency, seconds=0, seed=0: make(frequency, 3.0, seed), plant.scenario)
    monkeypatch.setattr(plant, "scenario", short)
    monkeypatch.setattr(controllers, "ROUNDS", 1)
    monkeypatch.setattr(studies, "SETTINGS", {"neurons": ("Neurons", 10, (5, 10))})
    outcome = robots.run("arm", studies=True)
    errors = outcome.to_frame()["mean_error_deg"]
    assert errors["paper"] < errors["terminal"] < errors["linear"]
    assert errors["no_sfla"] < errors["terminal"]
    five, ten = outcome.studies[-1].table["Mean error [deg]"]
    assert five != ten == errors["paper"]
