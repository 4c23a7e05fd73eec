"""Carrying derivatives with respect to the parameters forward through time."""

import numpy as np

from cerebel.support.arrays import Floats, Ints
from cerebel.support.jit import kernel

UNAFFECTED = -1


@kernel(fastmath={"contract"})
def propagate(  # noqa: C901 (plain loops stand for array assignments, which Numba runs slowly)
    local: Floats, sources: Ints, segment: Ints, initial: Floats, weights: Floats, carried: Floats, jacobian: Floats
) -> None:
    """Apply S[k + 1] = (df/dx) S[k] + df/dp over some rows, and set jacobian[row, output] to the weighted dy/dp.

    ``local`` is [seed, parameter then state, row]. Rows of ``carried`` are the states' sensitivities, which persist
    between calls, and then the seeds'. ``sources`` names the row of ``carried`` that each next state, and then each
    output, equals, or UNAFFECTED. Where segment[row] is not negative, S restarts from initial[segment[row]].
    """
    n_seeds, n_states, n_columns = len(local), initial.shape[1], carried.shape[1]
    n_own = local.shape[1] - n_states
    following = np.zeros((n_states, n_columns))
    for row in range(len(segment)):
        if segment[row] >= 0:
            for i in range(n_states):
                for c in range(n_columns):
                    carried[i, c] = initial[segment[row], i, c]
        for s in range(n_seeds):
            total = n_states + s
            for c in range(n_own):
                carried[total, c] = local[s, c, row]
            for c in range(np.uint64(n_own), np.uint64(n_columns)):
                carried[total, c] = 0.0
            for i in range(n_states):
                slope = local[s, n_own + i, row]
                if slope != 0.0:
                    for c in range(n_columns):
                        carried[total, c] += slope * carried[i, c]
        for j in range(jacobian.shape[1]):
            source = sources[n_states + j]
            weight = weights[row, j] if source != UNAFFECTED else 0.0
            for c in range(n_columns):
                jacobian[row, j, c] = weight * carried[source, c]
        for i in range(n_states):
            source = sources[i]
            if source != UNAFFECTED:
                for c in range(n_columns):
                    following[i, c] = carried[source, c]
        for i in range(n_states):
            for c in range(n_columns):
                # The initialiser's influence fades away; stop it short of the slow subnormal numbers.
                carried[i, c] = following[i, c] if abs(following[i, c]) > 1e-100 else 0.0
