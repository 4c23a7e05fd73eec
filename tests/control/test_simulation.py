from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import cerebel
from cerebel import InputError, Model
from cerebel.control import Controller, Law, Plant, Scenario, open_loop, pid, signals, simulate
from cerebel.network import Channel, Graph, ensemble

H = 0.01


def pendulum(t, x, u, p, out):
    out[0] = x[1]
    out[1] = u[0] - p[0] * np.sin(x[0]) - p[1] * x[1] + p[2] * np.cos(3 * t) + p[3] * x[1] ** 2


def echo(t, x, u, p, out):
    out[0] = p[0] * u[0]
    out[1] = np.random.random()  # noqa: NPY002


PENDULUM = Plant(pendulum, {"y": 0.0, "speed": 0.0}, "u", "y", {"g": 9.8, "damping": 0.5, "push": 0.0, "boost": 0.0})
ECHO = Plant(echo, {"y": 0.0, "draw": 0.0}, "u", parameters={"factor": 1.0}, discrete=True)
PASS = open_loop("u", H)
RAMP = np.arange(1.0, 9.0)


def test_integration_is_fourth_order_and_agrees_with_scipy():
    plant, t = PENDULUM.with_parameters(push=4.0), np.arange(100) * 0.1

    def slope(t, x):
        out = np.empty(2)
        pendulum(t, x, [2.0], plant.values, out)
        return out

    exact = solve_ivp(slope, (0, 10), [0, 0], "DOP853", t, rtol=1e-12, atol=1e-12).y.T
    runs = [simulate(plant, open_loop("u", 0.1), np.full(100, 2.0), substeps=n) for n in (4, 8)]
    coarse, fine = (np.abs(run.states - exact).max() for run in runs)
    assert fine < 1e-6
    assert coarse / fine == pytest.approx(16, rel=0.2)


def test_commands_are_saturated_then_delayed_scaled_and_disturbed():
    run = simulate(replace(ECHO, limits=(-3, 3)), PASS, RAMP, delay=2, gain=10, disturbance=RAMP / 10)
    assert run["u"].tolist() == [1, 2, 3, 3, 3, 3, 3, 3]
    assert run["y"] == pytest.approx([0, 0.1, 0.2, 10.3, 20.4, 30.5, 30.6, 30.7])


def test_parameters_vary_row_by_row():
    assert simulate(ECHO, PASS, np.ones(8), varying={"factor": RAMP})["y"].tolist() == list(range(8))
    assert ECHO.values.tolist() == [1.0]


@pytest.mark.parametrize(("lag", "sensor_delay"), [(0, 0), (1, 0), (1, 2)])
def test_the_controller_sees_delayed_readings(lag, sensor_delay):
    run = simulate(ECHO, pid(0.5, sample_time=H, lag=lag), RAMP, sensor_delay=sensor_delay)
    seen = run["y"][(np.arange(8) - lag - sensor_delay).clip(0)]
    assert run["u"] == pytest.approx(0.5 * (RAMP - seen))


def test_sensors_add_noise_and_then_round():
    run = simulate(ECHO, PASS, np.zeros(20_000), noise=[0.5, 0], quantum=[0.125, 0])
    assert run.measured[:, 0].std() == pytest.approx(0.5, rel=0.03)
    assert not (run.measured[:, 0] % 0.125).any()
    assert not run["y"].any()
    assert np.array_equal(run.measured[:, 1], run["draw"])


