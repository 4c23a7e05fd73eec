"""Choosing the linear model that free-run training starts from."""

from dataclasses import replace

import numpy as np

from cerebel.models.dynamics import linear
from cerebel.models.dynamics.assembly import assemble
from cerebel.models.dynamics.linear import Backbone
from cerebel.models.dynamics.plan import Plan
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure
from cerebel.network import Network
from cerebel.support.arrays import Floats, Ints

_JUDGING_RUN = 200


def least_squares_start(structure: Structure, signals: Signals, plan: Plan, rng: np.random.Generator) -> Backbone:
    """Output noise biases least squares. A long model's free run has none, so a fit to that may start closer."""
    direct = made_stable(structure, linear.arx(structure, signals, signals.outputs), plan)
    n_channels = len(structure.delays) + len(structure.integrating)
    lags = max(structure.warmup, min(16, signals.n_rows // (20 * n_channels)))
    long = replace(structure, output_lags=lags, input_lags=max(structure.input_lags, lags - max(structure.delays)))
    long = replace(long, history=0)
    if len(signals.regression_rows(long.warmup + structure.warmup)) < len(direct.rows) // 3:
        return direct
    if plan.unstable:
        return linear.instrumented(structure, long, signals)
    teacher = assemble(long, signals, made_stable(long, linear.arx(long, signals, signals.outputs), plan), rng)
    starts = [
        direct,
        made_stable(structure, linear.arx(structure, signals, linear_run(teacher, signals, plan)[0]), plan),
    ]
    runs = signals.segments(structure.warmup, _JUDGING_RUN)
    errors = [runs.simulate(assemble(structure, signals, start, rng)) - signals.outputs[runs.rows] for start in starts]
    return starts[int(np.argmin([np.nanmean(error**2) for error in errors]))]


def made_stable(structure: Structure, backbone: Backbone, plan: Plan) -> Backbone:
    """Pull any pole outside the unit circle to just inside it, keeping the mean response."""
    if plan.unstable or linear.spectral_radius(structure, backbone.weights) < 1.0 - 1e-6:
        return backbone
    weights = linear.stabilised(structure, backbone.weights, 0.998)
    bias = backbone.bias + (backbone.weights - weights) @ backbone.regressors.mean(axis=0)
    return replace(backbone, weights=weights, bias=bias)


def linear_run(network: Network, signals: Signals, plan: Plan) -> tuple[Floats, Ints, Floats]:
    """The table of outputs with a network's free run in place of the measurements; the rows run, and their states."""
    runs = signals.segments(network.warmup, 1 if plan.horizon else signals.longest)
    simulated, states = runs.trajectory(network)
    outputs = signals.outputs.copy()
    outputs[runs.rows] = simulated
    return outputs, runs.rows, states
