"""A law's errors and command changes over some runs, with their derivatives by its parameters.

Plant and law are joined into one network, whose sensitivities are analytic. A hand-written plant may branch or draw
random numbers, so it is simulated as it is, and its tangent along that run takes its place in the network.
"""

from collections.abc import Iterator

import numpy as np

from cerebel.control import tracing
from cerebel.control.loop import restrain
from cerebel.control.run import Run
from cerebel.control.simulation import Scenario
from cerebel.control.tuning.cases import MOST_DELAY
from cerebel.control.tuning.problem import Problem
from cerebel.control.tuning.tangent import tangent_network, tangents
from cerebel.network import Graph, Network
from cerebel.network.free_run import FreeRunError, Segments
from cerebel.network.objective import Free, substitute
from cerebel.support.arrays import Floats, Ints

_FAR = 1e15  # a state is held here, so that a loop that blows up still has a cost that says how soon


def closed_loop(problem: Problem, law: Network, preview: int, index: Ints, runs: list[Scenario]) -> "Loop":
    """Join a law with runs of one length on one plant. ``index`` picks the law's free parameters.

    ``residuals(theta)`` gives, for the runs end to end, each output's error and then each command's change.
    """
    plant = runs[0].plant
    if not isinstance(plant.dynamics, Network):
        return SimulatedLoop(problem, law, preview, index, runs)
    network = _join(problem, law, preview, plant.dynamics, plant.start)
    return _free_run(network, index, [_driving_signals(run, preview) for run in runs])


def _free_run(network: Network, index: Ints, tables: list[Floats]) -> FreeRunError:
    inputs, lengths = np.vstack(tables), np.array([len(table) for table in tables])
    segments = Segments(inputs, np.zeros((len(inputs), network.n_outputs)), np.cumsum(lengths) - lengths, lengths)
    return FreeRunError(network, segments, Free(index, network.parameters[index], np.zeros(len(index))))


def _join(problem: Problem, law: Network, preview: int, advance: Network, rest: Floats) -> Network:
    """The loop as one network. The law's layers come first, so its parameters keep their places.

    ``advance`` maps the plant's inputs, its state (outputs first) and any further inputs to its next state.
    """
    m, p = len(problem.inputs), len(problem.outputs)
    sizes = [(preview + 1) * p, p, m, (MOST_DELAY + 1) * m, advance.n_inputs - m - len(rest)]
    graph = Graph(sum(sizes))
    reference, noise, disturbance, gains, further = np.split(graph.inputs, np.cumsum(sizes)[:-1])
    state, own = graph.state(len(rest)), graph.state(law.n_outputs - m)
    past = graph.state(MOST_DELAY * m)
    measured = graph.combine("add", state[:p], noise)
    results = graph.apply(law, [*reference, *measured, *past[:m], *own])[0]

    wanted, memory = tracing.symbols(graph, results[:m]), np.append(tracing.symbols(graph, past[:m]), 0.0)
    restrain(wanted, memory, problem.limits, problem.rate_limits * problem.sample_time)
    commands = np.concatenate([tracing.slots(graph, wanted), past])
    received = graph.combine("add", disturbance, *graph.combine("multiply", gains, commands).reshape(-1, m))
    following = graph.clip(graph.apply(advance, [*received, *state, *further])[0], -_FAR, _FAR)
    graph.set_next([*state, *own, *past], [*following, *results[m:], *commands[:-m]])

    outputs = (following if problem.plant.feedthrough else state)[:p]
    differences = graph.combine("subtract", [*outputs, *commands[:m]], [*reference[:p], *past[:m]])
    start = Graph(0)
    first = start.constant([*rest, *np.zeros(len(own)), *np.tile(problem.idle, MOST_DELAY)])
    return graph.build(differences, start.build(first))


def _driving_signals(run: Scenario, preview: int) -> Floats:
    """The joined network's inputs: reference rows, noise, disturbance, and the gain on each delay of the command."""
    rows, m = len(run.reference), len(run.plant.inputs)
    ahead = run.reference[np.minimum(np.arange(rows)[:, None] + np.arange(preview + 1), rows - 1)]
    noise = np.random.default_rng(run.seed).standard_normal(run.reference.shape) * run.noise
    gains = np.zeros((rows, MOST_DELAY + 1, m))
    gains[:, run.delay] = run.gain
    return np.hstack([ahead.reshape(rows, -1), noise, np.asarray(run.disturbance), gains.reshape(rows, -1)])


class SimulatedLoop:
    """The same signals from the simulator, for a plant that is a Python function."""

    def __init__(self, problem: Problem, law: Network, preview: int, index: Ints, runs: list[Scenario]) -> None:
        self.problem, self.law, self.preview, self.index, self.scenarios = problem, law, preview, index, runs
        plant = runs[0].plant
        advance = tangent_network(len(plant.inputs), len(plant.outputs), len(plant.start))
        self._network = _join(problem, law, preview, advance, np.concatenate([problem.at_rest(plant), plant.start]))
        self._latest: tuple[Floats, list[Run]] = np.full(len(index), np.nan), []

    def _runs(self, theta: Floats) -> list[Run]:
        if not np.array_equal(theta, self._latest[0]):
            law = self.law.with_parameters(substitute(self.law, self.index, theta))
            controller = self.problem.controller(law, self.preview)
            self._latest = theta.copy(), [scenario.run(controller) for scenario in self.scenarios]
        return self._latest[1]

    def residuals(self, theta: Floats) -> Floats:
        """The errors and command changes, (row, n_outputs + n_inputs)."""
        parts = []
        for scenario, run in zip(self.scenarios, self._runs(theta), strict=True):
            changes = np.diff(run.commands, axis=0, prepend=self.problem.idle[None])
            signals = np.hstack([run.outputs - run.reference, changes])
            parts.append(np.pad(signals, ((0, len(scenario.reference) - len(signals)), (0, 0)), constant_values=_FAR))
        return np.vstack(parts)

    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Yield the transposed Jacobian and the residuals, a few rows at a time."""
        pairs = zip(self.scenarios, self._runs(theta), strict=True)
        tables = [np.hstack([_driving_signals(own, self.preview), tangents(own, run)]) for own, run in pairs]
        residuals, done = self.residuals(theta).ravel(), 0
        for slopes, _ in _free_run(self._network, self.index, tables).jacobian_blocks(theta):
            done += slopes.shape[1]
            yield slopes, residuals[done - slopes.shape[1] : done]


Loop = FreeRunError | SimulatedLoop
