import numpy as np
import pandas as pd
import pytest

from cerebel import InputError, Model
from cerebel.logs.derived import Step, Term, derive
from cerebel.network import Channel, Graph
from cerebel.network.compose import history_graph

RNG = np.random.default_rng(0)
U, Y = RNG.uniform(-1, 1, 40), RNG.normal(size=40)


def lag(pole=0.5):
    """y[k] = pole y[k-1] + u[k] + 1."""
    graph = Graph(1)
    last = graph.state(1)
    y = graph.affine([*last, *graph.inputs], [[pole, 1.0]], 1.0)
    graph.set_next(last, y)
    start, _, outputs = history_graph(1, 1, 1)
    return Model(graph.build(y, start.build(outputs[-1])), (Channel("u"),), (Channel("y", "", -9, 9),), 0.1)


def by_hand(last, inputs, pole=0.5):
    return [last := pole * last + u + 1 for u in inputs]


def test_a_free_run_repeats_the_warm_up_and_reads_nothing_after_it():
    np.testing.assert_allclose(lag().simulate({"u": U, "y": Y}, warmup=5), [*Y[:5], *by_hand(Y[4], U[5:])])


@pytest.mark.parametrize("horizon", [1, 3, 39, 1000])
def test_a_horizon_predicts_each_row_from_that_many_rows_earlier(horizon):
    expected = [by_hand(Y[max(0, k - horizon)], U[max(0, k - horizon) + 1 : k + 1])[-1] for k in range(1, 40)]
    np.testing.assert_allclose(lag().simulate({"u": U, "y": Y}, horizon=horizon)[1:], expected)


def test_a_horizon_runs_on_through_missing_measurements():
    y = np.where((np.arange(40) >= 10) & (np.arange(40) < 13), np.nan, Y)
    np.testing.assert_allclose(lag().simulate({"u": U, "y": y}, horizon=1)[10:14], by_hand(Y[9], U[10:14]))


@pytest.mark.parametrize(("pole", "rest"), [(0.5, 2.0), (1.0, 0.0)])
def test_without_measurements_it_starts_at_rest_and_says_so(pole, rest):
    prediction = lag(pole).run({"u": U})
    np.testing.assert_allclose(prediction.values[:, 0], by_hand(rest, U, pole))
    assert "at rest" in " ".join(prediction.notes)


def test_rows_outside_the_training_range_are_counted():
    assert lag().run({"u": np.r_[U, 1.5, -1e300], "y": np.zeros(42)}).rows_outside == 2


@pytest.mark.parametrize(
    ("log", "options", "cause"),
    [
        ({"u": U, "y": Y}, {"warmup": 40}, "nothing to predict"),
        ({"u": U, "y": Y}, {"horizon": 0}, "at least 1"),
        ({"u": U}, {"horizon": 2}, "needs measured outputs"),
        ({"volts": U}, {}, "volts"),
        ({"time": 0.5 * np.arange(40), "u": U}, {}, "slow"),
    ],
)
def test_bad_input_names_its_cause(log, options, cause):
    with pytest.raises(InputError, match=cause):
        lag().simulate(log, **options)


def motion():
    """Speed and acceleration from a position, 0.1 s a row."""
    terms = [Term("q", (Step("derivative"),) * order) for order in (1, 2)]
    return Model(derive(terms, [Channel("q")], 0.1), (Channel("q"),), (Channel("v"), Channel("a")), 0.1)


def test_a_log_that_starts_in_motion_shows_no_false_acceleration():
    speed, acceleration = motion().predict(5 + 0.3 * np.arange(10)).T
    np.testing.assert_allclose(speed[1:], 3)
    np.testing.assert_allclose(acceleration, 0, atol=1e-9)


def test_derivatives_are_not_taken_of_a_table_at_the_wrong_rate():
    with pytest.raises(InputError, match="slow"):
        motion().predict(pd.DataFrame({"time": 0.2 * np.arange(40), "q": U}))


def test_one_table_can_be_a_steppers_history():
    step = lag().stepper(pd.DataFrame({"y": Y, "other": 0.0, "u": U}))
    np.testing.assert_allclose(step([0.25]), by_hand(Y[-1], [0.25]))


@pytest.mark.parametrize("form", [list, pd.Series])
def test_inputs_alone_may_be_any_sequence(form):
    np.testing.assert_allclose(lag().simulate(form(U)), by_hand(2.0, U))


def test_a_file_of_inputs_without_a_header_is_taken_in_order(tmp_path):
    np.savetxt(tmp_path / "bare.csv", U)
    prediction = lag().run(tmp_path / "bare.csv")
    np.testing.assert_allclose(prediction.values[:, 0], by_hand(2.0, U))
    assert "in order as u" in " ".join(prediction.notes)


def test_a_column_of_times_is_not_taken_for_an_input(tmp_path):
    np.savetxt(tmp_path / "bare.csv", 0.1 * np.arange(40))
    with pytest.raises(InputError, match="Unknown column"):
        lag().run(tmp_path / "bare.csv")
