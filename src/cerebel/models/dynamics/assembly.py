"""Building the untrained network of a structure around its linear backbone."""

import numpy as np

from cerebel.models.dynamics.linear import Backbone, lag_regressors, n_recurrent, regress
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure
from cerebel.models.dynamics.terms import Site, Tap
from cerebel.network import Graph, Network
from cerebel.network.compose import history_graph
from cerebel.support.arrays import Floats, Ints

_WEAKEST_DIRECTION = 1e-2  # whitening magnifies no direction whose variance is below this share of the largest


def assemble(structure: Structure, signals: Signals, backbone: Backbone, rng: np.random.Generator) -> Network:
    """Build a network in standard units that starts out equal to ``backbone``.

    Its state is the recurrent values, then the level of each integrating output, then each input's delay line.
    """
    n_outputs, integrating = len(structure.integrating), np.array(structure.integrating)
    graph = Graph(len(structure.delays))
    recurrent, levels = graph.state(n_recurrent(structure)), graph.state(int(integrating.sum()))
    inputs = _add_delays(graph, structure)
    whiten, shift = _whitening(backbone.regressors)
    whitened = graph.affine([*recurrent, *inputs], whiten, shift, name="whiten")
    weights = np.linalg.solve(whiten.T, backbone.weights.T).T
    result = graph.affine(whitened, weights, backbone.bias - weights @ shift, name="linear", learned=True)

    samples = backbone.regressors @ backbone.weights.T + backbone.bias
    if structure.terms:
        measured, unexplained = backbone.regressors, np.zeros_like(samples)
        if not structure.states:
            measured = lag_regressors(structure, signals, signals.outputs, backbone.rows)
            targets = signals.lagged_values(integrating, signals.outputs, backbone.rows)
            unexplained = targets - measured @ backbone.weights.T - backbone.bias
        site = Site(
            graph,
            Tap(whitened, backbone.regressors @ whiten.T + shift),
            Tap(inputs, backbone.regressors[:, len(recurrent) :]),
            _add_speeds(graph, structure, signals, backbone, np.concatenate([recurrent, inputs])),
            measured @ whiten.T + shift,
            unexplained,
            rng,
        )
        result = graph.combine("add", result, *(term.add(site) for term in structure.terms))
    if structure.saturating:
        low, high = np.quantile(samples, [0.005, 0.995], axis=0)
        result = graph.clip(result, low, high, name="limits", learned=True)
    graph.set_next(recurrent, np.concatenate([result, recurrent])[: len(recurrent)])

    outputs = result[:n_outputs].copy()
    if structure.sensor_units:
        outputs = _add_sensor(graph, result, n_outputs, structure.sensor_units, rng)
    if len(levels):
        change = graph.scale(outputs[integrating], signals.step_spread[integrating], name="change")
        outputs[integrating] = graph.combine("add", levels, change, name="integrate")
        graph.set_next(levels, outputs[integrating])
    return graph.build(outputs, _initialiser(structure, signals, backbone))


def _line_lengths(structure: Structure) -> list[int]:
    return [delay + (0 if structure.states else structure.input_lags - 1) for delay in structure.delays]


def _add_delays(graph: Graph, structure: Structure) -> Ints:
    """Give the slots of u[k-d], u[k-d-1], ..., with the inputs side by side at each lag."""
    lines = zip(graph.inputs, structure.delays, _line_lengths(structure), strict=True)
    return np.column_stack([[u, *graph.delay_line(u, length).ravel()][delay:] for u, delay, length in lines]).ravel()


def _whitening(samples: Floats) -> tuple[Floats, Floats]:
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(samples.T)))
    floor = _WEAKEST_DIRECTION * max(variances[-1], 1e-3)
    matrix = (directions / np.sqrt(variances.clip(0.0) + floor)).T[::-1]
    return matrix, -matrix @ samples.mean(axis=0)


