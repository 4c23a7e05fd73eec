import numpy as np
import pandas as pd
import pytest

from cerebel import InputError
from cerebel.logs import align, gather

TIME = np.arange(400) / 50
ANGLE = 4 + 3 * TIME + np.sin(TIME)
ARM = {"time": TIME, "q1": ANGLE % (2 * np.pi), "q2 [deg]": 40 * np.cos(TIME), "tau": np.cos(3 * TIME), "a, b": TIME**2}


def names(channels):
    return [channel.name for channel in channels]


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        ("q*", ["q1", "q2"]),
        ("*", ["q1", "q2", "a, b"]),
        (["Q[2-9]", "q1, q1"], ["q2", "q1"]),
        ("q1,a, b", ["q1", "a, b"]),
        ("sin(q?), sign(q1, .5)", ["sin(q1)", "sin(q2)", "sign(q1, 0.5)"]),
    ],
)
def test_choosing_inputs(asked, chosen):
    assert names(gather(ARM, asked, "tau").inputs) == chosen


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("q3", "Unknown column 'q3'.*Known: time, q1, q2, tau"),
        ("z*", r"Unknown column 'z\*'"),
        ("TAU", "both an input and an output"),
        ("tan(q1)", "Unknown function 'tan'"),
        ("sin(q1, 2)", "only sign takes"),
        ("q2 [rad]", "is in deg"),
        (" , ", "at least one input"),
    ],
)
def test_a_bad_choice_names_its_cause(asked, message):
    with pytest.raises(InputError, match=message):
        gather(ARM, asked, "tau")


def test_derived_inputs_match_numpy_and_the_front_network():
    data = gather(ARM, "unwrap(q1), derivative(derivative(unwrap(q1))), difference(q2), cos(q2), sign(q2)", "tau")
    q2 = ARM["q2 [deg]"]
    expected = [ANGLE[2:], np.diff(ANGLE, 2) * 2500, np.diff(q2)[1:], np.cos(np.radians(q2[2:])), np.tanh(q2[2:] / 0.4)]
    np.testing.assert_allclose(data.records[0].inputs.T, expected, atol=1e-9)
    assert names(data.sources) == ["q1", "q2"]
    raw = np.column_stack([ARM["q1"], q2])
    state = data.front.initial_state(raw[:2])
    np.testing.assert_allclose(data.front.simulate(raw[2:], state).T, expected, atol=1e-9)


def test_a_derived_output_is_found_again_in_the_raw_log():
    frame = pd.DataFrame(ARM)
    frame.loc[100, "q2 [deg]"] = np.nan
    data = gather(frame, "tau", "derivative(q2)")
    assert data.outputs[0].label == "derivative(q2) [deg/s]"
    expected = np.diff(frame["q2 [deg]"]) * 50
    np.testing.assert_allclose(data.records[0].outputs[:, 0], expected)
    np.testing.assert_allclose(align(frame, data.sources, data.outputs, 0.02).records[0].outputs[1:, 0], expected)


def test_resampling_does_not_average_across_a_wrap():
    (record,) = gather(ARM, "tau", "unwrap(q1)", sample_time=0.05).records
    np.testing.assert_allclose(record.outputs[:, 0], np.interp(record.time, TIME, ANGLE))


def test_a_derivative_needs_time():
    with pytest.raises(InputError, match="needs a time column"):
        gather({"x": ANGLE, "y": TIME}, "derivative(x)", "y")


def test_labels_become_classes_and_come_back():
    frame = pd.DataFrame({"range": [1.0, 2, np.nan, 4, 5], "action": ["stop", "None", "stop", None, " stop"]})
    data = gather(frame, "range", "action", static=True)
    assert data.classes == ("None", "stop")
    assert np.concatenate([record.outputs[:, 0] for record in data.records]).tolist() == [1, 0, 1]
    aligned = align(frame[["range"]], data.inputs, data.outputs, None, classes=data.classes)
    predicted = aligned.to_frame([record.inputs > 3 for record in aligned.records], ["action"])
    assert predicted["action"].fillna("").tolist() == ["None", "None", "", "stop", "stop"]
    with pytest.raises(InputError, match="static model"):
        gather(frame, "range", "action")


def test_switches_are_numbers():
    data = gather({"relay": ["ON", "off", "on"], "door": [True, False, False], "y": [1, 2, 3]}, "relay,door", "y")
    assert data.records[0].inputs.tolist() == [[1, 1], [0, 0], [1, 0]]


def test_the_users_table_is_neither_changed_nor_shared():
    frame = pd.DataFrame({"time_ms": [0.0, 20, 40], "u": [1, np.inf, 3], "y": [1.0, 2, 3]})
    before = frame.copy()
    gather(frame, "u", "y").records[0].outputs[:] = 0
    pd.testing.assert_frame_equal(frame, before)
