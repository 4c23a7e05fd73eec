"""Rewriting a network so that it needs fewer operations, and no value of enormous range."""

from dataclasses import replace

import numpy as np

from cerebel.network import Graph, Layer, Network
from cerebel.network.trace import without_memberships
from cerebel.support.arrays import Floats, Ints

_EDGE = 5e-5  # of an input's range: a little more than one step of its integer


def lowered(network: Network, given: Floats) -> Network:
    """The same function, without memberships, powers, roots or cosines. ``given`` holds typical rows."""
    graph = Graph(network.n_inputs)
    state = graph.state(network.n_states)
    slots = [*graph.inputs, *state]
    for original in network.layers:
        layer = replace(original, inputs=np.array([slots[i] for i in original.inputs], dtype=np.int64))
        if layer.op in ("trimf", "trapmf"):
            layer = _with_edges_inside(layer, _EDGE * np.ptp(network.evaluate(given, original.inputs), axis=0))
        slots += list(_add(graph, layer))
    graph.set_next(state, [slots[i] for i in network.next_state])
    return without_memberships(graph.build([slots[i] for i in network.outputs]))


def _with_edges_inside(layer: Layer, margin: Floats) -> Layer:
    """Move vertical edges out a little: they stand at the ends of a range, where rounding must not fall off them."""
    corners = layer["parameters"][:, [0, 1, -2, -1]]
    corners[:, :2] -= (margin * (corners[:, 0] == corners[:, 1]))[:, None]
    corners[:, 2:] += (margin * (corners[:, 2] == corners[:, 3]))[:, None]
    return replace(layer, op="trapmf", arrays={"parameters": corners})


def _add(graph: Graph, layer: Layer) -> Ints:
    x, p = layer.inputs, layer.arrays.get("parameters", np.empty(0)).T
    match layer.op:
        case "cos":
            return graph.function("sin", graph.scale(x, 1.0, np.pi / 2), layer.name)
        case "sqrt":
            return graph.function("exp", graph.scale(graph.function("log", x), 0.5), layer.name)
        case "power":
            base, exponent = np.split(x, 2)
            return graph.function("exp", graph.combine("multiply", graph.function("log", base), exponent), layer.name)
        case "gbellmf_distance":
            return _bell_distance(graph, x, *p)
        case "gbellmf":
            return graph.function("decay", _bell_distance(graph, x, *p), layer.name)
        case "sigmf":
            return _sigmoid(graph, x, *p)
        case "dsigmf":
            return graph.function(
                "abs", graph.combine("subtract", _sigmoid(graph, x, *p[:2]), _sigmoid(graph, x, *p[2:]))
            )
        case "psigmf":
            return graph.combine("multiply", _sigmoid(graph, x, *p[:2]), _sigmoid(graph, x, *p[2:]))
    return graph.append(layer)


def _sigmoid(graph: Graph, x: Ints, slope: Floats, centre: Floats) -> Ints:
    return graph.scale(graph.function("tanh", graph.scale(x, slope / 2, -slope * centre / 2), "sigmoid"), 0.5, 0.5)


def _bell_distance(graph: Graph, x: Ints, width: Floats, slope: Floats, centre: Floats) -> Ints:
    """log(1 + exp(t)) = max(t, 0) + log(1 + exp(-|t|)), where t = 2 slope log|(x - centre) / width|."""
    ratio = graph.function("abs", graph.scale(x, 1 / width, -centre / width), "bell")
    t = graph.scale(graph.function("log", ratio, "bell"), 2 * slope)
    small = graph.function("decay", graph.function("abs", t, "bell"), "bell")
    tail = graph.function("log", graph.scale(small, 1.0, 1.0), "bell")
    return graph.combine("add", graph.combine("maximum", t, graph.constant([0.0]), name="bell"), tail)
