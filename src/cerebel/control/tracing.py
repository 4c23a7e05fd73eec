"""Running scalar arithmetic on symbols, to record it as a network."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from cerebel.control.compaction import compact
from cerebel.network import Graph, Network
from cerebel.network.trace import Symbol, slots_of
from cerebel.support.arrays import Ints


def trace(function: Callable[..., Iterable[Any]], *sizes: int, networks: Sequence[Network] = ()) -> Network:
    """Record ``function`` as a static network.

    It takes one array for each of ``sizes``, then ``networks`` for ``call`` if there are any, and returns its outputs.
    The network's inputs are those arrays, joined.
    """
    graph = Graph(sum(sizes))
    arguments: list[Any] = np.split(symbols(graph, graph.inputs), np.cumsum(sizes)[:-1])
    if networks:
        arguments.append([functools.partial(inline, graph, network) for network in networks])
    return compact(graph.build(slots(graph, function(*arguments))))


def symbols(graph: Graph, numbers: Ints) -> np.ndarray:
    """An array with one symbol for each slot."""
    return np.fromiter((Symbol(graph, slot) for slot in numbers), dtype=object, count=len(numbers))


def slots(graph: Graph, values: Iterable[Any]) -> Ints:
    """The slots of some symbols, among which may be plain numbers."""
    return np.concatenate([np.arange(0), *(slots_of(graph, value) for value in values)])


def inline(graph: Graph, network: Network, inputs: Iterable[Any]) -> np.ndarray:
    """Copy a static network into the graph, giving its outputs as symbols."""
    return symbols(graph, graph.apply(network, slots(graph, inputs))[0])
