"""Running a network: over independent rows, through time, and one step at a time."""

import numpy as np

from cerebel.network.kernels import program
from cerebel.network.kernels.program import BLOCK, N_INPUTS, N_OUTPUTS, N_SLOTS, N_STATES, NEXT_STATE_AT, OUTPUTS_AT
from cerebel.network.kernels.values import SPARE_SLOTS, forward_block, forward_row
from cerebel.support.arrays import Floats, Ints
from cerebel.support.jit import inner, kernel

_FEWEST_LANES = 4  # fewer segments than this run quicker one after another


@kernel
def evaluate(code: Ints, p: Floats, given: Floats, slots: Ints, out: Floats) -> bool:
    """Set out[row] to the ``slots``, from given[row] = inputs then state. Tell if all given were finite."""
    v = np.empty((code[N_SLOTS] + SPARE_SLOTS, BLOCK))
    finite = True
    for start in range(0, len(given), BLOCK):
        rows = min(BLOCK, len(given) - start)
        for i in range(given.shape[1]):
            for r in range(rows):
                v[i, r] = given[np.uint64(start + r), i]
            for r in range(rows):
                finite &= abs(v[i, r]) < np.inf
        forward_block(code, p, v, rows)
        for j in range(len(slots)):
            slot = slots[j]
            for r in range(rows):
                out[np.uint64(start + r), j] = v[slot, r]
    return finite


@kernel
def run_segments(
    code: Ints, p: Floats, inputs: Floats, starts: Ints, bounds: Ints, state: Floats, outputs: Floats, states: Floats
) -> None:
    """Run segment s from row starts[s] of ``inputs``, into rows bounds[s] to bounds[s + 1] of the results.

    state[s] is advanced in place. ``states`` receives the state before each row, unless it has no columns.
    Segments run in lock step, one to a lane, so that the work vectorises.
    """
    n_inputs, n_states, first = code[N_INPUTS], code[N_STATES], 0
    while first < len(starts):
        lanes = min(BLOCK, len(starts) - first) if len(starts) - first >= _FEWEST_LANES else 1
        v = np.zeros((code[N_SLOTS] + SPARE_SLOTS, lanes))
        longest = 0
        for s in range(first, first + lanes):
            longest = max(longest, bounds[s + 1] - bounds[s])
        for k in range(longest):
            for lane in range(lanes):
                s = first + lane
                if bounds[s] + k < bounds[s + 1]:
                    for i in range(n_inputs):
                        v[i, lane] = inputs[starts[s] + k, i]
                    for i in range(n_states):
                        v[n_inputs + i, lane] = state[s, i]
                    for i in range(states.shape[1]):
                        states[bounds[s] + k, i] = state[s, i]
            if lanes == 1:
                forward_row(code, p, v)
            else:
                forward_block(code, p, v, lanes)
            for lane in range(lanes):
                s = first + lane
                if bounds[s] + k < bounds[s + 1]:
                    for i in range(code[N_OUTPUTS]):
                        outputs[bounds[s] + k, i] = v[code[code[OUTPUTS_AT] + i], lane]
                    for i in range(n_states):
                        state[s, i] = v[code[code[NEXT_STATE_AT] + i], lane]
        first += lanes


def workspace(code: Ints) -> Floats:
    """The scratch array that ``step`` needs."""
    return np.zeros((code[N_SLOTS] + SPARE_SLOTS, 1))


@inner(cache=True, no_cpython_wrapper=False)
def step(code: Ints, p: Floats, v: Floats, inputs: Floats, state: Floats, outputs: Floats) -> bool:
    """Advance ``state`` by one row and fill ``outputs``; if an input is not finite, do neither and return False.

    Other kernels may call this. It allocates nothing and checks no lengths.
    """
    n_inputs = code[program.N_INPUTS]
    for i in range(n_inputs):
        if not abs(inputs[i]) < np.inf:
            return False
        v[i, 0] = inputs[i]
    for i in range(code[N_STATES]):
        v[n_inputs + i, 0] = state[i]
    forward_row(code, p, v)
    for i in range(code[N_OUTPUTS]):
        outputs[i] = v[code[code[OUTPUTS_AT] + i], 0]
    for i in range(code[N_STATES]):
        state[i] = v[code[code[NEXT_STATE_AT] + i], 0]
    return True
