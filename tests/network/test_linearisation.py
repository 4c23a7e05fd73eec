import control
import numpy as np
import pytest
from scipy import signal

from cerebel import InputError, Model
from cerebel.network import Channel, Graph, Scaling, ensemble, with_scaling
from cerebel.network.compose import history_graph
from cerebel.network.trace import Symbol


def model_of(law, n_states, low=-1.0, high=1.0):
    """Build y[k] = x0[k] and x[k+1] = law(u, *x), with x0 starting from the last measured output."""
    graph = Graph(1)
    state = graph.state(n_states)
    following = law(*(Symbol(graph, slot) for slot in [*graph.inputs, *state]))
    graph.set_next(state, [each.slots[0] for each in following])
    start, _, measured = history_graph(1, 1, 1)
    network = graph.build(state[:1], start.build(start.affine(measured, np.eye(n_states, 1))))
    return Model(network, (Channel("u", "", low, high),), (Channel("y"),), sample_time=0.1)


def lag(pole):
    return model_of(lambda u, x: [pole * x + u], 1)


def test_a_tank_is_linearised_at_its_level_for_the_middle_input():
    linear = model_of(lambda u, x: [x + 0.1 * (u - np.sqrt(np.fmax(x, 1e-9)))], 1, low=1, high=3).linearise()
    assert linear.steady
    np.testing.assert_allclose([linear.inputs[0], linear.outputs[0]], [2, 4])
    np.testing.assert_allclose([matrix.item() for matrix in linear], [1 - 0.1 / 4, 0.1, 1, 0])


def test_an_integrating_model_is_linearised_at_its_steady_speed_and_the_given_position():
    model = model_of(lambda u, x, v: [x + 0.1 * v, v + 0.1 * (u - v * abs(v) - 0.5 * np.tanh(200 * v))], 2)
    linear = model.linearise([4.5], [0.25])
    assert linear.steady
    np.testing.assert_allclose(linear.poles, [1, 1 - 0.1 * 2 * 2])
    np.testing.assert_allclose(linear.outputs, [0.25])


def test_a_pendulum_is_linearised_upright_or_hanging_as_asked():
    model = model_of(lambda u, x, v: [x + 0.01 * v, v + 0.01 * (u + 9 * np.sin(x) - v)], 2)
    upright, hanging = model.linearise([0.9]), model.linearise([0.9], [3.0])
    np.testing.assert_allclose([upright.outputs[0], hanging.outputs[0]], [-np.arcsin(0.1), np.pi + np.arcsin(0.1)])
    assert abs(upright.poles[0]) > 1 > abs(hanging.poles[0])


def test_a_model_that_never_settles_says_so():
    assert not model_of(lambda u, x, v: [x + v, v + u], 2).linearise([1.0]).steady


def test_scipy_and_python_control_take_the_result_and_agree_on_its_response():
    linear = model_of(lambda u, x, v: [0.9 * x + 0.3 * v, -0.2 * x + 0.8 * v + u], 2).linearise()
    frequencies = np.array([0.01, 0.4, 3.0])
    expected = control.ss(*linear, linear.dt)(np.exp(2j * np.pi * 0.1 * frequencies))
    np.testing.assert_allclose(linear.response(frequencies)[:, 0, 0], expected)
    np.testing.assert_allclose(signal.dlti(*linear, dt=linear.dt).step(n=3)[1][0].ravel(), [0, 0, 0.3])


def test_an_ensemble_keeps_only_its_median_member_and_is_in_users_units():
    scalings = Scaling(np.zeros(1), np.array([1e-4])), Scaling(np.zeros(1), np.array([1e5]))
    network = with_scaling(ensemble([lag(pole).network for pole in (0.9, 0.2, 0.5)]), *scalings)
    linear = Model(network, (Channel("u"),), (Channel("y"),)).linearise([1e-4])
    np.testing.assert_allclose(linear.poles, [0.5])
    np.testing.assert_allclose(linear.response([0]).item(), 2e9)


def test_a_static_model_gives_its_slope():
    graph = Graph(1)
    linear = Model(graph.build(graph.function("sin", graph.inputs)), (Channel("u"),), (Channel("y"),)).linearise(1.0)
    assert linear.A.shape == (0, 0)
    np.testing.assert_allclose(linear.D, [[np.cos(1)]])


@pytest.mark.parametrize("inputs", [[1, 2], [np.nan]])
def test_a_bad_operating_point_names_the_inputs(inputs):
    with pytest.raises(InputError, match=r"one finite value for each of \['u'\]"):
        lag(0.5).linearise(inputs)
