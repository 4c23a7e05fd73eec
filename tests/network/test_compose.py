import numpy as np
import pytest
from scipy import signal

from cerebel import InputError
from cerebel.network import Graph, Network, Scaling, Stepper, chain, ensemble, with_scaling
from cerebel.network.compose import fold_affine, history_graph, members

U = np.random.default_rng(0).normal(size=200)


def first_order(pole, gain=1.0):
    """y[k] = pole y[k-1] + gain u[k], which starts from the last measured output."""
    graph = Graph(1)
    last = graph.state(1)
    y = graph.affine([*last, *graph.inputs], [[pole, gain]], learned=True)
    graph.set_next(last, y)
    start, _, outputs = history_graph(1, 1, 1)
    return graph.build(y, start.build(outputs[-1]))


def difference():
    graph = Graph(1)
    y = graph.combine("subtract", graph.inputs, graph.delay_line(graph.inputs, 1))
    start, inputs, _ = history_graph(1, 1, 1)
    return graph.build(y, start.build(inputs[-1]))


def resumed(network, u, y):
    return network.simulate(u[10:], network.initial_state(u[:10], y[:10]))[:, 0]


def test_a_free_run_is_the_filter_and_a_stepper_agrees():
    network, expected = first_order(0.9, 2.0), signal.lfilter([2.0], [1, -0.9], U)
    step = Stepper(network)
    np.testing.assert_allclose(network.simulate(U)[:, 0], expected, atol=1e-12)
    np.testing.assert_allclose([step(u)[0] for u in U], expected, atol=1e-12)


def test_a_refused_step_leaves_the_state_alone():
    step = Stepper(first_order(0.5), [3.0])
    for bad, cause in [([np.nan], "NaN"), ([np.inf], "infinity"), ([1.0, 2.0], "1 inputs")]:
        with pytest.raises(InputError, match=cause):
            step(bad)
    assert step([0.0]) == 1.5


def test_a_chain_starts_from_raw_history():
    network, y = chain(difference(), first_order(0.8)), signal.lfilter([1, -1], [1, -0.8], U)
    assert network.warmup == 2
    np.testing.assert_allclose(resumed(network, U, y), y[10:], atol=1e-12)


def test_scaling_wraps_the_initialiser_too():
    by_input, by_output = Scaling(np.array([5.0]), np.array([2.0])), Scaling(np.array([-1e4]), np.array([30.0]))
    y = -1e4 + 30 * signal.lfilter([1], [1, -0.8], U)
    np.testing.assert_allclose(resumed(with_scaling(first_order(0.8), by_input, by_output), 5 + 2 * U, y), y[10:])


@pytest.mark.parametrize("count", range(1, 8))
def test_an_ensemble_is_the_median_of_independent_runs_and_comes_apart_again(count):
    parts = [first_order(pole) for pole in np.linspace(-0.9, 0.9, count)]
    runs, whole = [resumed(part, U, U) for part in parts], ensemble(parts)
    np.testing.assert_allclose(resumed(whole, U, U), np.median(runs, axis=0), atol=1e-12)
    assert whole.n_parameters == 3 * count
    assert [member.n_states for member in members(whole)] == [1] * count
    assert sorted(resumed(member, U, U).tolist() for member in members(whole)) == sorted(run.tolist() for run in runs)


def test_folding_keeps_the_function():
    rng, graph = np.random.default_rng(1), Graph(3)
    inner = graph.affine(graph.inputs, rng.normal(size=(3, 3)), rng.normal(size=3), name="inner")
    network, x = graph.build(graph.affine(inner, rng.normal(size=(2, 3)), 1.0)), rng.normal(size=(9, 3))
    folded = fold_affine(network, "inner")
    assert len(folded.layers) == 1
    np.testing.assert_allclose(folded.evaluate(x), network.evaluate(x))


def test_lag_0_and_the_need_for_measured_outputs_are_read_from_the_structure():
    assert first_order(0.5).feedthrough
    assert not first_order(0.5, gain=0.0).feedthrough
    assert first_order(0.5).reads_past_outputs
    assert not difference().reads_past_outputs


def test_a_constant_column_has_no_spread_whatever_its_size():
    assert Scaling.of(np.full((1000, 3), [0.1, 1e9 / 3, 0.0])).spread.tolist() == [0, 0, 0]


@pytest.mark.parametrize("slot", [-1, 1])
def test_a_slot_that_does_not_exist_is_refused(slot):
    with pytest.raises(InputError, match="slot"):
        Network(1, (), np.array([slot]), np.arange(0))
