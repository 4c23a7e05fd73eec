import json

import numpy as np
import onnxruntime
import pytest

import cerebel
from cerebel import InputError, Model
from cerebel.export import check_onnx, onnx_bytes
from cerebel.export.onnx.nodes import Nodes, onnx
from cerebel.network import Channel, Graph
from cerebel.network.compose import history_graph
from cerebel.network.layers import ARRAY_NAMES, OPERATIONS
from cerebel.network.memberships import PARAMETER_COUNTS

RANDOM = np.random.default_rng(0)
ROWS = np.vstack([RANDOM.uniform(-2, 2, (100, 4)), np.zeros(4), [1, 0, 0, -1], [0, -1, 1, 0]]).astype(np.float32)
SHAPES = {
    "affine": [(3, 4), (3,)],
    "scale": [(4,), (4,)],
    "clip": [(4,), (4,)],
    "distance": [(3, 4), (3, 1)],
    "blend": [(2, 3, 3)],
}
LAYERS = [(kind, op) for kind in ARRAY_NAMES for op in OPERATIONS.get(kind, [""])]


def session(data):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(data, options)


def one_layer(kind, op):
    graph = Graph(4)
    if kind == "constant":
        return graph.build([*graph.constant([1.5, -2]), graph.inputs[1]])
    arrays = [RANDOM.normal(size=shape) for shape in SHAPES.get(kind, [])]
    if kind == "membership":
        arrays = [np.sort(RANDOM.uniform(0.2, 2, (4, PARAMETER_COUNTS[op])))]
    positive = op in ("log", "sqrt", "power", "divide")
    x = graph.scale(graph.inputs, 1.0, 2.5) if positive else graph.inputs
    return graph.build(graph.add(kind, x[[2, 0, 3, 1]], *arrays, op=op))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("kind", "op"), LAYERS)
def test_every_layer_agrees_with_python(kind, op, dtype):
    network, nodes = one_layer(kind, op), Nodes(dtype)
    ends = [
        [onnx.helper.make_tensor_value_info(name, nodes.element, None)] for name in ("x", *nodes.network(network, "x"))
    ]
    graph = onnx.helper.make_graph(nodes.nodes, "test", *ends, nodes.constants)
    file = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8)
    (found,) = session(file.SerializeToString()).run(None, {"x": ROWS.astype(dtype)})
    np.testing.assert_allclose(found, network.evaluate(ROWS), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("estimator", [cerebel.ANFIS(3, max_iter=3), cerebel.MLP(hidden=(3,), max_iter=3)])
def test_a_fitted_estimator_predicts_the_same(estimator):
    Y = np.sin(ROWS[:, :2]) * [1, 300]
    data = onnx_bytes(estimator.fit(ROWS, Y))
    np.testing.assert_allclose(
        session(data).run(None, {"input": ROWS})[0], estimator.predict(ROWS), rtol=1e-3, atol=1e-4
    )
    assert check_onnx(estimator, data) < 1e-5


def lagged_model():
    """y[k] = 0.7 y[k-1] + 0.3 tanh(u[k-2])."""
    start, inputs, outputs = history_graph(2, 1, 1)
    graph = Graph(1)
    past, last = graph.delay_line(graph.inputs, 2), graph.state(1)
    y = graph.affine([*last, *graph.function("tanh", past[1])], [[0.7, 0.3]])
    graph.set_next(last, y)
    network = graph.build(y, start.build([*inputs[::-1, 0], outputs[-1, 0]]))
    return Model(network, (Channel("u", "V", 0.5, 2),), (Channel("y"),), 0.1)


def test_a_dynamic_model_starts_from_a_history_or_at_rest():
    model = lagged_model()
    runtime = session(onnx_bytes(model))
    assert [each.name for each in runtime.get_inputs()] == ["input", "state"]
    rest = np.float32([json.loads(runtime.get_modelmeta().custom_metadata_map["rest_state"])])
    history = ROWS[:2, :2]
    for feed, step in [({"history": history[None]}, model.stepper(*history.T)), ({}, model.stepper())]:
        feed["state"] = rest
        for row in ROWS[:20, :1]:
            output, state = runtime.run(None, {"input": row[None], **feed})
            feed = {"state": state}
            assert output[0] == pytest.approx(step(row), abs=1e-6)


def test_widens_the_arithmetic_where_floats_are_too_coarse():
    graph = Graph(1)
    network = graph.build(graph.scale(graph.scale(graph.inputs, 1.0, 1e6), 1.0, -1e6))
    runtime = session(onnx_bytes(Model(network, (Channel("x"),), (Channel("y"),))))
    assert runtime.run(None, {"input": np.float32([[0.123]])})[0] == pytest.approx(0.123)


def test_widens_the_state_where_floats_would_drift():
    graph = Graph(1)
    total = graph.state(1)
    graph.set_next(total, graph.affine([*total, *graph.inputs], [[1, 1e-8]], 1e-8))
    start = Graph(0)
    network = graph.build(graph.scale(total, 1e4, -1e4), start.build(start.constant([1.0])))
    runtime = session(onnx_bytes(Model(network, (Channel("x"),), (Channel("y"),))))
    assert runtime.run(None, {"input": np.zeros((1, 1)), "state": np.ones((1, 1))})[1] == 1 + 1e-8


def test_the_check_refuses_another_models_file():
    first, second = (cerebel.MLP(hidden=(2,), max_iter=2).fit(ROWS, ROWS[:, i]) for i in (0, 1))
    with pytest.raises(InputError, match="differs from Python"):
        check_onnx(first, onnx_bytes(second))
