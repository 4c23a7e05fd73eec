"""Ways to run a network over one record: from its inputs alone, from rest, freely, or a fixed number of rows ahead."""

import numpy as np

from cerebel.network.free_run import Segments
from cerebel.network.network import Network
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError

_SETTLING_ROWS = 20_000
_STEPS_AT_ONCE = 1_000_000
_MOST_STEPS = 2_000_000_000


def run_from_inputs(network: Network, inputs: Floats) -> Floats:
    """Run a network that needs no measured outputs.

    Rows that lack a whole history are led in by a straight line through the row before, and the first row by itself.
    Holding the first row throughout would turn a log that starts in motion into a huge acceleration.
    """
    if not network.n_states:
        return network.evaluate(inputs)
    if not len(inputs):
        return np.empty((0, network.n_outputs))
    outputs = network.simulate(inputs, network.initial_state(np.repeat(inputs[:1], network.warmup, axis=0)))
    for row in range(1, min(network.warmup, len(inputs))):
        line = inputs[row] + np.outer(np.arange(-network.warmup, 0), inputs[row] - inputs[row - 1])
        outputs[row] = network.simulate(inputs[[row]], network.initial_state(line))[0]
    return outputs


def state_at_rest(network: Network, inputs: Floats, outputs: Floats) -> Floats:
    """The state that held ``inputs`` lead to. A network that never settles, as an integrator, starts at ``outputs``."""
    start = network.initial_state(np.tile(inputs, (network.warmup, 1)), np.tile(outputs, (network.warmup, 1)))
    if not network.n_states:
        return start
    states = network.trajectory(np.tile(inputs, (_SETTLING_ROWS, 1)), start)[1]
    if np.isfinite(states).all() and np.allclose(states[-1], states[len(states) // 2 :], rtol=1e-3, atol=1e-3):
        return states[-1].copy()
    return start


def run_free(network: Network, inputs: Floats, measured: Floats) -> Floats:
    """Repeat the ``measured`` first rows of outputs, and run freely from there.

    Missing measurements are interpolated. A history shorter than the initialiser's is led in by its first row.
    """
    given = len(measured)
    rows = np.arange(given)
    whole = np.column_stack([np.interp(rows, rows[~np.isnan(y)], y[~np.isnan(y)]) for y in measured.T])
    history = np.arange(given - network.warmup, given).clip(0)
    return np.vstack([whole, network.simulate(inputs[given:], network.initial_state(inputs[history], whole[history]))])


def whole_histories(outputs: Floats, warmup: int) -> Ints:
    """The rows that follow ``warmup`` rows in which every output was measured."""
    missing = np.concatenate([[0], np.cumsum(np.isnan(outputs).any(axis=1))])
    rows = np.arange(warmup, len(outputs))
    return rows[missing[rows] == missing[rows - warmup]]


def run_ahead(network: Network, inputs: Floats, outputs: Floats, horizon: int, free: Floats, first: int) -> Floats:
    """Predict each row from the latest whole history that ends at least ``horizon`` rows earlier.

    Only histories that end after row ``first`` count; rows that have none keep their values in ``free``.
    """
    starts = whole_histories(outputs, network.warmup)
    starts = starts[(starts > first) & (starts + horizon <= len(inputs))]
    if len(starts) * horizon > _MOST_STEPS:
        raise InputError(
            f"A horizon of {horizon:,} over {len(inputs):,} rows takes more than {_MOST_STEPS:,} steps. "
            "Shorten the horizon or the log, or run freely."
        )
    ends = np.append(starts[1:] + horizon - 1, len(inputs))
    result, batch = free.copy(), max(1, _STEPS_AT_ONCE // horizon)
    for at in range(0, len(starts), batch):
        chosen = slice(at, at + batch)
        segments = Segments(inputs, outputs, starts[chosen], ends[chosen] - starts[chosen])
        far_enough = segments.rows - np.repeat(segments.starts, segments.lengths) >= horizon - 1
        result[segments.rows[far_enough]] = segments.simulate(network)[far_enough]
    return result
