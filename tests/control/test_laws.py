from dataclasses import replace

import control as python_control
import numpy as np
import pytest

import cerebel
from cerebel import InputError
from cerebel.control import Plant, computed_torque, kanayama, pid, simulate, sliding_mode, steering, trace
from cerebel.control.laws.manipulator import patched_power

H = 0.01
JOINT = {"sample_time": H, "measured": "y", "commands": "u"}
TIME = np.arange(2000) * H
SINE = np.column_stack([np.sin(TIME), np.cos(TIME), -np.sin(TIME)])


def mass(t, x, u, p, out):
    out[0], out[1] = x[1], u[0] - p[0] * x[1] - p[1]


def unicycle(t, x, u, p, out):
    out[0], out[1], out[2] = u[0] * np.cos(x[2]), u[0] * np.sin(x[2]), u[1]


MASS = Plant(mass, {"y": 0.0, "speed": 0.0}, "u", "y", {"damping": 2.0, "load": 0.0})
LOADED = MASS.with_parameters(load=3.0)
MODEL = trace(lambda q, speed, acceleration: acceleration + 2 * speed, 1, 1, 1)
THRESHOLD = trace(lambda motion: [1.0, motion[2]], 4)


def checked(plant, controller, reference, tmp_path, **conditions):
    """Simulate, and require the same of the traced law: stepped by hand, and after saving and loading."""
    run = simulate(plant, controller, reference, **conditions)
    cerebel.save(controller, tmp_path / "controller.json")
    loaded = cerebel.load(tmp_path / "controller.json")
    assert simulate(plant, loaded, reference, **conditions).commands == pytest.approx(run.commands, abs=1e-8)
    step = loaded.stepper(conditions.get("command"))
    stepped = [step(*row) for row in zip(run.reference[:200], run.measured, strict=False)]
    assert np.array(stepped) == pytest.approx(run.commands[:200], abs=1e-8)
    return run


def test_pid_matches_python_control(tmp_path):
    z = python_control.tf([1, 0], [1], H)
    s = (z - 1) / (H * z)
    on_error, on_output = 8 + 5 / s, 2 * s / (0.05 * s + 1)
    plant = python_control.c2d(python_control.tf([1], [1, 2, 0]), H)
    loop = python_control.feedback(
        python_control.ss(on_error) * python_control.feedback(python_control.ss(plant), on_output)
    )
    expected = python_control.step_response(loop, TIME).outputs
    run = checked(MASS, pid(8, 5, 2, filter_time=0.05, sample_time=H), np.ones(len(TIME)), tmp_path)
    assert run["y"] == pytest.approx(expected, abs=1e-7)


def test_anti_windup_prevents_the_overshoot_of_hidden_saturation(tmp_path):
    controller, target = pid(8, 5, 2, sample_time=H), np.full(4000, 5.0)
    knowing = checked(MASS, replace(controller, limits=(-1, 1)), target, tmp_path)
    unaware = simulate(replace(MASS, limits=(-1, 1)), controller, target)
    assert knowing["y"].max() < 5.1 < 8 < unaware["y"].max()
    assert knowing["y"][-1] == pytest.approx(5.0)


def test_rate_limits_hold(tmp_path):
    run = checked(MASS, pid(8, 5, 2, sample_time=H, rate_limits=20), np.ones(1500), tmp_path)
    assert np.abs(np.diff(run["u"], prepend=0)).max() == pytest.approx(20 * H)
    assert run["y"][-1] == pytest.approx(1.0, abs=1e-3)


def test_a_start_from_the_present_command_has_no_bump(tmp_path):
    controller = pid(8, 5, 2, sample_time=H, limits=(-9, 9))
    assert checked(LOADED, controller, np.zeros(300), tmp_path, command=3.0)["u"] == pytest.approx(3.0)
    moved = checked(LOADED, controller, np.full(300, 0.5), tmp_path, command=3.0)["u"]
    assert moved[0] == 3.0
    assert np.abs(np.diff(moved)).max() < 1.0 < 8 * 0.5
    assert np.array_equal(controller.handover.evaluate([[12.0]])[0], controller.initial_state(12.0))


