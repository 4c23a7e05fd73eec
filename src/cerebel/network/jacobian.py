"""Derivatives of a network's slots within one row."""

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network.kernels.derivatives import differentiate
from cerebel.network.network import Network, one_row
from cerebel.support.arrays import Floats, Ints

NOTHING = np.arange(0)


class Differentiator:
    """Differentiates the ``seeds`` slots by the parameters at ``index``, then by the input or state slots ``by``."""

    def __init__(self, network: Network, seeds: Ints, index: Ints = NOTHING, by: Ints = NOTHING) -> None:
        self.code, self.seeds, self.by = network.code, seeds, by
        self.n_columns = len(index) + len(by)
        self.column = np.full(len(network.parameters), -1)
        self.column[index] = np.arange(len(index))
        self.wanted = np.zeros(network.first_slots[-1], dtype=bool)
        self.wanted[by] = True
        first_parameter = 0
        for layer, first in zip(network.layers, network.first_slots, strict=False):
            size = sum(array.size for array in layer.arrays.values())
            moves = (self.column[first_parameter : first_parameter + size] >= 0).any()
            self.wanted[first : first + layer.width] = moves or self.wanted[layer.inputs].any()
            first_parameter += size

    def __call__(self, parameters: Floats, inputs: Floats, states: Floats | None = None) -> Floats:
        """Give derivatives shaped (seed, column, row), for C-ordered inputs (row, n_inputs) and states."""
        states = np.empty((len(inputs), 0)) if states is None else states
        result = np.empty((len(self.seeds), self.n_columns, len(inputs)))
        differentiate(self.code, parameters, inputs, states, self.seeds, self.column, self.by, self.wanted, result)
        return result


def linearise(network: Network, inputs: ArrayLike, state: ArrayLike = ()) -> tuple[Floats, Floats, Floats, Floats]:
    """Give A, B, C, D such that, near one point, dx+ = A dx + B du and dy = C dx + D du."""
    n, seeds = network.n_states, np.concatenate([network.next_state, network.outputs])
    by = np.concatenate([network.state_slots, np.arange(network.n_inputs)])
    point = one_row(inputs, network.n_inputs), one_row(state, n)
    slopes = Differentiator(network, seeds, by=by)(network.parameters, *point)[:, :, 0]
    return slopes[:n, :n], slopes[:n, n:], slopes[n:, :n], slopes[n:, n:]
