import numpy as np
import pandas as pd
import pytest

from cerebel import InputError, plots
from cerebel.network import Channel, Graph
from cerebel.network.linearisation import Linearisation

INPUTS, OUTPUTS = tuple(Channel(name, "", -2, 2) for name in "abc"), (Channel("y"),)


def plane():
    graph = Graph(3)
    return graph.build(graph.affine(graph.inputs, [[3, 0.1, -5]]))


def test_a_surface_runs_across_the_inputs_that_matter_most():
    figure = plots.surface(plane(), INPUTS, OUTPUTS, at=np.array([0, 10.0, 0]))
    drawn = figure.data[0]
    assert [figure.layout.scene[axis].title.text for axis in ("xaxis", "yaxis")] == ["a", "c"]
    np.testing.assert_allclose(drawn.z, 3 * drawn.x[None, :] - 5 * drawn.y[:, None] + 1, atol=1e-12)


def test_a_surface_across_one_input_is_a_curve():
    drawn = plots.surface(plane(), INPUTS, OUTPUTS, across=["b"]).data[0]
    np.testing.assert_allclose(drawn.y, 0.1 * drawn.x)


def test_memberships_are_drawn_in_users_units():
    graph = Graph(1)
    shares = graph.add("softmin", graph.add("distance", graph.scale(graph.inputs, 2), [[-2], [1]], [[1]]))
    curve = plots.memberships(graph.build(graph.affine(shares, [[1, 2]])), INPUTS[:1], OUTPUTS).data[1]
    np.testing.assert_allclose(curve.y, np.exp(-((2 * curve.x - 1) ** 2)))
    with pytest.raises(InputError, match="Sugeno"):
        plots.memberships(plane(), INPUTS, OUTPUTS)


def test_bode_draws_a_first_order_lag():
    one = np.ones((1, 1))
    lag = Linearisation(0.99 * one, 0.1 * one, one, 0 * one, 0.01, one[0], one[0], True)
    gain, phase = plots.bode({"lag": lag}, ["u"], ["y"]).data
    corner = -np.log(0.99) / 0.01 / (2 * np.pi)
    assert gain.y[0] == pytest.approx(20, abs=0.05)
    assert np.interp(corner, gain.x, gain.y) == pytest.approx(17, abs=0.05)
    assert np.interp(corner, phase.x, phase.y) == pytest.approx(-45, abs=0.5)
    assert list(plots.poles({"lag": lag}).data[1].x) == [0.99]


def test_confusion_counts_true_classes_in_rows():
    drawn = plots.confusion(np.array([0, 0, 0, 1, np.nan]), np.array([0, 1, 1, 1, 0.0]), ["<a>", "b"])
    assert np.array(drawn.data[0].text).tolist() == [[1, 2], [0, 1]]
    assert drawn.layout.xaxis.ticktext == ("&lt;a&gt;", "b")


def test_parity_keeps_the_worst_of_many_rows():
    measured = np.linspace(0, 1, 100_000)[:, None]
    predicted = measured.copy()
    predicted[77_777] = 9
    drawn = plots.parity(measured, predicted, ["y"]).data[0]
    assert len(drawn.y) < 7000
    assert drawn.y.max() == 9


def test_error_against_size_rings_the_choice_and_leaves_out_divergence():
    table = pd.DataFrame(
        [("a", "linear", 4, 0.3, False), ("b", "mlp", 30, 0.1, True), ("c", "mlp", 90, np.inf, False)],
        columns=["model", "family", "parameters", "error", "chosen"],
    )
    drawn = {trace.name: list(trace.x) for trace in plots.error_against_size(table).data}
    assert drawn == {"linear": [4], "mlp": [30], "chosen": [30]}
