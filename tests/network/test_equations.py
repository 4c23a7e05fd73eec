import re
from collections import defaultdict

import numpy as np
import pytest
from scipy.special import softmax

from cerebel import Model
from cerebel.network import Channel, Graph, Scaling, ensemble, with_scaling

FUNCTIONS = {name: getattr(np, name) for name in ["tanh", "exp", "log", "sin", "sign", "clip"]} | {
    "median": lambda *x: np.median(x),
    "argmax": lambda *x: np.argmax(x),
    "softmin": lambda *x: softmax(-np.array(x)),
    "gbellmf": lambda x, p: 1 / (1 + abs((x - p[2]) / p[0]) ** (2 * p[1])),
}


def named(network, inputs=("u", "v"), outputs=("y", "z"), **fields):
    sides = inputs[: network.n_inputs], outputs[: network.n_outputs]
    return Model(network, *(tuple(map(Channel, side)) for side in sides), **fields)


def run_text(model, inputs):
    """Run the printed equations as Python, with every signal starting from zero."""
    text = re.sub(r"\n +", " ", model.equations(digits=15)).replace("^", "**")
    scope = FUNCTIONS | {name: defaultdict(float) for name in re.findall(r"(\w+)\[k", text)}
    timed, rows = model.network.n_states, []
    for k, row in enumerate(inputs):
        for name, value in zip(model.input_names, row, strict=True):
            scope[name] = defaultdict(float, {**scope.get(name, {}), k: value}) if timed else value
        exec(text, scope := scope | {"k": k})
        rows.append([scope[name][k] if timed else scope[name] for name in model.output_names])
    return np.array(rows)


def narx(seed, rules=False):
    random, graph = np.random.default_rng(seed), Graph(2)
    past = graph.state(4).reshape(2, 2)
    lags = [*past.ravel(), *graph.delay_line(graph.inputs, 2).ravel()]
    mixed = graph.affine(graph.clip(lags, -1.5, 2), random.normal(size=(3, 8)), 0.3)
    if rules:
        shares = graph.add("softmin", graph.add("distance", mixed, random.normal(size=(2, 3)), random.random((2, 3))))
        correction = graph.add("blend", [*shares, *mixed], 0.02 * random.normal(size=(2, 2, 4)))
    else:
        correction = graph.affine(graph.function("tanh", mixed), 0.05 * random.normal(size=(2, 3)))
    now = graph.combine("add", graph.affine(lags, 0.15 * random.normal(size=(2, 8))), correction)
    graph.set_next(past, [now, past[0]])
    return graph.build(now)


def state_space():
    random, graph = np.random.default_rng(0), Graph(1)
    state = graph.state(3)
    bent = graph.function("tanh", graph.affine([*state, *graph.inputs], random.normal(size=(2, 4))))
    graph.set_next(state, graph.affine([*state, *graph.inputs, *bent], 0.2 * random.normal(size=(3, 6))))
    return graph.build(graph.affine(state, [[1, 0.5, -2]]))


def scaled(network):
    inputs, outputs = (
        Scaling(np.array([1.0, -2]), np.array([2, 0.5])),
        Scaling(np.array([5.0, 0]), np.array([1e3, 1e-3])),
    )
    return with_scaling(network, inputs, outputs)


@pytest.mark.parametrize(
    "network",
    [
        scaled(narx(0)),
        scaled(narx(1, rules=True)),
        state_space(),
        scaled(ensemble([narx(seed) for seed in range(3)])),
        ensemble([scaled(narx(seed)) for seed in range(4)]),
    ],
)
def test_the_printed_equations_compute_what_the_network_does(network):
    inputs = np.random.default_rng(5).normal(size=(150, network.n_inputs))
    np.testing.assert_allclose(run_text(named(network), inputs)[-20:], network.simulate(inputs)[-20:], rtol=1e-7)


def test_a_classifier_prints_its_scores_and_classes():
    graph = Graph(2)
    bell = graph.add("membership", graph.inputs[:1], [[1, 2, 0.5]], op="gbellmf_distance")
    features = [*graph.function("decay", bell), *graph.combine("divide", graph.function("sin", [0]), [1])]
    network = graph.build(graph.add("argmax", graph.affine(features, [[1, 0], [-1, 2], [0, -1]], 0.1)))
    model, inputs = named(network, classes=("left", "ahead", "right")), np.random.default_rng(0).normal(size=(50, 2))
    np.testing.assert_array_equal(run_text(model, inputs), network.evaluate(inputs))
    assert "left, ahead, right" in model.equations()


def test_delay_lines_appear_as_lags_in_users_units():
    graph = Graph(1)
    past = graph.state(2)
    now = graph.affine([*past, graph.delay_line(graph.inputs, 3)[2, 0]], [[1.5, -0.7, 0.5]])
    graph.set_next(past, [now[0], past[0]])
    network = with_scaling(
        graph.build(now), Scaling(np.zeros(1), np.array([2.0])), Scaling(np.ones(1), np.array([8.0]))
    )
    text = named(network, ["/motor.volts"], ["angle"]).equations()
    assert text == 'angle[k] = 1.5*angle[k-1] - 0.7*angle[k-2] + 2*"/motor.volts"[k-3] + 0.2'


def test_an_ensemble_has_a_block_for_each_member_and_no_sorting():
    text = named(ensemble([narx(seed) for seed in range(3)])).equations()
    assert re.findall("# Member (.) of 3", text) == ["1", "2", "3"]
    assert text.count("median(") == 2
    assert not re.search(r"min\(|max\(|x\d", text)


def test_new_names_never_clash_with_users_names():
    model, inputs = named(state_space(), ["x1"], ["h1"]), np.ones((30, 1))
    np.testing.assert_allclose(run_text(model, inputs), model.network.simulate(inputs), atol=1e-12)


def test_a_static_sugeno_system_prints_as_rules():
    graph = Graph(1)
    shares = graph.add("softmin", graph.add("distance", graph.inputs, [[-1], [1]], [[0.5**0.5]]))
    text = named(graph.build(graph.add("blend", [*shares, *graph.inputs], [[[2, 0]], [[-3, 1]]]))).equations()
    assert "2. IF u is gaussmf(1, 1)\n   THEN y = -3 u + 1" in text
