"""A network in the shape of any jointed mechanism, with every coefficient learned from a record.

With angles q, momenta p and an inverse inertia W(q) whose entries are quadratics in q, Hamilton's equations are

    q' = W p
    p'_k = torque_k - p^T (dW / dq_k) p / 2 - (K q + b)_k - d_k q'_k - c_k tanh(g_k q'_k)

One set of coefficients gives both the inertia and the Coriolis forces, which is why a few hundred rows are enough.
Inside, angles and torques are in units of their spread, and time is in rows.
"""

from dataclasses import replace

import numpy as np

from cerebel.network import Graph, Network, Scaling, with_scaling
from cerebel.network.compose import history_graph
from cerebel.network.free_run import FreeRunError, Segments
from cerebel.network.objective import Free
from cerebel.network.training import levenberg_marquardt
from cerebel.support.arrays import Floats, Ints

_HISTORY = 3
_HEADROOM = 1.5  # the quadratics extrapolate this far beyond the record's angles, and then hold
_SHARPNESS = 15.0  # the first g; training moves it only slowly
_RIDGE = 1e-3
_ITERATIONS = 40


def fit_mechanism(torques: Floats, angles: Floats) -> Network:
    """Fit a record that starts at rest, (rows, joints) each, on its free-run error."""
    n = torques.shape[1]
    scalings = [Scaling(np.zeros(n), np.full(n, values.std())) for values in (torques, angles)]
    u, y = scalings[0].standardise(torques), scalings[1].standardise(angles)
    start = _network(_first_guess(u, y), _HEADROOM * np.abs(y).max(axis=0))
    whole = Segments(u, y, np.array([0]), np.array([len(u)]))
    objective = FreeRunError(start, whole, Free.of(start, _RIDGE))
    fitted = objective.network_at(levenberg_marquardt(objective, _ITERATIONS).theta)
    return with_scaling(replace(fitted, initialiser=_initialiser(fitted, u)), *scalings)


def _first_guess(u: Floats, y: Floats) -> dict[str, Floats]:
    """Treat each joint as a mass on a damped spring, and fit that to differences of its angle."""
    n, pushes = u.shape[1], (u[:-2] + u[1:-1]) / 2
    motion = np.stack([np.diff(y, 2, axis=0), (y[2:] - y[:-2]) / 2, y[1:-1]], axis=2)
    mass, damping, spring = np.transpose([np.linalg.lstsq(motion[:, j], pushes[:, j])[0] for j in range(n)])
    quadratics = np.zeros((n * (n + 1) // 2, (n + 1) * (n + 2) // 2))
    quadratics[np.diag(_symmetric(n)), 0] = 1 / mass
    return {
        "inverse_inertia": quadratics,
        "stiffness": np.column_stack([np.zeros(n), np.diag(spring)]),
        "viscous": damping,
        "dry": np.zeros(n),
        "sharpness": np.full(n, _SHARPNESS),
    }


def _symmetric(n: int) -> Ints:
    """For each entry of a symmetric matrix, its place in the upper triangle."""
    places = np.zeros((n, n), dtype=np.int64)
    places[np.triu_indices(n)] = np.arange(n * (n + 1) // 2)
    return np.maximum(places, places.T)


def _dot(graph: Graph, a: Ints, b: Ints) -> Ints:
    """Multiply two arrays of slots, broadcasting, and sum along the last axis."""
    a, b = np.broadcast_arrays(a, b)
    products = graph.combine("multiply", a, b).reshape(-1, a.shape[-1])
    return graph.combine("add", *products.T).reshape(a.shape[:-1])


def _slope(graph: Graph, learned: dict[str, Ints], reach: Floats, torque: Ints, state: Ints) -> Ints:
    """The rates of change of q and p."""
    (q, p), one = np.split(state, 2), graph.constant([1.0])
    pairs, bounded = _symmetric(len(q)), np.concatenate([one, graph.clip(q, -reach, reach)])
    # With a = (1, q), an entry of W is a^T C a for a symmetric C. Past its first place, C a is half of its gradient.
    halves = _dot(graph, learned["inverse_inertia"][:, _symmetric(len(bounded))], bounded)
    speed = _dot(graph, _dot(graph, halves, bounded)[pairs], p)
    coriolis = _dot(graph, _dot(graph, halves.T[1:, pairs], p), p)
    spring = _dot(graph, learned["stiffness"], np.concatenate([one, q]))
    sliding = graph.function("tanh", graph.combine("multiply", learned["sharpness"], speed))
    friction = _dot(graph, np.column_stack([learned["viscous"], learned["dry"]]), np.column_stack([speed, sliding]))
    return np.concatenate([speed, graph.combine("subtract", torque, coriolis, spring, friction)])


def _network(coefficients: dict[str, Floats], reach: Floats) -> Network:
    """Take one classical Runge-Kutta step a row. The coefficients are slots, so that its four stages share them."""
    graph = Graph(len(reach))
    state = graph.state(2 * len(reach))
    learned = {name: graph.constant(x, name, learned=True).reshape(x.shape) for name, x in coefficients.items()}
    slopes = [_slope(graph, learned, reach, graph.inputs, state)]
    for ahead in (0.5, 0.5, 1.0):
        probe = graph.combine("add", state, graph.scale(slopes[-1], ahead))
        slopes.append(_slope(graph, learned, reach, graph.inputs, probe))
    graph.set_next(state, graph.affine([state, *slopes], np.kron([1, 1 / 6, 1 / 3, 1 / 3, 1 / 6], np.eye(len(state)))))
    return graph.build(state[: len(reach)])


def _initialiser(network: Network, u: Floats) -> Network:
    """Fit the state as a linear function of the last few rows, along the network's own run."""
    y, states = network.trajectory(u)
    starts = np.arange(_HISTORY, len(u))
    histories = Segments(u, y, starts, np.ones_like(starts)).histories(_HISTORY)
    graph = history_graph(_HISTORY, network.n_inputs, network.n_outputs)[0]
    weights = np.linalg.lstsq(histories, states[starts])[0].T
    return graph.build(graph.affine(graph.inputs, weights, name="start", learned=True))
