from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import cerebel
from cerebel import robots
from cerebel.control import open_loop, simulate
from cerebel.network.running import run_free
from cerebel.robots.phantom import one_step_scores
from cerebel.robots.phantom.learners import JointModels
from cerebel.robots.phantom.mechanism import fit_mechanism
from cerebel.robots.phantom.plant import BIT, TORQUE, TORQUES, experiment, inertia, phantom, prbs_torques


def mass_matrix(q2, q3):
    m11, m22, m23, m33 = inertia(q2, q3)
    return np.array([[m11, 0, 0], [0, m22, m23], [0, m23, m33]])


def test_inertia_is_positive_definite_at_every_angle():
    angles = np.linspace(-np.pi, np.pi, 41)
    eigenvalues = np.linalg.eigvalsh([mass_matrix(q2, q3) for q2 in angles for q3 in angles])
    assert (eigenvalues.min(), eigenvalues.max()) == pytest.approx((8.0e-4, 5.3e-3), rel=0.02)


def test_energy_is_conserved_without_friction():
    plant = phantom().with_parameters(gravity=1, viscous=0, dry=0)
    plant = replace(plant, states=dict(zip(plant.states, [0.3, -0.5, 0.8, 3.0, -2.0, 1.0], strict=True)))
    run = simulate(plant, open_loop(TORQUES, BIT), np.zeros((160, 3)), substeps=100)
    energy = [
        w @ mass_matrix(*q[1:]) @ w / 2 + 0.15 * q @ q / 2 - 1.62980e-2 * np.sin(q[1]) + 7.37552e-2 * np.cos(q[2])
        for q, w in run.states.reshape(-1, 2, 3)
    ]
    assert np.ptp(energy) < 1e-8


def test_the_experiment_agrees_with_solve_ivp():
    plant, torques = phantom(), prbs_torques()[:20]

    def slope(t, x, u):
        plant.dynamics(t, x, u, plant.values, out := np.empty(6))
        return out

    states = [np.zeros(6)]
    for u in torques[:-1]:
        states.append(solve_ivp(slope, (0, BIT), states[-1], args=(u,), rtol=1e-10, atol=1e-12).y[:, -1])
    assert experiment(torques, 0).states == pytest.approx(np.array(states), abs=1e-6)


def test_each_joint_gets_a_maximal_length_sequence():
    for bits, period in zip(prbs_torques().T / TORQUE, (63, 127, 127), strict=True):
        assert bits[period:] == pytest.approx(bits[:-period])
        assert [bits[:period] @ np.roll(bits[:period], lag) for lag in range(1, period)] == pytest.approx(
            [-1] * (period - 1)
        )


def test_sse_ignores_bias_as_in_the_paper():
    assert one_step_scores(np.array([1.0, 3.0])) == {"sse": 2.0, "mae": 2.0, "mse": 5.0}


@pytest.mark.parametrize("all_torques", [False, True])
def test_joint_models_recover_a_linear_system_and_run_it_freely(all_torques):
    record = experiment(prbs_torques(), 0)
    u, y = record.commands, np.zeros_like(record.measured)
    for k in range(2, len(y)):
        y[k] = 1.2 * y[k - 1] - 0.6 * y[k - 2] + u[k - 1] + 0.5 * np.roll(u[k - 2], all_torques)
    joints = JointModels.fit(cerebel.Linear(0), replace(record, measured=y), all_torques=all_torques)
    assert run_free(joints.network(), u[50:], y[50:52]) == pytest.approx(y[50:], abs=1e-9)


def test_the_mechanism_learns_the_true_springs_and_starts_from_a_moving_arm():
    training = experiment(prbs_torques(), 0)
    network = fit_mechanism(training.commands, training.measured)
    springs = network.layer("stiffness")["values"].reshape(3, 4)[:, 1:] * TORQUE / training.measured.std()
    assert springs == pytest.approx(0.15 * np.eye(3), abs=0.005)
    test = experiment(np.random.default_rng(0).uniform(-TORQUE, TORQUE, (300, 3)), 1)
    errors = run_free(network, test.commands[100:], test.measured[100:103]) - test.measured[100:]
    assert np.abs(errors).max() < 0.15 * test.measured.std()


def test_best_halves_the_error_of_anfis_and_of_the_linear_model(tmp_path):
    outcome = robots.run("phantom", seed=0)
    error = {name: metrics["free_run_nrmse"] for name, metrics in outcome.results.items()}
    assert error["best"] <= min(error["paper"], error["linear"]) / 2
    assert error["paper"] < 0.2
    assert [len(study.table) for study in outcome.studies[1:]] == [21, 21]

    cerebel.save(outcome.files["model.json"], tmp_path / "model.json")
    log = outcome.files["test.csv"]
    scores = cerebel.load(tmp_path / "model.json").run(log).scores
    assert np.mean([(rmse / log[name].std()) ** 2 for name, rmse in scores.items()]) ** 0.5 == pytest.approx(
        error["best"], rel=0.01
    )
