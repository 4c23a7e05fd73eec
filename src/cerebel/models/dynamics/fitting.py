"""Training a structure on free-run error: short runs first, then whole records."""

from dataclasses import dataclass, replace

import numpy as np

from cerebel.models.dynamics import linear
from cerebel.models.dynamics.assembly import assemble
from cerebel.models.dynamics.linear import Backbone
from cerebel.models.dynamics.plan import Plan
from cerebel.models.dynamics.priors import Prior, Regularised, observer_deviation
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.starts import least_squares_start, linear_run, made_stable
from cerebel.models.dynamics.structure import Structure
from cerebel.network import Network, with_scaling
from cerebel.network.compose import fold_affine
from cerebel.network.free_run import Segments
from cerebel.network.training import Guard, levenberg_marquardt
from cerebel.support.arrays import Floats

_ASIDE_RUN, _ASIDE_SHARE = 24, 0.3
_OVERHEAD = 0.003
_SHORT_RUN = 32
_LONG_RUN = 2048
_ITERATIONS_PER_PRIOR = 20
_CAUTIOUS_EVIDENCE = 30
_SLOWER = 3.0  # how much a correction may lengthen the backbone's longest time constant


@dataclass(frozen=True)
class Fit:
    """A network in standard units, with what further training needs and what it has cost so far."""

    structure: Structure
    network: Network
    prior: Prior
    largest_pole: float
    work: float
    history: tuple[float, ...] = ()
    reason: str = "untrained"

    def finished(self, signals: Signals) -> Network:
        """The network in users' units, with its weights on the plain lags wherever they can be."""
        return with_scaling(fold_affine(self.network, "whiten"), signals.input_scaling, signals.output_scaling)


def fit(structure: Structure, signals: Signals, plan: Plan, rng: np.random.Generator) -> Fit:
    """Train a structure from nothing."""
    return train(untrained(structure, signals, plan, rng), signals, plan)


def untrained(structure: Structure, signals: Signals, plan: Plan, rng: np.random.Generator) -> Fit:
    """Build a structure around its linear backbone, which is trained first if anything is to be added to it."""
    simpler = replace(structure, states=0) if structure.linear else structure.backbone
    if simpler == structure:
        backbone = least_squares_start(structure, signals, plan, rng)
    else:
        backbone = _trained_backbone(simpler, signals, Plan(horizon=plan.horizon, unstable=plan.unstable))
        if structure.linear:
            backbone = made_stable(structure, linear.state_backbone(structure, signals, backbone), plan)
    network = assemble(structure, signals, backbone, rng)
    margin = 1.0 - linear.spectral_radius(structure, backbone.weights)
    largest_pole = 1.0 - (min(margin / 2, 0.1 / signals.longest) if structure.linear else margin / _SLOWER)
    runs = signals.segments(structure.warmup, plan.horizon or _SHORT_RUN)
    prior = Prior.of(network, runs, observer_deviation(structure, plan))
    return Fit(structure, network, prior, largest_pole, _OVERHEAD + 3 * iteration_work(network, signals.n_rows))