def test_a_seed_fixes_the_noise_and_the_plants_own_draws():
    first, again, other = (simulate(ECHO, PASS, RAMP, noise=[1, 0], seed=seed).measured[1:] for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert (first != other).all()


def test_a_blow_up_stops_and_says_when():
    # With x' = 1 + x^2 the speed is tan t.
    plant = PENDULUM.with_parameters(g=0, damping=0, boost=1)
    run = simulate(plant, PASS, np.ones(1000))
    assert run.failed_at == pytest.approx(np.pi / 2, abs=3 * H)
    assert len(run.time) == round(run.failed_at / H)
    assert np.isfinite(run.to_frame()).all(axis=None)
    assert "blew up at 1.5" in repr(run)


def test_a_command_that_is_not_finite_is_not_hidden_by_the_limits():
    def root(reference, measured, p, state, command, networks):
        command[0] = np.sqrt(4 - reference[0, 0])

    assert simulate(ECHO, Controller(Law(root), "y", "y", "u", H, (-1, 1)), RAMP).failed_at == 4 * H


def lagged_network(direct, pole):
    graph = Graph(1)
    past_input, past_output = graph.state(1), graph.state(1)
    y = graph.function("tanh", graph.affine([*graph.inputs, *past_input, *past_output], [[direct, 0.3, pole]], 0.1))
    graph.set_next([*past_input, *past_output], [*graph.inputs, *y])
    return graph.build(y)


@pytest.mark.parametrize("direct", [0.0, 0.2])
def test_a_fitted_model_as_the_plant_matches_its_own_free_run(direct):
    network = ensemble([lagged_network(direct, pole) for pole in (0.5, 0.6, 0.8)])
    model = Model(network, (Channel("volts"),), (Channel("angle"),), H)
    reference = signals.random_steps(200, -0.5, 0.5)
    run = simulate(model, pid(0.7, sample_time=H), reference, noise=0.01)
    assert run.outputs == pytest.approx(network.simulate(run.commands, model.rest()), abs=1e-14)
    seen = run.measured[:-1, 0] if direct else run.measured[1:, 0]
    assert run["volts"][1:] == pytest.approx(0.7 * (reference[1:] - seen))
    assert run.errors[:, 0] == pytest.approx(reference - run["angle"])
    with pytest.raises(InputError, match=r"every 0\.01 s, but the controller every 0\.02"):
        simulate(model, pid(1, sample_time=0.02), reference)


def test_channels_are_matched_by_name():
    controller = pid([1, 2], sample_time=H, measured=["speed", "y"], commands=["spare", "u"])
    plant = replace(PENDULUM, inputs=["u", "spare"], outputs=["y", "speed"])
    run = simulate(plant, controller, {"y": RAMP, "other": RAMP, "speed": -RAMP})
    assert run["u"] == pytest.approx(2 * (RAMP - run["y"]))
    assert run["spare"] == pytest.approx(-RAMP - run["speed"])


def test_the_log_reads_back():
    run = simulate(PENDULUM, PASS, signals.prbs(300), noise=0.01)
    log = cerebel.read(run.to_frame())
    assert log.sample_time == pytest.approx(H)
    assert np.array_equal(log["y"], run.measured[:, 0])


def test_a_changed_outer_variable_takes_effect():
    level = 1.0

    def constant(t, x, u, p, out):
        out[0] = level

    plant = Plant(constant, {"y": 0.0}, "u", discrete=True)
    assert simulate(plant, PASS, RAMP)["y"][-1] == 1.0
    level = 2.0
    assert simulate(plant, PASS, RAMP)["y"][-1] == 2.0


def test_mistakes_in_a_plant_are_named():
    def returns(t, x, u, p):
        return -x

    with pytest.raises(InputError, match=r"must take \(t, x, u, p, out\)"):
        simulate(Plant(returns, {"y": 0.0}, "u"), PASS, RAMP)
    with pytest.raises(IndexError):
        simulate(replace(PENDULUM, parameters={"g": 9.8}), PASS, RAMP)


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"reference": [1.0, np.nan]}, "not finite in row 1"),
        ({"reference": np.ones((5, 2))}, "must be shaped"),
        ({"reference": []}, "must be shaped"),
        ({"noise": -1}, "noise must be"),
        ({"noise": [1, 2, 3]}, "one value or 2"),
        ({"delay": 0.5}, "whole number"),
        ({"substeps": 0}, "from 1 up"),
        ({"disturbance": [1.0, 2.0]}, r"shaped \(8, 1\)"),
        ({"varying": {"facter": RAMP}}, "Did you mean 'factor'"),
    ],
)
def test_bad_conditions_are_refused(conditions, message):
    with pytest.raises(InputError, match=message):
        Scenario(ECHO, **{"reference": RAMP, **conditions}).run(PASS)
