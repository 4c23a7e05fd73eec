import numpy as np
import pytest

import cerebel
from cerebel.control import pid
from cerebel.export import measure, to_c
from cerebel.export.c.cortex_m0 import Chip, can_measure

pytestmark = pytest.mark.skipif(not can_measure(), reason="needs arm-none-eabi-gcc and the emulator extra")

X = np.random.default_rng(0).uniform(-1, 1, (400, 6))
Y = np.column_stack([np.sin(2 * X[:, 0]) * X[:, 1] + X[:, 2], X[:, 3] ** 2 - X[:, 4] * X[:, 5]])


def test_counts_match_a_routine_in_assembly():
    """One move, 100 turns of a two-instruction loop, a push, a pop and a 32-bit barrier."""
    lines = ".syntax unified; push {r4, r5, lr}; movs r4, #100; 1: subs r4, #1; bne 1b; dmb; pop {r4, r5, pc}"
    chip = Chip({"f.c": f'__attribute__((naked)) void f(void) {{ __asm__("{lines}"); }}'}, ["f"])
    assert (chip.call("f"), chip.stack, chip.flash) == (204, 12, 16)


@pytest.mark.parametrize(
    ("estimator", "columns", "instructions"),
    [
        (cerebel.MLP((12,), max_iter=20), 2, 1500),
        (cerebel.ANFIS(12, max_iter=5), 2, 4000),
        (cerebel.RBFNetwork(50, width="spacing", tune=(), elliptical=False, linear=False), 1, 5500),
    ],
)
def test_small_models_fit_their_budgets_and_match_this_computer(estimator, columns, instructions):
    export = to_c(estimator.fit(X, Y[:, :columns]), "m", fixed=True)
    cost = measure(export)
    assert cost.instructions <= instructions
    assert cost.flash <= 2048, "which also leaves no room for floating-point routines"
    chip, result = Chip(export.files, ["m_predict_fixed"]), np.zeros(columns, np.int16)
    chip.call("m_predict_fixed", export.formats.inputs.integers(X[0]).astype(np.int16), result)
    np.testing.assert_array_equal(result, export.formats.outputs.integers(export.compile().predict(X[:1])[0]))


def test_a_controller_is_measured_with_its_state():
    export = to_c(pid(1.0, 1.0, sample_time=0.1))
    cost = measure(export)
    assert cost.state == export.compile().state_size
    assert 100 < cost.instructions < 10_000