def train(start: Fit, signals: Signals, plan: Plan) -> Fit:
    """Train on ever longer runs. Short ones have a smoother error, so they lead to a better minimum of long ones."""
    if start.structure.linear:
        plan = replace(plan, max_iter=min(plan.max_iter, 30))
    for length in _lengths(start, signals, plan)[:-1]:
        start = _iterate(
            start, [(signals.segments(start.structure.warmup, length), 1.0)], plan, max(3, plan.max_iter // 5)
        )
    return refine(start, signals, plan)


def refine(start: Fit, signals: Signals, plan: Plan) -> Fit:
    """Train on the longest runs. The prior's pull follows the error down, so it is renewed every few iterations."""
    warmup, length = start.structure.warmup, _lengths(start, signals, plan)[-1]
    stride = int(np.clip(signals.n_rows * length // 10_000, 1, length)) if plan.horizon else None
    runs = [(signals.segments(warmup, length, stride), 1.0)]
    if (plan.cautious or any(start.structure.integrating)) and not plan.horizon:
        # Alone, a long run would trade the true response for less drift.
        runs.append((signals.segments(warmup, _ASIDE_RUN, _ASIDE_RUN * (1 + signals.n_rows // 5000)), _ASIDE_SHARE))
    result = start
    for done in range(0, plan.max_iter, _ITERATIONS_PER_PRIOR):
        before = len(result.history)
        result = _iterate(result, runs, plan, min(_ITERATIONS_PER_PRIOR, plan.max_iter - done))
        if result.history[before] - result.history[-1] <= 30 * plan.tol * result.history[-1]:
            return replace(result, reason="the error stopped falling")
    return replace(result, reason=f"reached the limit of {plan.max_iter} iterations")


def iteration_work(network: Network, n_rows: int) -> float:
    """The operations in one iteration, scaled to about seconds."""
    size, n_states = network.n_parameters, network.n_states
    seeds = int((network.next_state >= network.first_slots[0]).sum())
    per_row = (
        200
        + 2 * len(network.parameters)
        + size * (seeds * (2 + n_states / 8) + n_states / 3 + network.n_outputs * size / 50)
    )
    return 1e-4 + 1e-9 * (n_rows * per_row + size**3 / 20)


def refine_initialiser(start: Fit, signals: Signals, plan: Plan) -> Fit:
    """Train the initialiser alone. Long runs have too few beginnings for that."""
    if not start.structure.history:
        return start
    length = plan.horizon or 4 * _SHORT_RUN
    runs = signals.segments(start.structure.warmup, length, max(1, signals.n_rows // 400))
    objective = Regularised(start.network, [(runs, 1.0)], start.prior.of_initialiser())
    return replace(start, network=objective.network_at(levenberg_marquardt(objective, 8, plan.tol).theta))


def backbone_weights(network: Network) -> tuple[Floats, Floats]:
    """The linear part's weights and bias, on its raw regressors."""
    layer, whiten = network.layer("linear"), network.layer("whiten")
    return layer["weights"] @ whiten["weights"], layer["weights"] @ whiten["bias"] + layer["bias"]


def _iterate(start: Fit, runs: list[tuple[Segments, float]], plan: Plan, max_iter: int) -> Fit:
    objective = Regularised(start.network, runs, start.prior, _CAUTIOUS_EVIDENCE if plan.cautious else np.inf)
    index, whiten = start.network.parameter_index("linear", "weights"), start.network.layer("whiten")["weights"]

    def stable(theta: Floats) -> bool:
        weights = objective.parameters_at(theta)[index].reshape(-1, len(whiten)) @ whiten
        return linear.spectral_radius(start.structure, weights) < start.largest_pole

    guard = None if plan.unstable else Guard(stable, np.flatnonzero(np.isin(start.prior.own.index, index)))
    trained = levenberg_marquardt(objective, max_iter, plan.tol, damping=1e-4, guard=guard)
    history = start.history + tuple(cost * objective.variance for cost in trained.history)
    work = (
        start.work
        + _OVERHEAD / 3
        + len(trained.history) * iteration_work(start.network, sum(len(part.rows) for part, _ in runs))
    )
    return replace(start, network=objective.network_at(trained.theta), history=history, work=work)


def _lengths(model: Fit, signals: Signals, plan: Plan) -> list[int]:
    """Runs lengthen until they are whole records, or outlast the model's memory many times over."""
    if plan.horizon:
        return [plan.horizon]
    radius = linear.spectral_radius(model.structure, backbone_weights(model.network)[0])
    memory = np.inf if any(model.structure.integrating) else 1.0 / max(1.0 - radius, 1e-9)
    longest = int(min(signals.longest, max(_LONG_RUN, 20 * memory)))
    return [length for length in (_SHORT_RUN, 6 * _SHORT_RUN, _LONG_RUN) if 2 * length < longest] + [longest]


def _trained_backbone(structure: Structure, signals: Signals, plan: Plan) -> Backbone:
    """A linear model as matrices, with its regressors along its own free run. Many candidates share one."""
    if (structure, plan) not in signals.memo:
        network = fit(structure, signals, plan, np.random.default_rng(0)).network
        outputs, run_rows, states = linear_run(network, signals, plan)
        rows = signals.regression_rows(structure.warmup)
        given = np.hstack([signals.inputs[rows], states[np.searchsorted(run_rows, rows)]])
        regressors = given[:, network.layer("whiten").inputs]
        signals.memo[structure, plan] = Backbone(*backbone_weights(network), rows, regressors, outputs)
    return signals.memo[structure, plan]
