"""A hand-written plant, linearised numerically at every row of a run, as a network that sensitivities pass through."""

import functools
from typing import Any

import numpy as np
from numba import types

from cerebel.control.arithmetic import INDICES, MATRIX, PLANT, VECTOR, compiled
from cerebel.control.loop import integrate
from cerebel.control.run import Run
from cerebel.control.simulation import Scenario
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats, Ints
from cerebel.support.jit import kernel

_NUDGE = 1e-6


def tangent_network(n_inputs: int, n_outputs: int, n_states: int) -> Network:
    """Map (u, y, x, one row of ``tangents``) to the next (y, x) = value + slopes ((u, x) - point)."""
    n_given, n_results = n_inputs + n_states, n_outputs + n_states
    sizes = [n_inputs, n_outputs, n_states, n_given, n_results, n_given * n_results]
    graph = Graph(sum(sizes))
    u, _, x, point, value, slopes = np.split(graph.inputs, np.cumsum(sizes)[:-1])
    departure = graph.combine("subtract", [*u, *x], point)
    terms = graph.combine("multiply", slopes, np.repeat(departure, n_results))
    return graph.build(graph.combine("add", value, *terms.reshape(n_given, n_results)))


def tangents(scenario: Scenario, run: Run) -> Floats:
    """For each row of a run: the plant's inputs and state, what follows them, and its slopes. Zero after a blow-up."""
    plant, rows = run.plant, len(run.commands)
    before = np.tile(run.controller.initial_state()[: len(plant.inputs)], (scenario.delay, 1))
    received = np.vstack([before, run.commands])[:rows] * scenario.gain + np.asarray(scenario.disturbance)[:rows]
    points = np.hstack([received, run.states])
    width = points.shape[1]
    nudges = _NUDGE * (np.abs(points) + np.abs(points).sum(axis=0) / max(rows, 1) + _NUDGE)
    probes = points[:, None] + np.eye(width + 1, width, k=-1) * nudges[:, None]
    results = np.empty((rows, width + 1, len(plant.outputs) + len(plant.start)))
    _compiled_steps()(
        compiled(plant.dynamics, PLANT),  # type: ignore[arg-type]
        compiled(plant.measure or plant.dynamics, PLANT),  # type: ignore[arg-type]
        plant.values.copy(),
        plant.sensed,
        len(plant.inputs),
        0 if plant.discrete else scenario.substeps,
        run.controller.sample_time,
        np.repeat(np.arange(rows), width + 1),
        probes.reshape(-1, width),
        results.reshape(-1, results.shape[2]),
    )
    slopes = (results[:, 1:] - results[:, :1]) / nudges[..., None]
    table = np.hstack([points, results[:, 0], slopes.reshape(rows, width * results.shape[2])])
    return np.pad(np.nan_to_num(table), ((0, len(scenario.reference) - rows), (0, 0)))


@kernel
def _steps(
    dynamics: Any, measure: Any, p: Floats, sensed: Ints, n_inputs: int, substeps: int, h: float,
    rows: Ints, probes: Floats, results: Floats,
) -> None:  # fmt: skip
    """From each probe (u, x), take one row's step and write the next (y, x). No substeps means a discrete plant."""
    n_states = probes.shape[1] - n_inputs
    work, n_outputs = np.zeros((3, n_states)), results.shape[1] - n_states
    for k in range(len(probes)):
        np.random.seed(rows[k])  # noqa: NPY002 (a plant that draws must draw alike for all probes of a row)
        u, y, x = probes[k][:n_inputs], results[k][:n_outputs], results[k][n_outputs:]
        for i in range(n_states):
            x[i] = probes[k, n_inputs + i]
        if not substeps:
            dynamics(rows[k] * h, probes[k][n_inputs:], u, p, x)
        for j in range(substeps):
            integrate(dynamics, (rows[k] + j / substeps) * h, h / substeps, x, u, p, work)
        for i in range(len(sensed)):
            y[i] = x[sensed[i]]
        if not len(sensed):
            measure((rows[k] + 1) * h, x, u, p, y)


@functools.cache
def _compiled_steps() -> Any:
    pointer, whole = types.FunctionType(PLANT), types.int64
    arguments = pointer, pointer, VECTOR, INDICES, whole, whole, types.float64, INDICES, MATRIX, MATRIX
    return _steps.compile(types.void(*arguments))
