"""Turning plain arithmetic into layers, by running it on symbols."""

from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from cerebel.network.graph import Graph
from cerebel.network.layers import OPERATIONS
from cerebel.network.memberships import membership
from cerebel.network.network import Network
from cerebel.support.arrays import Ints
from cerebel.support.errors import InputError, unknown_name

# NumPy's names for the operations of layers.
_FUNCTIONS = {op: op for op in OPERATIONS["function"] if op not in ("decay", "abs", "round")}
_FUNCTIONS |= {"absolute": "abs", "fabs": "abs", "rint": "round"}
_COMBINATIONS = {op: op for op in OPERATIONS["combine"] if op != "atan2"}
_COMBINATIONS |= {"fmin": "minimum", "fmax": "maximum", "arctan2": "atan2"}


class Symbol(NDArrayOperatorsMixin):
    """Stands for one or more slots of a graph. Arithmetic and NumPy's functions on it add layers to that graph."""

    def __init__(self, graph: Graph, slots: ArrayLike) -> None:
        self.graph = graph
        self.slots: Ints = np.array(slots, dtype=np.int64).ravel()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "Symbol":
        # `a += b` arrives with out=(a,). A new symbol is right for it, as a new number would be.
        name, graph = ufunc.__name__, self.graph
        if name in ("negative", "positive"):
            return self * -1.0 if name == "negative" else self
        if name == "square" or (name == "power" and np.isscalar(operands[1]) and operands[1] == 2):
            return self * self
        if name in _FUNCTIONS:
            return Symbol(graph, graph.function(_FUNCTIONS[name], self.slots))
        if name.startswith(("less", "greater", "equal", "not_equal")):
            self.__bool__()
        if name not in _COMBINATIONS or method != "__call__":
            raise unknown_name("operation in traced code", name, [*_FUNCTIONS, *_COMBINATIONS])
        return Symbol(graph, self._combine(_COMBINATIONS[name], *operands))

    def _combine(self, op: str, left: Any, right: Any) -> Ints:
        number = right if left is self else left
        if not isinstance(number, Symbol):
            if op == "add":
                return self.graph.scale(self.slots, 1.0, number)
            if op == "subtract":
                return self.graph.scale(self.slots, *((1.0, -number) if left is self else (-1.0, number)))
            if op == "multiply" or (op == "divide" and left is self):
                return self.graph.scale(self.slots, number if op == "multiply" else 1.0 / number)
        return self.graph.combine(op, slots_of(self.graph, left), slots_of(self.graph, right))

    def __bool__(self) -> NoReturn:
        raise InputError("Traced code cannot branch on data. Use np.fmin, np.fmax, np.sign or np.tanh instead.")

    def __float__(self) -> NoReturn:
        raise InputError("Traced code cannot turn data into a plain number. Use NumPy's functions, not math's.")


def slots_of(graph: Graph, value: Any) -> Ints:
    """The slots of a symbol, or of a new constant that holds a number."""
    return value.slots if isinstance(value, Symbol) else graph.constant(value)


def without_memberships(network: Network) -> Network:
    """Rewrite membership layers as simpler ones, so that an exporter need not know their shapes."""
    graph = Graph(network.n_inputs)
    state = graph.state(network.n_states)
    slots = np.resize(np.concatenate([graph.inputs, state]), network.first_slots[-1])
    for layer, first in zip(network.layers, network.first_slots, strict=False):
        if layer.kind == "membership":
            columns = [*layer["parameters"].T, None, None][:4]
            shape = OPERATIONS["membership"].index(layer.op)
            written = membership(shape, Symbol(graph, slots[layer.inputs]), *columns).slots
        else:
            written = graph.append(replace(layer, inputs=slots[layer.inputs]))
        slots[first : first + layer.width] = written
    graph.set_next(state, slots[network.next_state])
    return graph.build(slots[network.outputs], network.initialiser and without_memberships(network.initialiser))
