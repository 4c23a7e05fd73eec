"""Joining networks, initialisers included."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cerebel.network.graph import Graph
from cerebel.network.network import Network
from cerebel.network.scaling import Scaling
from cerebel.support.arrays import Ints


def history_graph(warmup: int, n_inputs: int, n_outputs: int) -> tuple[Graph, Ints, Ints]:
    """Start an initialiser, giving the slots of past inputs (warmup, n_inputs) and outputs, oldest first."""
    graph = Graph(warmup * (n_inputs + n_outputs))
    rows = graph.inputs.reshape(warmup, n_inputs + n_outputs)
    return graph, rows[:, :n_inputs], rows[:, n_inputs:]


def add_initial_state(graph: Graph, network: Network, inputs: Ints, outputs: Ints) -> Ints:
    """Add the layers that find ``network``'s state from the last rows of some history."""
    if network.initialiser is None:
        return graph.constant(np.zeros(network.n_states)) if network.n_states else np.arange(0)
    return graph.call(network.initialiser, np.hstack([inputs, outputs])[len(inputs) - network.warmup :])


def with_scaling(core: Network, inputs: Scaling, outputs: Scaling | None) -> Network:
    """Wrap a network that works in standard units so that it works in users' units."""
    initialiser = core.initialiser
    if core.warmup:
        start, past_inputs, past_outputs = history_graph(core.warmup, core.n_inputs, core.n_outputs)
        past_inputs = _standardise_rows(start, inputs, past_inputs)
        past_outputs = _standardise_rows(start, outputs, past_outputs) if outputs else past_outputs
        initialiser = start.build(add_initial_state(start, core, past_inputs, past_outputs))
    graph = Graph(core.n_inputs)
    result = graph.call(core, inputs.add_standardise(graph, graph.inputs))
    return graph.build(outputs.add_restore(graph, result) if outputs else result, initialiser)


def _standardise_rows(graph: Graph, scaling: Scaling, rows: Ints) -> Ints:
    repeated = Scaling(np.tile(scaling.centre, len(rows)), np.tile(scaling.spread, len(rows)))
    return repeated.add_standardise(graph, rows.ravel()).reshape(rows.shape)


def chain(front: Network, back: Network) -> Network:
    """Feed ``front``'s outputs to ``back``. Either may have state, but ``front`` must start from its inputs alone."""
    if front.reads_past_outputs:
        raise ValueError("The front of a chain cannot read past outputs: nothing measures them.")
    initialiser = None
    if front.n_states or back.n_states:
        start, inputs, outputs = history_graph(front.warmup + back.warmup, front.n_inputs, back.n_outputs)
        unread = np.resize(start.constant([0.0]), (front.warmup, front.n_outputs))
        state = add_initial_state(start, front, inputs[: front.warmup], unread)
        between = np.empty((back.warmup, front.n_outputs), dtype=np.int64)
        for k, row in enumerate(inputs[front.warmup :]):
            between[k], state = start.apply(front, row, state)
        initialiser = start.build([*state, *add_initial_state(start, back, between, outputs[front.warmup :])])
    graph = Graph(front.n_inputs)
    return graph.build(graph.call(back, graph.call(front, graph.inputs)), initialiser)


def ensemble(members: Sequence[Network]) -> Network:
    """Take the median of several networks' outputs. Each member keeps its own state."""
    first = members[0]
    initialiser = None
    if any(member.n_states for member in members):
        start, inputs, outputs = history_graph(max(m.warmup for m in members), first.n_inputs, first.n_outputs)
        initialiser = start.build(np.concatenate([add_initial_state(start, m, inputs, outputs) for m in members]))
    graph = Graph(first.n_inputs)
    return graph.build(graph.median([graph.call(member, graph.inputs) for member in members]), initialiser)


def members(network: Network) -> list[Network]:
    """The members of an ensemble, each with only its own state. Any other network is its own one member."""
    sorting = [(layer, first) for layer, first in zip(network.layers, network.first_slots) if layer.name == "median"]  # noqa: B905
    written = {first for _, first in sorting}
    terms = [term for layer, _ in sorting for term in layer.inputs.reshape(-1, network.n_outputs).tolist()]
    own = dict.fromkeys(tuple(term) for term in terms if term[0] not in written)
    return [_part_behind(network, np.array(outputs)) for outputs in own] or [network]


def _part_behind(network: Network, outputs: Ints) -> Network:
    needed, count = np.zeros(network.first_slots[-1], dtype=bool), 0
    needed[outputs] = True
    while needed.sum() > count:
        count = needed.sum()
        for layer, first in reversed(list(zip(network.layers, network.first_slots, strict=False))):
            needed[layer.inputs] |= needed[first : first + layer.width].any()
        needed[network.next_state[needed[network.state_slots]]] = True
    kept = needed[network.state_slots]
    graph, state = Graph(network.n_inputs), np.zeros(network.n_states, dtype=np.int64)
    state[kept] = graph.state(int(kept.sum()))
    results, following = graph.apply(replace(network, outputs=outputs), graph.inputs, state)
    graph.set_next(state[kept], following[kept])
    start = Graph(network.warmup * network.row_width)
    initialiser = network.initialiser and start.build(start.call(network.initialiser, start.inputs)[kept])
    return graph.build(results, initialiser)


def fold_affine(network: Network, name: str) -> Network:
    """Merge the affine layer called ``name`` into the affine layers that read exactly its results."""
    position = next(i for i, layer in enumerate(network.layers) if layer.name == name)
    inner, results = network.layers[position], np.arange(*network.first_slots[position : position + 2])
    layers = list(network.layers)
    for i, outer in enumerate(layers):
        if outer.kind == "affine" and np.array_equal(outer.inputs, results):
            weights, bias = outer["weights"] @ inner["weights"], outer["weights"] @ inner["bias"] + outer["bias"]
            layers[i] = replace(outer, inputs=inner.inputs, arrays={"weights": weights, "bias": bias})
    layers[position] = replace(inner, learned=True)  # if anything still reads it, it is part of the fit
    graph = Graph(network.n_inputs)
    return graph.build(graph.call(replace(network, layers=tuple(layers)), graph.inputs), network.initialiser)
