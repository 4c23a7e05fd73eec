"""Building networks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network.layers import ARRAY_NAMES, Layer
from cerebel.network.network import Network
from cerebel.support.arrays import Floats, Ints


class Graph:
    """Collects layers into a ``Network``.

    Each method takes and returns arrays of slot numbers, which NumPy can slice and join. ``name`` labels a layer, and
    ``learned=True`` marks its arrays as fitted parameters, which trainers move by default. The kinds are defined in
    ``cerebel.network.layers``.

    Examples
    --------
    >>> graph = Graph(1)
    >>> last = graph.state(1)
    >>> smoothed = graph.affine([*graph.inputs, *last], [[0.1, 0.9]])
    >>> graph.set_next(last, smoothed)
    >>> low_pass = graph.build(smoothed)
    """

    def __init__(self, n_inputs: int) -> None:
        self._count = 0
        self._layers: list[tuple[Layer, Ints]] = []
        self._next: dict[int, int] = {}
        self.inputs = self._allocate(n_inputs)

    def _allocate(self, count: int) -> Ints:
        self._count += count
        return np.arange(self._count - count, self._count)

    def state(self, count: int) -> Ints:
        """Add states, each of which holds its value until ``set_next`` says otherwise."""
        slots = self._allocate(count)
        self.set_next(slots, slots)
        return slots

    def set_next(self, state: ArrayLike, values: ArrayLike) -> None:
        """Make ``values`` the next row's ``state``."""
        self._next.update(zip(_slots(state).tolist(), _slots(values).tolist(), strict=True))

    def delay_line(self, x: ArrayLike, length: int) -> Ints:
        """Add states that hold x at lags 1 to ``length``, shaped (length, len(x))."""
        newest = _slots(x)
        past = self.state(length * len(newest)).reshape(length, len(newest))
        self.set_next(past, np.vstack([newest, past])[:length])
        return past

    def add(
        self, kind: str, x: ArrayLike, *arrays: ArrayLike, op: str = "", name: str = "", learned: bool = False
    ) -> Ints:
        """Add a layer of any kind, with its arrays in the kind's order."""
        named = {key: np.array(array, dtype=np.float64) for key, array in zip(ARRAY_NAMES[kind], arrays, strict=True)}
        return self.append(Layer(kind, _slots(x), named, op, name, learned))

    def append(self, layer: Layer) -> Ints:
        """Add a finished layer whose inputs are this graph's slots."""
        self._layers.append((layer, self._allocate(layer.width)))
        return self._layers[-1][1].copy()

    def constant(self, values: ArrayLike, name: str = "", learned: bool = False) -> Ints:
        """Add y = values."""
        return self.add("constant", [], np.ravel(values), name=name, learned=learned)

    def affine(
        self, x: ArrayLike, weights: ArrayLike, bias: ArrayLike = 0.0, name: str = "", learned: bool = False
    ) -> Ints:
        """Add y = weights x + bias."""
        return self.add("affine", x, weights, _each(bias, np.shape(weights)[0]), name=name, learned=learned)

    def scale(
        self, x: ArrayLike, gain: ArrayLike, offset: ArrayLike = 0.0, name: str = "", learned: bool = False
    ) -> Ints:
        """Add y_i = gain_i x_i + offset_i."""
        return self.add("scale", x, _each(gain, np.size(x)), _each(offset, np.size(x)), name=name, learned=learned)

    def clip(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str = "", learned: bool = False) -> Ints:
        """Add y_i = x_i held between finite bounds."""
        return self.add("clip", x, _each(low, np.size(x)), _each(high, np.size(x)), name=name, learned=learned)

    def function(self, op: str, x: ArrayLike, name: str = "") -> Ints:
        """Add y_i = op(x_i)."""
        return self.add("function", x, op=op, name=name)

    def combine(self, op: str, *terms: ArrayLike, name: str = "") -> Ints:
        """Add y_i = op(a_i, b_i), folded from the left over the terms. A single slot is repeated to fit."""
        return reduce(
            lambda a, b: self.add("combine", np.broadcast_arrays(a, b), op=op, name=name), [_slots(x) for x in terms]
        )

    def median(self, terms: Sequence[ArrayLike]) -> Ints:
        """Add y_i = the median over the terms, through a sorting network of minima and maxima."""
        ranked = [_slots(term) for term in terms]
        for sweep in range(len(ranked)):
            for i in range(sweep % 2, len(ranked) - 1, 2):
                pair = ranked[i : i + 2]
                ranked[i : i + 2] = [self.combine(op, *pair, name="median") for op in ("minimum", "maximum")]
        low, high = ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2]
        return low if low is high else self.scale(self.combine("add", low, high, name="median"), 0.5, name="median")

    def apply(self, network: Network, inputs: ArrayLike, state: ArrayLike = ()) -> tuple[Ints, Ints]:
        """Copy in one step of another network, giving its outputs and its next state."""
        slots = np.concatenate([_slots(inputs), _slots(state)])
        if len(slots) != network.first_slots[0]:
            raise ValueError(f"{network} cannot be applied to {len(slots)} inputs and states.")
        slots = np.resize(slots, network.first_slots[-1])
        for layer, first in zip(network.layers, network.first_slots, strict=False):
            slots[first : first + layer.width] = self.append(replace(layer, inputs=slots[layer.inputs]))
        return slots[network.outputs], slots[network.next_state]

    def call(self, network: Network, inputs: ArrayLike) -> Ints:
        """Copy in another network with states of its own, added after the present ones, giving its outputs."""
        state = self.state(network.n_states)
        outputs, following = self.apply(network, inputs, state)
        self.set_next(state, following)
        return outputs

    def build(self, outputs: ArrayLike, initialiser: Network | None = None) -> Network:
        """Finish the network, leaving out layers that nothing reads. States keep the order in which they were added."""
        results, following = _slots(outputs), _slots(list(self._next.values()))
        needed = np.zeros(self._count, dtype=bool)
        needed[results] = needed[following] = True
        kept = []
        for layer, written in reversed(self._layers):
            if needed[written].any():
                needed[layer.inputs] = True
                kept.append((layer, written))
        kept.reverse()
        order = np.concatenate([self.inputs, _slots(list(self._next)), *(written for _, written in kept)])
        number = np.full(self._count, -1)
        number[order] = np.arange(len(order))
        layers = tuple(replace(layer, inputs=number[layer.inputs]) for layer, _ in kept)
        return Network(len(self.inputs), layers, number[results], number[following], initialiser)


def _slots(x: ArrayLike) -> Ints:
    return np.array(x, dtype=np.int64).ravel()


def _each(value: ArrayLike, count: int) -> Floats:
    return np.broadcast_to(np.asarray(value, dtype=np.float64), count)
