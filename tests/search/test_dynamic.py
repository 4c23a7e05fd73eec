import numpy as np
import pytest
from scipy import signal

from cerebel import InputError, identify


def steps(seed, rows=600):
    return np.repeat(np.random.default_rng(seed).uniform(-1, 1, rows // 6), 6)


def logged(plant, seed, noise=0.02, rows=600):
    u = steps(seed, rows)
    y = plant(u)
    return {"u": u, "y": y + noise * y.std() * np.random.default_rng(seed).normal(size=len(u))}


def fresh_error(model, plant):
    log = logged(plant, 99, noise=0.0)
    return np.sqrt(np.mean((model.simulate(log) - log["y"]) ** 2)) / log["y"].std()


def quick(log, inputs="u", outputs="y", **options):
    return identify(log, inputs, outputs, **{"effort": "quick", **options})


def late(u):
    return signal.lfilter(np.r_[np.zeros(7), 0.3], [1, -0.7], u)


def dead_zone(u):
    return signal.lfilter([0, 0.1, 0.05], [1, -1.5, 0.7], u - u.clip(-0.3, 0.3))


@pytest.fixture(scope="module")
def nonlinear():
    return quick(logged(dead_zone, 0), jobs=1)


def test_a_linear_plant_gets_a_small_linear_model_with_its_delay():
    model = quick(logged(late, 0)).best
    step = model.stepper()
    start = step([0.0])[0]
    response = np.array([step([1.0])[0] - start for _ in range(9)])
    assert model.n_parameters <= 6
    assert not model.network.feedthrough
    np.testing.assert_allclose(response, late(np.ones(9)), atol=0.02)


def test_a_nonlinear_plant_beats_the_linear_model_and_its_score_is_fair(nonlinear):
    spread = logged(dead_zone, 0)["y"].std()
    assert fresh_error(nonlinear.best, dead_zone) < 0.03 < 0.15 < nonlinear.linear_scores["y"] / spread
    assert 0.018 < nonlinear.best.scores["validation_rmse"]["y"] / spread < 0.05
    assert nonlinear.best.scores["noise"]["y"] / spread == pytest.approx(0.02, rel=0.3)
    assert nonlinear.table.chosen.tolist() == [True] + [False] * (len(nonlinear.table) - 1)
    assert nonlinear.best.warmup <= 20


def test_the_same_seed_gives_the_same_model_on_any_number_of_cores(nonlinear):
    assert quick(logged(dead_zone, 0), jobs=3).best.to_document() == nonlinear.best.to_document()


def test_drift_is_not_read_from_the_noise_in_the_first_rows():
    def lag(u):
        return signal.lfilter([0, 0.1, 0.05], [1, -1.4, 0.55], u)

    log = logged(lag, 0, noise=0.03, rows=498)
    log["y"] -= 0.25 * np.exp(-np.arange(498) / 250)  # a rig that is still warming up
    model, fresh = identify(log, "u", "y", model="linear").best, logged(lag, 1, noise=0.03)
    ends = [model.simulate(fresh, warmup=start)[100:150].mean() for start in range(20, 40)]
    assert np.std(ends) < 0.03 * fresh["y"].std()


def test_the_hair_dryers_run_does_not_depend_on_where_it_starts(shared):
    log = shared / "data" / "sysid" / "hair_dryer_train.csv"
    model = identify(log, "heater_V", "air_temperature", model="linear").best
    assert np.ptp([model.simulate(log, warmup=start)[150] for start in range(20, 40)]) < 0.01


def test_an_integrating_output_is_detected():
    def position(u):
        return np.cumsum(signal.lfilter([0, 0.2], [1, -0.8], u))

    model = quick(logged(position, 0, noise=0.0), model="linear").best
    assert "integrating" in model.description
    assert fresh_error(model, position) < 1e-4


def test_integers_a_constant_column_and_lag_0_simply_work():
    relay = (steps(0, 300) > 0).astype(int)
    log = {"relay": relay, "supply": np.full(300, 24), "level": signal.lfilter([0.25], [1, -0.7], relay)}
    model = quick(log, "relay,supply", "level").best
    np.testing.assert_allclose(model.simulate(log), log["level"], atol=1e-7)


def test_twelve_inputs_of_very_different_scales():
    scales = np.logspace(-4, 5, 12)
    u = np.column_stack([steps(seed) for seed in range(12)])
    log = {f"u{i}": column for i, column in enumerate((u * scales).T)} | {"y": late(u.sum(axis=1))}
    np.testing.assert_allclose(quick(log, "u*").best.simulate(log), log["y"], atol=1e-4)


def test_a_constant_output_is_predicted_as_that_constant():
    log = {"u": steps(0, 120), "y": np.full(120, 7.5)}
    assert set(quick(log).best.simulate(log)) == {7.5}


def test_many_short_records_with_gaps():
    logs = [logged(dead_zone, seed, rows=60) for seed in range(10)]
    logs[2]["y"][30:33] = np.nan
    assert fresh_error(quick(logs).best, dead_zone) < 0.06


@pytest.mark.parametrize(
    ("family", "word"), [("anfis", "rules"), ("rbf", "RBF"), ("state-space", "states"), ("linear", "linear")]
)
def test_a_family_can_be_asked_for(family, word):
    result = quick(logged(dead_zone, 0, rows=300), model=family)
    assert word in result.best.description
    assert "linear" in set(result.table.family)


def test_limits_on_size_and_warm_up_hold():
    model = quick(logged(dead_zone, 0), max_params=12, warmup=3).best
    assert model.n_parameters <= 12
    assert model.warmup <= 3


def test_an_interrupt_keeps_the_best_model_so_far():
    def interrupt(what, done, total):
        if what == "Nonlinear models":
            raise KeyboardInterrupt

    result = quick(logged(late, 0), progress=interrupt)
    assert result.interrupted
    assert fresh_error(result.best, late) < 0.05


def test_an_unstable_plant_under_feedback_is_noticed_and_can_be_fitted():
    a, b = signal.cont2discrete((np.array([[0, 1], [20, -0.1]]), np.array([[0], [1]]), np.eye(2), 0), 0.02)[:2]
    push, noise, x, rows = steps(0, 1500), 1e-4 * np.random.default_rng(1).normal(size=1500), np.zeros(2), []
    for k in range(1500):
        rows.append((push[k] - 60 * (x[0] + noise[k]) - 10 * x[1], x[0] + noise[k]))
        x = a @ x + b[:, 0] * rows[-1][0]
    log = dict(zip("uy", np.transpose(rows), strict=True))
    assert "--unstable" in " ".join(quick(log, model="linear").notes)
    poles = np.linalg.eigvals(quick(log, model="linear", unstable=True).best.linearise().A)
    assert abs(poles).max() == pytest.approx(np.linalg.eigvals(a).max(), abs=0.01)


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (18, {}, "Too few rows"),
        (120, {"model": "forest"}, "anfis"),
        (120, {"effort": "huge"}, "thorough"),
        (120, {"max_params": 1}, "smallest tried"),
        (120, {"jobs": 0}, "jobs"),
        (120, {"inputs": "volts"}, "Known: u, y"),
    ],
)
def test_bad_input_names_its_cause(rows, options, cause):
    with pytest.raises(InputError, match=cause):
        quick(logged(late, 0, rows=rows), **options)
