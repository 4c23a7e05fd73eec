import numpy as np
import pandas as pd
import pytest

from cerebel import CorrelationScreen, InputError

A, B, IDLE, HISS = np.random.default_rng(0).normal(size=(4, 5000))
TABLE = pd.DataFrame({"echo": A + 0.3 * HISS, "a": A, "b": B, "idle": IDLE, "fixed": 1.0})


@pytest.mark.parametrize("y", [A + B, np.column_stack([A, B]), np.where(A + B > 0, "left", "right")])
def test_drops_idle_and_repeated_inputs(y):
    screen = CorrelationScreen().fit(TABLE, y)
    assert list(screen.get_feature_names_out()) == ["a", "b"]
    np.testing.assert_array_equal(screen.to_model().predict(TABLE), screen.transform(TABLE))


def test_named_inputs_stay():
    assert CorrelationScreen(keep=["idle", 4]).fit(TABLE, A).get_support().tolist() == [False, True, False, True, True]
    with pytest.raises(InputError, match="Did you mean 'idle'"):
        CorrelationScreen(keep=["idel"]).fit(TABLE, A)


def test_one_input_always_stays():
    assert list(CorrelationScreen(relevance=1).fit(TABLE, B + HISS / 9).get_feature_names_out()) == ["b"]
