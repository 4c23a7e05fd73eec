import numpy as np
import pandas as pd
import pytest
from scipy import signal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import cerebel
from cerebel import ANFIS, LSSVR, MLP, NARX, InputError, LandmarkKernelPCA, RBFNetwork, SFCMNetwork, StateSpace


def steps(seed, rows=600):
    return np.repeat(np.random.default_rng(seed).uniform(-1, 1, rows // 6), 6)


def noisy(y, share=0.02):
    return y + share * y.std(axis=0) * np.random.default_rng(5).normal(size=y.shape)


def linear_plant(u):
    return 3 + signal.lfilter([0, 0, 0.1, 0.05], [1, -1.5, 0.7], u)


def drag_plant(u):
    y = np.zeros(len(u))
    for k in range(1, len(u)):
        y[k] = 0.9 * y[k - 1] - 0.25 * y[k - 1] * abs(y[k - 1]) + 0.3 * np.tanh(2 * u[k - 1])
    return y


def fresh_error(model, plant):
    u = steps(99)
    return np.std(model.simulate(u, plant(u)[: model.to_model().warmup]) - plant(u)) / plant(u).std()


@pytest.mark.parametrize("model", [NARX(delay=2), StateSpace(2, hidden=0, delay=2)], ids=repr)
def test_a_linear_plant_is_recovered_exactly(model):
    assert fresh_error(model.fit(steps(0), linear_plant(steps(0))), linear_plant) < 1e-5


def test_output_noise_does_not_bias_the_poles():
    u = steps(0, 6000)
    model = NARX(delay=2).fit(u, noisy(linear_plant(u), 0.3)).to_model()
    poles = np.linalg.eigvals(model.linearise().A)
    np.testing.assert_allclose(np.poly(poles[np.argsort(-abs(poles))[:2]]), [1, -1.5, 0.7], atol=0.02)


REGRESSORS = [MLP(4), ANFIS(3), RBFNetwork(6), SFCMNetwork(3), LSSVR(), make_pipeline(LandmarkKernelPCA(4), MLP(3))]


@pytest.mark.parametrize("model", [*(NARX(r, 1, 1) for r in REGRESSORS), StateSpace(1)], ids=repr)
def test_a_correction_beats_the_linear_model_and_stays_finite_far_away(model):
    u = steps(0)
    y = noisy(drag_plant(u))
    assert fresh_error(clone(model).fit(u, y), drag_plant) < 0.4 * fresh_error(NARX(None, 1, 1).fit(u, y), drag_plant)
    assert np.isfinite(model.fit(u, y).simulate(1e200 * u)).all()


def test_several_inputs_outputs_and_records_with_lag_0():
    def plant(u, start):
        return signal.dlsim((np.diag([0.8, 0.5]), [[1, 0.5], [0, 1]], np.eye(2), [[0.3, 0], [0, 0]], 1), u, x0=start)[1]

    inputs = [np.c_[steps(seed, 120), steps(seed + 9, 120)] for seed in range(4)]
    outputs = [plant(u, [10.0 * k, -5.0]) for k, u in enumerate(inputs)]
    model = NARX(output_lags=1, input_lags=2, delay=(0, 1)).fit(inputs[:3], outputs[:3])
    np.testing.assert_allclose(model.simulate(inputs[3], outputs[3]), outputs[3], atol=1e-5)


def test_an_integrator_with_friction():
    def servo(u):
        speed = np.zeros(len(u))
        for k in range(1, len(u)):
            speed[k] = 0.9 * speed[k - 1] + 0.1 * u[k - 1] - 0.02 * np.tanh(speed[k - 1] / 0.03)
        return np.cumsum(speed)

    model = NARX(None, 1, 1, integrate=True, friction=True).fit(steps(0), servo(steps(0)))
    assert fresh_error(model, servo) < 0.01


def test_a_growing_record_gives_a_stable_model_unless_a_horizon_allows_otherwise():
    u = steps(0, 120)
    y = signal.lfilter([0, 1], [1, -1.03], u)
    largest = [
        abs(np.linalg.eigvals(NARX(None, 1, 1, horizon=k).fit(u, y).to_model().linearise().A)).max() for k in (None, 5)
    ]
    assert largest[0] < 1
    assert largest[1] == pytest.approx(1.03)


def test_names_and_history_carry_through_a_file(tmp_path):
    u = steps(0)
    log = pd.DataFrame({"volts": u, "speed": linear_plant(u)})
    cerebel.save(NARX(delay=2).fit(log[["volts"]], log["speed"]), tmp_path / "m.json")
    model = cerebel.load(tmp_path / "m.json")
    step = model.stepper(u[:50], log["speed"][:50])
    assert (model.input_names, model.output_names) == (["volts"], ["speed"])
    np.testing.assert_allclose([step(row)[0] for row in u[50:]], model.simulate(log, warmup=50)[50:], atol=1e-12)


@pytest.mark.parametrize(
    ("model", "u", "y", "cause"),
    [
        (NARX(), np.ones(5), np.ones(5), "Too few rows"),
        (NARX(), np.ones(50), np.ones(49), "rows"),
        (NARX(), np.r_[np.nan, np.ones(49)], np.ones(50), "NaN"),
        (NARX(delay=(1, 2)), steps(0), steps(1), "one for each"),
        (NARX(output_lags=0), steps(0), steps(1), "output_lags"),
        (NARX(DecisionTreeRegressor()), steps(0), steps(1), "cannot become a network"),
        (StateSpace(1), steps(0), np.c_[steps(1), steps(2)], "at least the number of outputs"),
    ],
)
def test_bad_input_names_its_cause(model, u, y, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(u, y)