def _add_speeds(graph: Graph, structure: Structure, signals: Signals, backbone: Backbone, regressors: Ints) -> Ints:
    """An output may be a speed itself, with a true zero, or a position whose change is the speed."""
    n_outputs, width = len(structure.integrating), len(regressors)
    zero = signals.output_scaling.standardise(np.zeros(n_outputs))
    weights, bias = [], []
    for j, integrates in enumerate(structure.integrating):
        own, values = np.eye(width)[j], backbone.regressors[:, j]
        if integrates or values.min() < zero[j] < values.max():
            weights.append(own)
            bias.append(0.0 if integrates else -zero[j])
        if not integrates and (structure.states > n_outputs or (structure.output_lags > 1 and not structure.states)):
            change = backbone.weights[j] - own if structure.states else own - np.eye(width)[n_outputs + j]
            spread = max(float(np.std(backbone.regressors @ change)), 1e-9)
            weights.append(change / spread)
            bias.append(backbone.bias[j] / spread if structure.states else 0.0)
    if not weights:
        return regressors[:n_outputs]
    return graph.affine(regressors, weights, bias, name="speeds")


def _add_sensor(graph: Graph, x: Ints, n_outputs: int, units: int, rng: np.random.Generator) -> Ints:
    weights = np.eye(len(x))[np.arange(units) % n_outputs] + 0.1 * rng.normal(size=(units, len(x)))
    hidden = graph.function(
        "tanh", graph.affine(x, weights, np.linspace(-1.5, 1.5, units), name="hidden", learned=True)
    )
    bend = graph.affine(hidden, np.zeros((n_outputs, units)), name="mix", learned=True)
    return graph.combine("add", x[:n_outputs], bend, name="sensor")


def _initialiser(structure: Structure, signals: Signals, backbone: Backbone) -> Network:
    integrating, n_outputs = np.array(structure.integrating), len(structure.integrating)
    graph, inputs, outputs = history_graph(structure.warmup, len(structure.delays), n_outputs)
    lines = [inputs[::-1, i][:length] for i, length in enumerate(_line_lengths(structure))]
    values = outputs[int(integrating.any()) :].copy()
    if integrating.any():
        changes = graph.combine("subtract", outputs[1:, integrating], outputs[:-1, integrating])
        gains = np.tile(1.0 / signals.step_spread[integrating], len(values))
        values[:, integrating] = graph.scale(changes, gains, name="change").reshape(len(values), -1)
    if structure.history:
        recurrent = graph.affine(
            [*inputs.ravel(), *values.ravel()], *_observer(structure, signals, backbone), name="observer", learned=True
        )
    else:
        recurrent = values[::-1][: structure.output_lags].ravel()
    return graph.build(np.concatenate([recurrent, outputs[-1, integrating], *lines]))


def _observer(structure: Structure, signals: Signals, backbone: Backbone) -> tuple[Floats, Floats]:
    """The best linear estimate of the recurrent values from the history, were its outputs as noisy as the log's."""
    integrating, rows = np.array(structure.integrating), backbone.rows
    past = rows[:, None] + np.arange(-structure.warmup, 0)
    inputs = signals.inputs[past].reshape(len(rows), -1)
    measured, simulated = (
        signals.lagged_values(integrating, outputs, past[:, int(integrating.any()) :].ravel()).reshape(len(rows), -1)
        for outputs in (signals.outputs, backbone.outputs)
    )
    # What the log adds to the linear model's run, less its slow part: that is a true error of the state.
    misfit = (measured - simulated).reshape(len(rows), -1, len(integrating))
    noise = (misfit - misfit.mean(axis=1, keepdims=True)).reshape(len(rows), -1)
    history = np.hstack([inputs, simulated + noise])
    ridge = np.concatenate([np.full(inputs.shape[1], 1e-3), np.full(noise.shape[1], 1e-9)])
    return regress(history, backbone.regressors[:, : n_recurrent(structure)], ridge)
