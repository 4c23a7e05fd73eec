"""Each kind of layer as ONNX nodes. Tensors are (batch, slots)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network import Layer, Network
from cerebel.network.trace import without_memberships
from cerebel.support.arrays import Ints
from cerebel.support.errors import import_extra

onnx: Any = import_extra("onnx", "onnx")

Precision = type[np.floating]

OPSET = 17
_COMBINATIONS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "minimum": "Min",
    "maximum": "Max",
    "power": "Pow",
}


class Nodes:
    """Collects the nodes and constants of one graph. Methods take and return the names of tensors."""

    def __init__(self, dtype: Precision) -> None:
        self.dtype = dtype
        self.element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, op: str, *operands: str | ArrayLike, name: str = "", **attributes: Any) -> str:
        """Add a node. An operand that is not a name becomes a constant."""
        inputs = [each if isinstance(each, str) else self.floats(each) for each in operands]
        name = name or f"{op.lower()}_{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(op, inputs, [name], name=f"node_{len(self.nodes)}", **attributes))
        return name

    def floats(self, values: ArrayLike) -> str:
        """Add a constant in the graph's precision."""
        largest = np.finfo(self.dtype).max
        return self.constant(np.asarray(values, np.float64).clip(-largest, largest).astype(self.dtype))

    def integers(self, values: ArrayLike) -> str:
        """Add a constant of indices or sizes."""
        return self.constant(np.asarray(values, np.int64))

    def constant(self, values: np.ndarray, name: str = "") -> str:
        """Add a constant as it is."""
        self.constants.append(
            onnx.numpy_helper.from_array(np.asarray(values), name or f"constant_{len(self.constants)}")
        )
        return self.constants[-1].name

    def batch_size(self, tensor: str) -> str:
        """Give the length of a tensor's first axis, as a list of one."""
        return self.add("Shape", tensor, end=1)

    def network(self, network: Network, inputs: str, state: str = "") -> list[str]:
        """Add one step of a network, giving its outputs and, if it has any, its next state."""
        network = without_memberships(network)
        tensors, firsts = [inputs, state], np.array([0, network.n_inputs, *network.first_slots])
        for layer in network.layers:
            tensors.append(self._layer(layer, lambda slots: self._gather(tensors, firsts, slots), inputs))
        return [self._gather(tensors, firsts, slots) for slots in (network.outputs, network.next_state) if len(slots)]

    def _gather(self, tensors: list[str], firsts: Ints, slots: Ints) -> str:
        """Give the tensor that holds ``slots``, where tensor i holds those from ``firsts[i]`` on."""
        sources = np.unique(np.searchsorted(firsts, slots, side="right") - 1)
        held = np.concatenate([np.arange(firsts[i], firsts[i + 1]) for i in sources])
        names = [tensors[i] for i in sources]
        joined = names[0] if len(names) == 1 else self.add("Concat", *names, axis=1)
        if np.array_equal(held, slots):
            return joined
        return self.add("Gather", joined, self.integers(np.searchsorted(held, slots)), axis=1)

    def _layer(self, layer: Layer, gather: Any, batch: str) -> str:
        if layer.kind == "constant":
            shape = self.add("Concat", self.batch_size(batch), self.integers([layer.width]), axis=0)
            return self.add("Expand", layer["values"], shape)
        if layer.kind == "combine":
            left, right = map(gather, np.split(layer.inputs, 2))
            return self._atan2(left, right) if layer.op == "atan2" else self.add(_COMBINATIONS[layer.op], left, right)
        if layer.kind == "blend":
            return self._blend(layer, gather)
        return self._of_one_tensor(layer, gather(layer.inputs))

    def _of_one_tensor(self, layer: Layer, x: str) -> str:
        match layer.kind:
            case "affine":
                return self.add("Add", self.add("MatMul", x, layer["weights"].T), layer["bias"])
            case "scale":
                return self.add("Add", self.add("Mul", x, layer["gain"]), layer["offset"])
            case "clip":
                return self.add("Min", self.add("Max", x, layer["low"]), layer["high"])
            case "function":
                return self._function(layer.op, x)
            case "distance":
                offsets = self.add("Sub", self.add("Unsqueeze", x, self.integers([1])), layer["centres"])
                return self.add("ReduceSumSquare", self.add("Mul", offsets, layer["gains"]), axes=[2], keepdims=0)
            case "softmin":
                return self.add("Softmax", self.add("Neg", x), axis=1)
            case "normalise":
                total = self.add("ReduceSum", x, self.integers([1]))
                some = self.add("Abs", self.add("Sign", total))
                return self.add("Div", self.add("Mul", x, some), self.add("Add", total, self.add("Sub", 1.0, some)))
        return self.add("Cast", self.add("ArgMax", x, axis=1), to=self.element)

    def _function(self, op: str, x: str) -> str:
        if op == "decay":
            return self.add("Exp", self.add("Neg", x))
        if op == "cos" and self.dtype is np.float64:  # older runtimes have no cosine of doubles
            return self.add("Sin", self.add("Add", x, np.pi / 2))
        return self.add(op.capitalize(), x)

    def _blend(self, layer: Layer, gather: Any) -> str:
        table = layer["coefficients"]
        rules, width, columns = table.shape
        weights = gather(layer.inputs[:rules])
        constants = self.add("MatMul", weights, table[:, :, -1])
        if columns == 1:
            return constants
        slopes = self.add("MatMul", weights, table[:, :, :-1].reshape(rules, -1))
        slopes = self.add("Reshape", slopes, self.integers([0, width, columns - 1]))
        terms = self.add("Mul", slopes, self.add("Unsqueeze", gather(layer.inputs[rules:]), self.integers([1])))
        return self.add("Add", self.add("ReduceSum", terms, self.integers([2]), keepdims=0), constants)

    def _atan2(self, y: str, x: str) -> str:
        """ONNX has only the arctangent of one number, and runtimes have that only for floats."""
        ratio = self.add("Div", y, self.add("Max", self.add("Abs", x), np.finfo(self.dtype).tiny))
        angle = self.add("Cast", self.add("Atan", self.add("Cast", ratio, to=onnx.TensorProto.FLOAT)), to=self.element)
        behind, below = (self.add("Cast", self.add("Less", each, 0.0), to=self.element) for each in (x, y))
        half_turn = self.add("Mul", self.add("Sub", 0.5, below), 2 * np.pi)
        return self.add("Add", angle, self.add("Mul", behind, self.add("Sub", half_turn, self.add("Mul", angle, 2.0))))
