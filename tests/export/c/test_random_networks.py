"""Any network must give C that agrees with Python, compiles cleanly, and survives every input."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cerebel.export import to_c
from cerebel.export.c.floating import float_files
from cerebel.network import Graph
from cerebel.network.layers import ARRAY_NAMES, OPERATIONS
from cerebel.network.memberships import PARAMETER_COUNTS

STEPS = [kind for kind in ARRAY_NAMES if kind not in OPERATIONS] + [op for ops in OPERATIONS.values() for op in ops]
JUMPS = {"argmax", "sign", "round", "atan2"}

HAMMER = """
int main(void) {
    static const int16_t edges[] = {-32768, 32767, 0, 1, -16384, 16384};
    static const float far[] = {-3e38f, 3e38f, 0.0f, 1e-42f, 1e20f, -1e9f};
    int16_t q[64 * Q_INPUTS], result[64 * Q_OUTPUTS] = {0};
    float x[64 * Q_INPUTS], y[64 * Q_OUTPUTS] = {0};
    uint32_t seed = 1;
    STATES
    for (int row = 0; row < 3000; row++) {
        for (int i = 0; i < 64 * Q_INPUTS && (row < 2000 || row % 200 == 0); i++) {
            seed = seed * 1664525u + 1013904223u;
            q[i] = row % 2 ? (int16_t)((int32_t)(seed >> 16) - 32768) : edges[(seed >> 16) % 6];
            x[i] = far[(seed >> 16) % 6];
        }
        CALLS
        for (int i = 0; i < Q_OUTPUTS; i++) if (!isfinite(y[i])) return 1;
        q_to_fixed(x, q);
    }
    return 0;
}"""
STATIC = HAMMER.replace("STATES", "").replace("CALLS", "q_predict_fixed(q, result); f_predict(x, y);")
DYNAMIC = HAMMER.replace("STATES", "q_state a; f_state b;").replace(
    "CALLS",
    "if (row % 500 == 0) { q_init_fixed(&a, q, result); f_init(&b, x, y); }\n"
    "q_step_fixed(&a, q, result); f_step(&b, x, y);",
)


def add_step(graph, x, step, random):
    """Add one layer of the named kind or operation, on operands for which it is defined and not absurdly steep."""
    n, m = len(x), int(random.integers(1, 11))
    positive = graph.scale(graph.function("tanh", x), 0.8, 1.0)
    if step in PARAMETER_COUNTS:
        corners = np.cumsum(random.uniform(0.5, 1, (n, PARAMETER_COUNTS[step])), axis=1)
        return graph.add("membership", graph.scale(x, 1.0, 1.5), corners, op=step)
    if step in OPERATIONS["function"]:
        return graph.function(step, positive if step in ("log", "sqrt", "exp", "decay") else x)
    if step in OPERATIONS["combine"]:
        other = graph.affine(x, random.normal(size=(n, n)) / n, 0.3)
        pairs = {"divide": (other, positive), "power": (positive, graph.function("tanh", other))}
        return graph.combine(step, *pairs.get(step, (x, other)))
    gains = [(m, n), (m, 1), (1, n), (1, 1)][random.integers(4)]
    layers = {
        "constant": lambda: np.r_[x, graph.constant(random.normal(size=m))],
        "affine": lambda: graph.affine(x, random.normal(size=(m, n)) * (random.random((m, n)) < 0.9) / n**0.5, 0.1),
        "scale": lambda: graph.scale(x, random.normal(size=n), random.normal(size=n)),
        "clip": lambda: graph.clip(x, -random.random(n), 2.0),
        "distance": lambda: graph.add("distance", x, random.normal(size=(m, n)), random.uniform(0.2, 1, gains) / n),
        "normalise": lambda: graph.add("normalise", positive),
        "blend": lambda: graph.add("blend", [*graph.add("softmin", x), *x], random.normal(size=(n, m, n + 1)) / n),
    }
    return layers.get(step, lambda: graph.add(step, x))()


def random_network(steps, seed, n_states=0):
    random = np.random.default_rng(seed)
    graph = Graph(int(random.integers(1, 7)))
    state = graph.state(n_states)
    x = np.r_[graph.inputs, state]
    for step in steps:
        x = add_step(graph, x, step, random)
    if n_states:
        feed = graph.function("tanh", graph.affine(x, random.normal(size=(n_states, len(x))) / len(x) / 4))
        graph.set_next(
            state, graph.affine([*state, *feed], np.hstack([0.8 * np.eye(n_states), 0.2 * np.eye(n_states)]))
        )
    read = [*x, graph.inputs[0]]
    return graph.build(graph.affine(read, random.normal(size=(int(random.integers(1, 4)), len(read)))))


def assert_agrees(model, compiled, tolerance, share=1.0):
    rows = np.random.default_rng(2).uniform(-1, 1, (1000, model.network.n_inputs))
    spans = [channel.high - channel.low for channel in model.outputs]
    errors = np.abs(compiled.runner()(rows) - model.network.simulate(rows)) / spans
    assert np.quantile(errors.max(axis=1), share) < tolerance


@pytest.mark.parametrize("first", range(0, len(STEPS), 4))
def test_every_kind_of_layer_in_every_arithmetic(first, model_of, run_program):
    steps, random, graph = STEPS[first : first + 4], np.random.default_rng(first), Graph(5)
    results = [add_step(graph, graph.scale(graph.inputs, 1.4), step, random) for step in steps]
    model = model_of(graph.build([graph.affine(y, random.normal(size=(1, len(y)))) for y in results]))
    share = 0.995 if JUMPS & set(steps) else 1.0
    plain, narrow, wide = to_c(model, "f"), to_c(model, "q", fixed=True), to_c(model, "q", fixed=True, tolerance=2e-4)
    paired = replace(plain, files=float_files(plain.subject, "f", paired=True))
    for compiled, tolerance in [
        (plain.compile(), 1e-5),
        (paired.compile(), 1e-5),
        (narrow.compile(), 1e-3),
        (wide.compile(), 3e-4),
    ]:
        assert_agrees(model, compiled, tolerance, share)
    run_program([paired, wide], STATIC, "c++" if first % 8 else "c")


@settings(max_examples=8)
@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=4), st.integers(0, 2**32), st.sampled_from(["c", "c++"]))
@example(["sign", "abs", "gaussmf"], 222, "c")
@example(["sign", "divide"], 264, "c")
def test_static(model_of, run_program, steps, seed, language):
    model = model_of(random_network(steps, seed))
    plain, fixed, share = to_c(model, "f"), to_c(model, "q", fixed=True), 0.99 if JUMPS & set(steps) else 1.0
    assert_agrees(model, plain.compile(), 1e-4, share)
    assert_agrees(model, fixed.compile(), 1e-3, share)
    run_program([plain, fixed], STATIC, language)


@settings(max_examples=5)
@given(st.lists(st.sampled_from(sorted(set(STEPS) - JUMPS)), max_size=3), st.integers(0, 2**32), st.integers(1, 5))
@example(["exp", "abs", "trapmf", "distance"], 91, 2)
def test_with_state(model_of, run_program, steps, seed, n_states):
    model = model_of(random_network(steps, seed, n_states))
    plain, fixed = to_c(model, "f"), to_c(model, "q", fixed=True)
    assert_agrees(model, plain.compile(), 1e-4)
    assert_agrees(model, fixed.compile(), 1e-3)
    run_program([plain, fixed], DYNAMIC, "c++" if seed % 2 else "c")
