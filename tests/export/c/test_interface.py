"""The C as a firmware engineer meets it."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import cerebel
from cerebel.control import pid
from cerebel.export import to_c
from cerebel.models.model import Model
from cerebel.network import Channel, Graph
from cerebel.network.compose import history_graph


def line(gain=2.0, offset=1.0, low=-1.0, high=1.0):
    graph = Graph(1)
    network = graph.build(graph.scale(graph.inputs, gain, offset))
    return Model(
        network, (Channel("x", "V", low, high),), (Channel("y", "m", gain * low + offset, gain * high + offset),)
    )


def lagged():
    """y[k] = 0.5 y[k-1] + 0.25 y[k-2] + u[k-1]."""
    graph, (start, inputs, outputs) = Graph(1), history_graph(2, 1, 1)
    state = graph.state(3)
    y = graph.affine(state, [[0.5, 0.25, 1.0]])
    graph.set_next(state, [*y, state[0], *graph.inputs])
    network = graph.build(y, start.build([*outputs[::-1, 0], inputs[1, 0]]))
    return Model(network, (Channel("u"),), (Channel("y", "", -4, 4),), sample_time=0.1)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_five_exports_share_a_program(run_program, language):
    exports = [
        to_c(line(), "a"),
        to_c(line(), "b", fixed=True),
        to_c(lagged(), "c"),
        to_c(lagged(), "d", fixed=True),
        to_c(pid(2.0, sample_time=0.1, limits=(-0.3, 0.3)), "e"),
    ]
    main = """
    #define SHOW(x) printf("%.9f\\n", (double)(x))
    int main(void) {
        const float x = 0.25f, zero = 0.0f, past_in[C_WARMUP] = {0.0f, 0.5f}, past_out[C_WARMUP] = {2.0f, 1.0f};
        int16_t q, r, q_in[D_WARMUP], q_out[D_WARMUP];
        float y;
        c_state c; d_state d; e_state e;
        a_predict(&x, &y); SHOW(y);
        b_to_fixed(&x, &q); b_predict_fixed(&q, &r); b_from_fixed(&r, &y); SHOW(y);
        c_init(&c, past_in, past_out); c_step(&c, &x, &y); SHOW(y); c_step(&c, &x, &y); SHOW(y);
        for (int k = 0; k < D_WARMUP; k++) {
            d_to_fixed(past_in + k, q_in + k);
            d_outputs_to_fixed(past_out + k, q_out + k);
        }
        d_init_fixed(&d, q_in, q_out); d_step_fixed(&d, q_in, &r); d_from_fixed(&r, &y); SHOW(y);
        e_start(&e, &x); e_step(&e, &zero, &x, &y); SHOW(y);
        e_init(&e); e_step(&e, &x, &zero, &y); SHOW(y);
        return E_PREVIEW;
    }"""
    printed = np.array(run_program(exports, main, language).split(), dtype=float)
    np.testing.assert_allclose(printed, [1.5, 1.5, 1.5, 1.25, 1.5, 0.25, 0.3], atol=3e-4)
    assert printed[-1] <= 0.3, "rounding the limit to a float must not widen it"


def test_inputs_that_are_not_finite_change_nothing(run_program):
    main = """
    int main(void) {
        const float bad[] = {NAN, INFINITY, -INFINITY}, good[] = {1.0f, 2.0f};
        float y = 7.0f;
        c_state c, c_before; e_state e, e_before;
        c_init(&c, good, good); e_init(&e);
        c_before = c; e_before = e;
        for (int i = 0; i < 3; i++)
            printf("%d%d%d%d", a_predict(bad + i, &y), c_step(&c, bad + i, &y), e_step(&e, bad + i, good, &y),
                   e_step(&e, good, bad + i, &y));
        printf(" %d %d %g", memcmp(&c, &c_before, sizeof c), memcmp(&e, &e_before, sizeof e), (double)y);
    }"""
    exports = [to_c(line(), "a"), to_c(lagged(), "c"), to_c(pid(1.0, 1.0, sample_time=0.1), "e")]
    assert run_program(exports, main) == "1" * 12 + " 0 0 7"


@settings(max_examples=6)
@given(st.lists(st.sampled_from([*'*/\\?\n\r"$\0\u202e°', "{{ 1 }}", "#error", "*/", "??/"]), max_size=12).map("".join))
@example("*/\n#error out\n/* *\\\n/ ??/\n")
def test_hostile_text_stays_in_its_comment(run_program, text):
    graph = Graph(1)
    network = graph.build(graph.add("argmax", graph.affine(graph.inputs, [[1.0], [-1.0]], name=text), name=text))
    model = Model(network, (Channel(text, text),), (Channel(text, text, 0, 1),), description=text, classes=(text, "b"))
    main = 'int main(void) { float x = -1.0f; m_predict(&x, &x); printf("%d", (int)x); }'
    assert run_program([to_c(model, "m")], main) == "1"


@pytest.mark.parametrize("name", ["", "2fast", "a-b", "../up", "é", "m\n", "math", "_x"])
def test_names_that_c_cannot_take_are_refused(name):
    with pytest.raises(cerebel.InputError, match="cannot name an export"):
        to_c(line(), name)


def test_the_header_documents_each_channel():
    header = to_c(line(), "m", fixed=True).files["m.h"]
    assert '"x" in V, range -1 to 1' in header
    assert '"y" in m, range -1 to 3' in header


def test_there_is_no_heap_and_no_mutable_global(tmp_path):
    X = np.random.default_rng(0).uniform(size=(200, 2))
    fitted = cerebel.ANFIS(3, max_iter=2).fit(X, X.prod(axis=1))
    for fixed, allowed in [(False, {"expf", "fminf", "fmaxf"}), (True, set())]:
        source = to_c(fitted, fixed=fixed).save(tmp_path)[1]
        subprocess.run(["gcc", "-O2", "-fno-stack-protector", "-c", source, "-o", tmp_path / "m.o"], check=True)
        symbols = [
            row.split()[-2:] for row in subprocess.check_output(["nm", tmp_path / "m.o"], text=True).splitlines()
        ]
        assert {name for kind, name in symbols if kind not in "TtRr"} <= allowed


def test_fixed_point_saturates():
    compiled = to_c(line(), fixed=True).compile()
    np.testing.assert_allclose(compiled.predict([[1.9], [50.0], [-1e30]])[:, 0], [4.8, 5.0, -3.0], atol=1e-3)


@pytest.mark.parametrize("fixed", [False, True])
def test_a_large_offset_costs_no_accuracy(fixed):
    pressure = np.linspace(101_300, 101_350, 50).astype(np.float32).astype(float)[:, None]
    model = line(0.3, -30_390.0, 101_300.0, 101_350.0)
    errors = to_c(model, fixed=fixed).compile().predict(pressure)[:, 0] - model.predict(pressure)
    assert np.abs(errors).max() < 15 * (1e-3 if fixed else 1e-4)


def test_a_stated_range_that_the_outputs_ignore_does_not_saturate_them():
    model = replace(line(500.0), outputs=(Channel("y", "", 0, 1),))
    assert to_c(model, fixed=True).compile().predict([[1.0]])[0, 0] == pytest.approx(501, abs=0.5)


def test_a_vertical_edge_at_the_end_of_a_range_keeps_its_value(model_of):
    graph = Graph(1)
    network = graph.build(graph.add("membership", graph.inputs, [[0.1, 0.1, 0.3, 0.6]], op="trapmf"))
    for fixed in (False, True):
        compiled = to_c(model_of(network, 0.1, 0.7), fixed=fixed).compile()
        np.testing.assert_allclose(compiled.predict([[0.1], [0.45], [0.7]])[:, 0], [1, 0.5, 0], atol=1e-3)


def test_constant_columns():
    X = np.column_stack([np.linspace(0, 1, 80), np.full(80, 0.1)])
    fitted = cerebel.RBFNetwork(4, max_iter=2).fit(X, np.column_stack([X[:, 0] ** 2, np.full(80, 5.0)]))
    for fixed in (False, True):
        np.testing.assert_allclose(to_c(fitted, fixed=fixed).compile().predict(X), fitted.predict(X), atol=1e-3)
