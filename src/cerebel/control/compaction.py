"""Shrinking traced arithmetic, which arrives as one layer for every operation on every number."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cerebel.network import Graph, Layer, Network

_COMMUTATIVE = ("multiply", "minimum", "maximum")


class _Node(NamedTuple):
    """A number computed from earlier nodes.

    A "sum" is ``weights . reads + bias``, and so a constant if it reads nothing. A "layer" is kept whole in ``op``, and
    a "result" is its output number ``op``.
    """

    kind: str
    reads: tuple[int, ...] = ()
    op: Any = ""
    weights: tuple[float, ...] = ()
    bias: float = 0.0


def compact(network: Network) -> Network:
    """Fold constants, share repeated terms, merge sums and do like operations in one layer.

    Layers that are named or learned stay as they are. A sum is merged into another only where nothing else reads it,
    so a value that is compared with itself is still rounded just once.
    """
    nodes = _Nodes()
    at = [nodes.add(_Node("given", op=slot)) for slot in range(network.first_slots[0])]
    for layer in network.layers:
        at += nodes.split(layer, [at[slot] for slot in layer.inputs])
    outputs, following = ([at[slot] for slot in slots] for slots in (network.outputs, network.next_state))
    graph = Graph(network.n_inputs)
    state = graph.state(network.n_states)
    slots = _emit(graph, _merge_sums(nodes.all, outputs + following), [*graph.inputs, *state])
    graph.set_next(state, [slots[node] for node in following])
    return graph.build([slots[node] for node in outputs], network.initialiser)


class _Nodes:
    """Numbers the nodes, so that equal ones are one."""

    def __init__(self) -> None:
        self.all: list[_Node] = []
        self._numbers: dict[_Node, int] = {}

    def add(self, node: _Node) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self.all)
            self.all.append(node)
        return self._numbers[node]

    def constant(self, number: int) -> float | None:
        node = self.all[number]
        return node.bias if node.kind == "sum" and not node.reads else None

    def sum(self, reads: Any, weights: Any, bias: float = 0.0) -> int:
        terms: dict[int, float] = defaultdict(float)
        for read, weight in zip(reads, weights, strict=True):
            if (value := self.constant(read)) is None:
                terms[read] += weight
            else:
                bias += weight * value
        node = _sum(terms, bias)
        return node.reads[0] if node.weights == (1.0,) and not bias else self.add(node)

    def combine(self, op: str, a: int, b: int) -> int:
        if op in ("add", "subtract"):
            return self.sum((a, b), (1.0, 1.0 if op == "add" else -1.0))
        for variable, other in ((a, b), (b, a)):
            if op == "multiply" and (factor := self.constant(other)) is not None:
                return self.sum([variable], [factor])
        return self.add(_Node("combine", (min(a, b), max(a, b)) if op in _COMMUTATIVE else (a, b), op))

    def split(self, layer: Layer, reads: list[int]) -> list[int]:
        """Give a node for each of a layer's results."""
        match "" if layer.name or layer.learned else layer.kind:
            case "constant":
                return [self.sum((), (), value) for value in layer["values"]]
            case "scale":
                return [self.sum([x], [g], o) for x, g, o in zip(reads, layer["gain"], layer["offset"], strict=True)]
            case "affine":
                return [self.sum(reads, row, bias) for row, bias in zip(layer["weights"], layer["bias"], strict=True)]
            case "function":
                return [self.add(_Node("function", (x,), layer.op)) for x in reads]
            case "combine":
                return [self.combine(layer.op, a, b) for a, b in zip(reads, reads[layer.width :], strict=False)]
        whole = self.add(_Node("layer", tuple(reads), layer))
        return [self.add(_Node("result", (whole,), i)) for i in range(layer.width)]


def _sum(terms: dict[int, float], bias: float) -> _Node:
    reads = tuple(sorted(read for read in terms if terms[read]))
    return _Node("sum", reads, weights=tuple(terms[read] for read in reads), bias=bias)


def _needed(nodes: list[_Node], results: list[int]) -> Counter[int]:
    """Count how often each node is read on the way to the results."""
    uses = Counter(results)
    for number in reversed(range(len(nodes))):
        if uses[number]:
            uses.update(nodes[number].reads)
    return uses


def _merge_sums(nodes: list[_Node], results: list[int]) -> dict[int, _Node]:
    """Give the nodes that remain, by number."""
    uses, merged = _needed(nodes, results), list(nodes)
    for number, node in enumerate(nodes):
        if node.kind == "sum":
            terms: dict[int, float] = defaultdict(float)
            bias = node.bias
            for read, weight in zip(node.reads, node.weights, strict=True):
                part = merged[read] if uses[read] == 1 and merged[read].kind == "sum" else _sum({read: 1.0}, 0.0)
                bias += weight * part.bias
                for term, factor in zip(part.reads, part.weights, strict=True):
                    terms[term] += weight * factor
            merged[number] = _sum(terms, bias)
    return {number: merged[number] for number in sorted(_needed(merged, results))}


def _emit(graph: Graph, nodes: dict[int, _Node], given: list[int]) -> dict[int, Any]:
    """Add a layer for each group of like nodes at one depth, and give each node's slot."""
    depth: dict[int, int] = {}
    groups = defaultdict(list)
    for number, node in nodes.items():
        depth[number] = max((depth[read] + 1 for read in node.reads), default=0)
        groups[depth[number], *_likeness(node)].append(number)
    slots: dict[int, Any] = {}
    for key in sorted(groups, key=lambda key: key[0]):
        members = [nodes[number] for number in groups[key]]
        reads = [[slots[read] for read in node.reads] for node in members]
        slots.update(zip(groups[key], _add(graph, key[1], key[2], members, reads, given), strict=True))
    return slots


def _likeness(node: _Node) -> tuple[str, Any]:
    """The kind of layer that computes a node, and what its companions in that layer must share."""
    if node.kind != "sum":
        return node.kind, "" if node.kind in ("given", "result") else node.op
    if len(node.reads) < 2:
        return "scale" if node.reads else "constant", ""
    if not node.bias and node.weights in ((1.0, 1.0), (1.0, -1.0), (-1.0, 1.0)):
        return "combine", "add" if sum(node.weights) else "subtract"
    return "affine", node.reads


def _add(graph: Graph, kind: str, op: Any, nodes: list[_Node], reads: list[list[Any]], given: list[int]) -> Any:
    weights, biases = [node.weights for node in nodes], [node.bias for node in nodes]
    match kind:
        case "given":
            return [given[node.op] for node in nodes]
        case "layer":
            return [graph.append(replace(op, inputs=np.array(slots, dtype=np.int64))) for slots in reads]
        case "result":
            return [slots[0][node.op] for slots, node in zip(reads, nodes, strict=True)]
        case "constant":
            return graph.constant(biases)
        case "scale":
            return graph.scale(reads, np.ravel(weights), biases)
        case "affine":
            return graph.affine(reads[0], weights, biases)
        case "function":
            return graph.function(op, reads)
    pairs = [pair[::-1] if signs == (-1.0, 1.0) else pair for pair, signs in zip(reads, weights, strict=True)]
    return graph.combine(op, *np.transpose(pairs))
