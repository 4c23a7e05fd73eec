"""Running a network one row at a time, as a control loop does."""

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network.kernels import runs
from cerebel.network.network import Network, not_finite, one_row
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError


class Stepper:
    """Call it with one row of inputs, (n_inputs,), to get that row's outputs, (n_outputs,), and advance ``state``.

    An input that is not finite raises ``InputError`` and leaves the state as it was.
    """

    __slots__ = ("_code", "_outputs", "_parameters", "_shape", "_state", "_workspace")

    def __init__(self, network: Network, state: ArrayLike | None = None) -> None:
        self._code, self._parameters, self._workspace = network.code, network.parameters, runs.workspace(network.code)
        self._shape, self._outputs = (network.n_inputs,), np.empty(network.n_outputs)
        self._state = np.zeros(network.n_states) if state is None else one_row(state, network.n_states)[0]

    @property
    def state(self) -> Floats:
        """The state that the next call starts from. It may be changed in place."""
        return self._state

    def __call__(self, inputs: ArrayLike) -> Floats:
        """Take one step."""
        row = np.ascontiguousarray(inputs, np.float64)
        if row.shape != self._shape:
            if row.shape != (1, *self._shape):
                raise InputError(f"Expected one row of {self._shape[0]} inputs, but got an array shaped {row.shape}.")
            row = row[0]
        if not runs.step(self._code, self._parameters, self._workspace, row, self._state, self._outputs):
            raise not_finite(row[None])
        return self._outputs.copy()
