"""The flat form of a network that kernels read.

``code`` holds a header, the position of each layer's entry, the output slots, the next-state slots, and then the
entries. An entry is the fields below followed by the slots that the layer reads. ``parameters`` holds every layer's
arrays, in order. Kernels keep values as [slot, row], for up to ``BLOCK`` rows at once.
"""

from collections.abc import Sequence

import numpy as np

from cerebel.network.layers import ARRAY_NAMES, OPERATIONS, Layer
from cerebel.support.arrays import Ints

BLOCK = 128

N_INPUTS, N_STATES, N_OUTPUTS, N_SLOTS, N_LAYERS, OUTPUTS_AT, NEXT_STATE_AT, LAYERS_AT = range(8)
KIND, OP, N_READ, WIDTH, FIRST_SLOT, FIRST_PARAMETER, LAST_ROWS, LAST_COLUMNS, READS = range(9)


def kind_code(kind: str) -> int:
    """The number by which kernels know a kind of layer."""
    return list(ARRAY_NAMES).index(kind)


def op_code(kind: str, op: str) -> int:
    """The number by which kernels know an operation."""
    return OPERATIONS.get(kind, ("",)).index(op)


def encode(n_inputs: int, layers: Sequence[Layer], outputs: Ints, next_state: Ints) -> Ints:
    """Flatten a network's structure."""
    outputs_at = LAYERS_AT + len(layers)
    next_state_at = outputs_at + len(outputs)
    body, positions = [*outputs.tolist(), *next_state.tolist()], []
    slot, parameter = n_inputs + len(next_state), 0
    for layer in layers:
        arrays = list(layer.arrays.values())
        last_shape = arrays[-1].shape if arrays else (0,)
        positions.append(outputs_at + len(body))
        body += [kind_code(layer.kind), op_code(layer.kind, layer.op), len(layer.inputs), layer.width, slot, parameter]
        body += [last_shape[0], last_shape[-1], *layer.inputs.tolist()]
        slot += layer.width
        parameter += sum(array.size for array in arrays)
    header = [n_inputs, len(next_state), len(outputs), slot, len(layers), outputs_at, next_state_at]
    return np.array(header + positions + body, dtype=np.int64)