@pytest.mark.parametrize("lag_free", [False, True])
def test_computed_torque_leaves_the_error_of_the_load_until_it_integrates(tmp_path, lag_free):
    options = {"lag_free": lag_free, "smoothing": 0.8, "limits": (-8, 8), **JOINT}
    errors = [checked(LOADED, computed_torque(MODEL, 100, 20, ki, **options), SINE, tmp_path).errors for ki in (0, 200)]
    assert errors[0][1000:] == pytest.approx(3 / 100, abs=2e-3)
    assert errors[1][1000:] == pytest.approx(0, abs=1e-3)


def test_sliding_mode_improves_with_a_terminal_surface_and_with_a_network(tmp_path):
    def error(**options):
        controller = sliding_mode(MODEL, 5, 10, lag_free=True, smoothing=0.8, limits=(-20, 20), **JOINT, **options)
        return np.abs(checked(LOADED, controller, SINE, tmp_path).errors[1000:]).mean()

    assert error() == pytest.approx(3 / (5 * (10 + 2)), rel=0.02)
    assert error(terminal=1, patch=0.05, switching=0.2) < 0.02
    assert error(features=THRESHOLD, weights=[3.0, 0.0]) < 3e-4
    assert error(features=THRESHOLD, adaptation=20) < 1e-3


def test_the_patch_joins_the_power_smoothly():
    errors = np.linspace(-0.05, 0.05, 20_001)
    value, slope = patched_power(errors, 1 / 3, 0.01, 0.01 ** (1 / 3))
    outside = np.abs(errors) >= 0.01
    assert value[outside] == pytest.approx(np.cbrt(errors[outside]))
    assert slope == pytest.approx(np.gradient(value, errors), rel=1e-3)


def test_kanayama_joins_a_circle_across_the_wrap_of_the_heading(tmp_path):
    plant = Plant(unicycle, {"x": 0.1, "y": -0.2, "heading": 2 * np.pi + 0.3}, ["speed", "turn_rate"])
    circle = np.column_stack([np.sin(TIME), 1 - np.cos(TIME), TIME, np.ones((len(TIME), 2))])
    linear = trace(lambda x: [x[0] + 2 * x[2], x[1] + 4 * x[3] + 4 * x[4]], 5)
    for controller in (kanayama(2, 4, 4, sample_time=H), kanayama(sample_time=H, network=linear)):
        assert np.abs(checked(plant, controller, circle, tmp_path).errors[-1, :2]).max() < 1e-6


def test_steering_points_at_the_waypoint_and_rests_there():
    step = steering(sample_time=1, measured=["x", "y"]).stepper()
    assert step([4, 5], [1, 1]) == pytest.approx([0.6, 0.8, 5])
    assert step([1, 1], [1, 1]).tolist() == [0, 0, 0]
    swapped = steering(trace(lambda d: [2 * d[1], 2 * d[0]], 2), sample_time=1, measured=["x", "y"])
    assert swapped.stepper()([4, 5], [1, 1]) == pytest.approx([0.8, 0.6, 5])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pid(1, sample_time=0), "must be positive"),
        (lambda: pid(np.nan, sample_time=H), "kp must be finite"),
        (lambda: pid(1, sample_time=H, limits=(1, -1)), "low below high"),
        (lambda: pid(1, sample_time=H, rate_limits=0), "must be positive"),
        (lambda: pid(1, sample_time=H, measured=["a", "b"]), "got 2 and 1"),
        (lambda: computed_torque(THRESHOLD, 1, 1, **JOINT), "must map 3 or 4 values"),
        (lambda: sliding_mode(MODEL, 1, 1, adaptation=1, **JOINT), "need features"),
        (lambda: steering(MODEL, sample_time=H), "from 3 values to 3"),
        (lambda: pid(1, sample_time=H).stepper()([1, 2], []), "Expected"),
    ],
)
def test_bad_settings_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()
