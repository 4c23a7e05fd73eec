"""Derived channels. Each is a few causal layers, so that a model takes raw signals and exports whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from cerebel.logs.names import usual_spelling
from cerebel.network import Channel, Graph, Network
from cerebel.network.compose import history_graph
from cerebel.support.arrays import Ints
from cerebel.support.errors import InputError

FUNCTIONS = ("derivative", "difference", "unwrap", "sin", "cos", "sign")
_ANGLE_FUNCTIONS = ("unwrap", "sin", "cos")
_SIGN_WIDTH = 0.01


def difference(graph: Graph, x: ArrayLike) -> Ints:
    """Add y[k] = x[k] - x[k-1], which needs one past row."""
    return graph.combine("subtract", x, graph.delay_line(x, 1)[0], name="difference")


def derivative(graph: Graph, x: ArrayLike, dt: float) -> Ints:
    """Add y[k] = (x[k] - x[k-1]) / dt, which needs one past row."""
    return graph.scale(difference(graph, x), 1 / dt, name="derivative")


def unwrap(graph: Graph, x: ArrayLike, turn: float = 2 * np.pi) -> Ints:
    """Add y[k] = x[k] + a whole number of turns, such that y never jumps by more than half a turn and y[0] = x[0]."""
    last, started = graph.state(np.size(x)), graph.state(1)
    turns = graph.function("round", graph.scale(graph.combine("subtract", last, x), 1 / turn))
    y = graph.combine("add", x, graph.scale(graph.combine("multiply", turns, started), turn), name="unwrap")
    graph.set_next([*last, *started], [*y, *graph.constant(1.0)])
    return y


def smooth_sign(graph: Graph, x: ArrayLike, width: ArrayLike) -> Ints:
    """Add y = tanh(x / width)."""
    return graph.function("tanh", graph.scale(x, 1 / np.asarray(width)), name="sign")


def started_from_inputs(network: Network, rows: int) -> Network:
    """Give a network of such layers its initialiser, which runs it from a zero state over ``rows`` past rows."""
    if not network.n_states:
        return network
    start, inputs, _ = history_graph(rows, network.n_inputs, network.n_outputs)
    state = start.constant(np.zeros(network.n_states))
    for row in inputs:
        _, state = start.apply(network, row, state)
    return replace(network, initialiser=start.build(state))


def full_turn(unit: str) -> float:
    """One turn of an angle, which is in radians unless its unit says degrees."""
    return 360.0 if usual_spelling(unit) == "deg" else 2 * np.pi


@dataclass(frozen=True)
class Step:
    """One function applied to a channel. ``width`` is that of a smooth sign."""

    function: str
    width: float | None = None


@dataclass(frozen=True)
class Term:
    """A raw channel, and the functions applied to it, innermost first."""

    source: str
    steps: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        """The expression, such as ``derivative(unwrap(q1))``."""
        name = self.source
        for step in self.steps:
            name = f"{step.function}({name}{'' if step.width is None else f', {step.width!r}'})"
        return name

    @property
    def lag(self) -> int:
        """How many past rows one value needs."""
        return sum(step.function in ("derivative", "difference") for step in self.steps)

    @property
    def has_state(self) -> bool:
        """Whether the order of the rows matters."""
        return self.lag > 0 or Step("unwrap") in self.steps

    @property
    def reads_angle(self) -> bool:
        """Whether the raw channel is an angle, in which a jump of one turn is no movement."""
        return bool(self.steps) and self.steps[0].function in _ANGLE_FUNCTIONS

    def unit(self, unit: str) -> str:
        """The result's unit, given the raw channel's."""
        for step in self.steps:
            if step.function == "derivative" and unit:
                unit = f"{unit}2" if unit.endswith("/s") else f"{unit}/s"
            elif step.function in ("sin", "cos", "sign"):
                unit = ""
        return unit

    def with_widths(self, source: Channel, stretches: Sequence[np.ndarray], dt: float | None) -> "Term":
        """Give each smooth sign that lacks a width 1% of the largest size that its argument has in ``stretches``."""
        steps = list(self.steps)
        for position, step in enumerate(steps):
            if step == Step("sign"):
                inner = Term(self.source, tuple(steps[:position]))
                network = derive([inner], [source], dt)
                size = max(np.abs(network.simulate(values)[inner.lag :]).max(initial=0) for values in stretches)
                steps[position] = Step("sign", _SIGN_WIDTH * float(size) or 1.0)
        return Term(self.source, tuple(steps))


def derive(terms: Sequence[Term], sources: Sequence[Channel], dt: float | None) -> Network:
    """Build the network from raw ``sources`` to ``terms``, whose smooth signs must have their widths."""
    graph = Graph(len(sources))
    made = {Term(source.name): graph.inputs[[index]] for index, source in enumerate(sources)}
    units = {source.name: source.unit for source in sources}
    for term in terms:
        for depth, step in enumerate(term.steps):
            inner, outer = Term(term.source, term.steps[:depth]), Term(term.source, term.steps[: depth + 1])
            if outer not in made:
                made[outer] = _add_step(graph, made[inner], step, inner.unit(units[term.source]), dt, term.name)
    network = graph.build([made[term] for term in terms])
    return started_from_inputs(network, max(1, *(term.lag for term in terms)))


def _add_step(graph: Graph, x: Ints, step: Step, unit: str, dt: float | None, name: str) -> Ints:
    match step.function:
        case "derivative":
            if dt is None:
                raise InputError(f"{name} needs a time column or a sample time; difference(...) needs neither.")
            return derivative(graph, x, dt)
        case "difference":
            return difference(graph, x)
        case "unwrap":
            return unwrap(graph, x, full_turn(unit))
        case "sign":
            if step.width is None:
                raise InputError(f"As an output, {name} needs its width, as in sign(speed, 0.01).")
            return smooth_sign(graph, x, step.width)
    radians = graph.scale(x, np.pi / 180) if full_turn(unit) == 360 else x
    return graph.function(step.function, radians, name=step.function)
