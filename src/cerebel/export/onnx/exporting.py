"""Assembling an ONNX file, and running it against Python."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from cerebel.export.c.check import compare
from cerebel.export.c.subject import Subject
from cerebel.export.c.trials import make_trials
from cerebel.export.onnx.nodes import OPSET, Nodes, Precision, onnx
from cerebel.models.convert import as_model
from cerebel.models.model import Model
from cerebel.network import Network
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, import_extra

onnxruntime: Any = import_extra("onnxruntime", "onnx")

TOLERANCE = 1e-4
_IR_VERSION = 8


def onnx_bytes(model: Any, name: str = "model") -> bytes:
    """Give the ONNX file for a model or a fitted estimator, checked with onnxruntime.

    A static model maps ``input`` (batch, n_inputs) to ``output`` (batch, n_outputs), in users' units. A model with
    state takes one step: it also takes ``state`` and gives ``next_state``. On the first step, the optional input
    ``history`` (batch, warmup, n_inputs + n_outputs) sets the state from past rows, oldest first. Everything is
    float32 unless that is off by over 1e-4 of an output's range. Then the arithmetic is float64, and if need be the
    inputs and outputs too.
    """
    model = as_model(model)
    errors = _checker(model)
    for outside, inside in (np.float32, np.float32), (np.float32, np.float64), (np.float64, np.float64):
        data = _assemble(model, name, outside, inside)
        if (error := errors(data)) <= TOLERANCE:
            return data
    raise _refusal(error)


def check_onnx(model: Any, data: bytes) -> float:
    """Run a file with onnxruntime over the model's ranges, giving the worst error as a share of the output range."""
    error = _checker(as_model(model))(data)
    if not error <= TOLERANCE:
        raise _refusal(error)
    return error


def _refusal(error: float) -> InputError:
    return InputError(
        f"The ONNX model differs from Python by {error:.2%} of the output range, and {TOLERANCE:.2%} is allowed. "
        "A model this sensitive to rounding is better refitted with fewer parameters."
    )


def _checker(model: Model) -> Callable[[bytes], float]:
    subject = Subject.of(model)
    trials = make_trials(subject)

    def worst_error(data: bytes) -> float:
        session: Any = _Session(data, model.network)
        return compare(subject, session, trials, None, TOLERANCE).error

    return worst_error


def _assemble(model: Model, name: str, outside: Precision, inside: Precision) -> bytes:
    network, nodes = model.network, Nodes(inside)
    element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(outside))
    inputs, outputs = {"input": ["batch", network.n_inputs]}, {"output": ["batch", network.n_outputs]}
    if network.n_states:
        inputs["state"] = outputs["next_state"] = ["batch", network.n_states]
    if network.warmup:
        inputs["history"] = ["histories", network.warmup, network.row_width]
        nodes.constant(np.empty((0, network.warmup, network.row_width), outside), "history")  # makes it optional
    given = {key: nodes.add("Cast", key, to=nodes.element) for key in inputs}
    if network.initialiser and network.warmup:
        started = nodes.network(network.initialiser, nodes.add("Flatten", given["history"]))[0]
        stacked = nodes.add("Concat", started, given["state"], axis=0)  # the state counts only if there is no history
        given["state"] = nodes.add("Slice", stacked, nodes.integers([0]), nodes.batch_size("input"))
    for output, tensor in zip(outputs, nodes.network(network, given["input"], given.get("state", "")), strict=True):
        nodes.add("Cast", tensor, to=element, name=output)
    ends = (
        [onnx.helper.make_tensor_value_info(key, element, shape) for key, shape in end.items()]
        for end in (inputs, outputs)
    )
    graph = onnx.helper.make_graph(nodes.nodes, name, *ends, nodes.constants)
    file = onnx.helper.make_model(
        graph,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="cerebel",
        doc_string=model.description,
    )
    onnx.helper.set_model_props(file, _metadata(model))
    onnx.checker.check_model(file)
    return file.SerializeToString()


def _metadata(model: Model) -> dict[str, str]:
    document = model.to_document()
    facts = {key: document[key] for key in ("inputs", "outputs", "classes", "sample_time")}
    facts |= {"warmup": model.warmup, "rest_state": model.rest().tolist()}
    return {key: json.dumps(value) for key, value in facts.items()}


class _Session:
    """A file in onnxruntime, with the ``runner`` that the check of compiled C calls."""

    def __init__(self, data: bytes, network: Network) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self._dtype = np.float32 if self._session.get_inputs()[0].type == "tensor(float)" else np.float64
        self._network = network

    def runner(self, past_inputs: Floats, past_outputs: Floats) -> Callable[[Floats], Floats]:
        def run(rows: Floats) -> Floats:
            given = rows.astype(self._dtype)
            if not self._network.n_states:
                return self._session.run(None, {"input": given})[0].astype(np.float64)
            if self._network.warmup:
                start = {"state": np.zeros(self._network.n_states), "history": np.hstack([past_inputs, past_outputs])}
            else:
                start = {"state": self._network.initial_state(past_inputs, past_outputs)}
            feed = {key: values[None].astype(self._dtype) for key, values in start.items()}
            outputs = []
            for row in given:
                output, state = self._session.run(None, {"input": row[None], **feed})
                feed = {"state": state}
                outputs.append(output[0])
            return np.array(outputs, dtype=np.float64)

        return run
