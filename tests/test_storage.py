import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cerebel
from cerebel.network import Channel, Graph
from cerebel.network.compose import history_graph
from cerebel.network.layers import OPERATIONS

NUMBERS = st.floats(-1e6, 1e6)


@st.composite
def models(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n_inputs, n_states = draw(st.integers(1, 3)), draw(st.integers(0, 2))
    graph = Graph(n_inputs)
    state = graph.state(n_states)
    x = graph.affine([*graph.inputs, *state], draw(NUMBERS) * rng.normal(size=(2, n_inputs + n_states)), learned=True)
    x = graph.function("tanh", graph.combine(draw(st.sampled_from(OPERATIONS["combine"][:3])), x, x[::-1]))
    strengths = graph.add("softmin", graph.add("distance", x, rng.normal(size=(3, 2)), [[draw(NUMBERS)]]))
    y = graph.add("blend", [*strengths, *x], rng.normal(size=(3, 1, 3)), name=draw(st.text()))
    graph.set_next(state, x[:n_states])
    start, _, _ = history_graph(2, n_inputs, 1)
    initialiser = (
        start.build(start.affine(start.inputs, rng.normal(size=(n_states, len(start.inputs))))) if n_states else None
    )
    channels = [Channel(draw(st.text()), draw(st.text()), *sorted(draw(st.tuples(NUMBERS, NUMBERS)))) for _ in range(4)]
    scores = {"validation_rmse": {channels[3].name: draw(NUMBERS)}}
    period = draw(st.none() | st.floats(1e-9, 1e3))
    return cerebel.Model(
        graph.build(y, initialiser), tuple(channels[:n_inputs]), (channels[3],), period, draw(st.text()), scores
    )


def response(model):
    rows = np.random.default_rng(0).normal(size=(20, len(model.inputs)))
    step = model.stepper(rows, np.ones((20, len(model.outputs))))
    return np.array([step(row) for row in rows])


@given(models())
def test_a_model_comes_back_whole_and_predicts_identically(tmp_path, model):
    cerebel.save(model, tmp_path / "model.json")
    loaded = cerebel.load(tmp_path / "model.json")
    assert loaded.to_document() == model.to_document()
    np.testing.assert_array_equal(response(loaded), response(model))


def places(value, path=()):
    yield path
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


@settings(max_examples=300)
@given(models(), st.data())
def test_any_damage_is_refused_or_harmless(tmp_path, model, data):
    path = tmp_path / "model.json"
    document = {"format": "cerebel", "version": 1, "kind": "model", **model.to_document()}
    *parents, last = data.draw(st.sampled_from(list(places(document))[1:]))
    holder = document
    for key in parents:
        holder = holder[key]
    junk = [
        None,
        -1,
        0,
        7,
        10**6,
        10**30,
        0.5,
        float("nan"),
        "x",
        "__import__('os')",
        [],
        [[]],
        [1, [2]],
        {},
        True,
        ...,
    ]
    holder[last] = data.draw(st.sampled_from(junk))
    if holder[last] is ...:
        del holder[last]
    path.write_text(json.dumps(document))
    try:
        loaded = cerebel.load(path)
    except cerebel.InputError:
        return
    assert response(loaded).shape == (20, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b'{"format": "cerebel", "vers', "damaged"),
        (b"\x80\x04\x95pickle", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b'{"a": 1}', "not a cerebel model"),
        (b'{"format": "cerebel", "version": 2}', "newer cerebel"),
    ],
    ids=range(6),
)
def test_the_cause_is_named(tmp_path, content, cause):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(cerebel.InputError, match=cause):
        cerebel.load(tmp_path / "model.json")


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("formats").glob("*.json")), ids=lambda path: path.name)
def test_files_of_every_released_format_still_open_whole(path, tmp_path):
    """Never regenerate these. Each .txt holds rows of inputs, and then the outputs that a stepper gave for them."""
    loaded, rows = cerebel.load(path), np.loadtxt(path.with_suffix(".txt"))
    step, width = cerebel.network.Stepper(loaded.network), loaded.network.n_inputs
    np.testing.assert_allclose([step(row[:width]) for row in rows], rows[:, width:], rtol=1e-9, atol=1e-12)
    cerebel.save(loaded, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())
