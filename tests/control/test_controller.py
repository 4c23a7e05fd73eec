import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cerebel
from cerebel import InputError
from cerebel.control import Controller, Law, cascade, pid, trace
from cerebel.storage import model_text

OPERATIONS = [
    lambda a, b, k: a + b,
    lambda a, b, k: a - b,
    lambda a, b, k: k - a,
    lambda a, b, k: k * a + b / 3,
    lambda a, b, k: np.tanh(a * b),
    lambda a, b, k: np.fmin(a, k) + np.fmax(b, a),
    lambda a, b, k: a / (2 + np.sin(b)),
    lambda a, b, k: k,
]
STEP = st.tuples(st.sampled_from(OPERATIONS), st.integers(0, 99), st.integers(0, 99), st.sampled_from([0.0, 1.0, -1.5]))


@given(st.lists(STEP, min_size=1, max_size=25))
def test_any_traced_arithmetic_keeps_its_value(steps):
    def program(x):
        values = list(x)
        for operation, a, b, k in steps:
            values.append(operation(values[a % len(values)], values[b % len(values)], k))
        return values[::-3]

    rows = np.random.default_rng(0).normal(size=(5, 3))
    assert trace(program, 3).evaluate(rows) == pytest.approx(np.array([program(row) for row in rows]), abs=1e-9)


def test_traced_graphs_share_terms_and_do_like_work_together():
    network = trace(lambda x: [np.tanh(2 * v + 1 - v * 0.5) * np.tanh(2 * v + 1 - v * 0.5) for v in x], 10)
    assert [(layer.kind, layer.width) for layer in network.layers] == [("scale", 10), ("function", 10), ("combine", 10)]


def test_a_branch_on_data_is_refused_when_saving():
    def relay(reference, measured, p, state, command, networks):
        command[0] = 1.0 if measured[0] < reference[0, 0] else 0.0

    with pytest.raises(InputError, match="cannot branch on data"):
        model_text(Controller(Law(relay), "y", "y", "u", 1.0))


def test_a_cascade_is_its_two_loops_in_turn():
    outer = pid(2, 1, sample_time=0.1, measured="angle", commands="speed", limits=(-1, 1))
    inner = pid(3, 4, 0.1, sample_time=0.1, measured="speed", commands="volts", limits=(-2, 2), rate_limits=9)
    both, first, second = cascade(outer, inner).stepper(), outer.stepper(), inner.stepper()
    for target, angle, speed in np.random.default_rng(0).normal(size=(50, 3)):
        assert both(target, [angle, speed]) == pytest.approx(second(first(target, angle), speed))


def test_a_loaded_controller_saves_the_same_and_takes_new_limits(tmp_path):
    controller = pid(5, 1, sample_time=0.1, limits=(0, np.inf), lag=1)
    cerebel.save(controller, tmp_path / "c.json")
    loaded = cerebel.load(tmp_path / "c.json")
    assert model_text(loaded) == model_text(controller)
    assert replace(loaded, limits=(0, 2)).stepper()(10, 0) == 2


FIELDS = json.loads(model_text(pid(1, 1, sample_time=1)))
JUNK = st.sampled_from([None, -1, 10**30, "text", [], [None], [1, 2], [[1]], ["1"], [True], {}, [{}]])


@given(st.sampled_from(sorted(set(FIELDS) - {"format", "version"})), JUNK)
def test_a_damaged_file_is_refused_or_still_steps(tmp_path_factory, field, junk):
    path = tmp_path_factory.mktemp("damaged") / "c.json"
    path.write_text(json.dumps(FIELDS | {field: junk}))
    try:
        loaded = cerebel.load(path)
    except InputError:
        return
    assert np.isfinite(loaded.stepper()(1.0, 0.0)).all()
