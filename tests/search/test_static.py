import numpy as np
import pandas as pd
import pytest

from cerebel import InputError, identify
from cerebel.search import folds


def quick(log, inputs="a,b", outputs="y", **options):
    return identify(log, inputs, outputs, static=True, effort="quick", **options)


def table(function, seed=0, rows=400, noise=0.01):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(-1, 1, (2, rows))
    return pd.DataFrame({"a": a, "b": b, "y": function(a, b) + noise * rng.normal(size=rows)})


def bump(a, b):
    return np.exp(-3 * (a * a + b * b))


def test_a_plane_gets_a_plane():
    model = quick(table(lambda a, b: 2 * a - b)).best
    assert model.n_parameters == 3
    np.testing.assert_allclose(model.predict([[10.0, 0.0]]), [20.0], atol=0.05)


@pytest.mark.parametrize("family", [None, "mlp", "anfis", "rbf", "sfcm", "lssvr"])
def test_each_family_learns_a_bump(family):
    result, fresh = quick(table(bump), model=family), table(bump, 1, noise=0)
    assert np.std(result.best.predict(fresh) - fresh.y) < 0.03
    assert family is None or result.best.description.startswith(family)
    assert np.isfinite(result.best.predict([[1e300, -1e300]])).all()


def test_an_arm_is_explained_by_physics_and_so_extrapolates():
    def arm(amplitude, rates):
        t = 0.01 * np.arange(2000)
        q, qd = (
            amplitude * np.array([f(w * t) + 0.4 * (1, 3.3)[i] * f(3.3 * w * t) for w in rates])
            for i, f in enumerate([np.sin, np.cos])
        )
        qd *= np.array(rates)[:, None]
        torque = (
            0.8 * np.diff(qd[0], prepend=qd[0, 0]) / 0.01
            + 9 * np.cos(q[0])
            + 3 * np.cos(q[0] + q[1])
            + np.tanh(qd[0] / 0.05)
        )
        return {"time": t, "q1": q[0], "q2": q[1], "qd1": qd[0], "qd2": qd[1], "torque": torque}

    model, wider = quick(arm(1.0, [1.0, 1.7]), "q*", "torque").best, arm(2.0, [0.6, 1.3])
    assert not model.dynamic
    assert model.network.n_states > 0
    assert np.std(model.simulate(wider) - wider["torque"]) < 0.03 * wider["torque"].std()


def test_a_time_column_alone_gives_a_static_model_no_state():
    assert quick(table(bump).assign(time=0.1 * np.arange(400))).best.network.n_states == 0


def test_text_labels_give_a_classifier_even_when_a_class_is_in_one_stretch():
    log = table(bump).assign(y=lambda rows: np.where(rows.y > 0.3, "near", "far"))
    log.loc[:5, ["a", "y"]] = [5.0, "alarm"]
    model = quick(log).best
    assert model.predict([[0, 0], [0.9, 0.9], [5, 0]]).tolist() == ["near", "far", "alarm"]
    assert model.scores["validation_accuracy"]["y"] > 0.9


def test_the_size_limit_holds():
    assert quick(table(bump), max_params=15).best.n_parameters <= 15


def test_too_few_rows():
    with pytest.raises(InputError, match="Too few rows"):
        quick(table(bump, rows=5))


def test_folds_hold_out_every_row_once_in_unbroken_stretches():
    pieces = np.array([[0, 700], [1000, 1500]])
    held = folds.held_out(pieces, 4)
    assert sorted(np.concatenate(held)) == folds.rows_of(pieces).tolist()
    assert all((np.diff(rows) > 1).sum() <= 3 for rows in held)
    assert held[0][-1] == 1499


def test_inverse_dynamics_are_found_from_a_log_that_starts_in_motion():
    time = 0.01 * np.arange(400)
    q = np.sin(3 * time) + 0.5 * np.sin(7 * time)
    torque = 2 * np.sin(q) - 0.1 * (9 * np.sin(3 * time) + 24.5 * np.sin(7 * time))
    log = {"time": time, "q": q, "torque": torque}
    assert quick(log, "q", "torque", jobs=1).best.run(log).scores["torque"] < 0.2 * torque.std()
