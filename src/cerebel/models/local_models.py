"""The last layer of ANFIS and of SFCM networks."""

import numpy as np

from cerebel.models.least_squares import linear_fit
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats, Ints


def add_local_models(graph: Graph, shares: Ints, order: int, inputs: Floats, targets: Floats) -> Network:
    """Finish with a blend called "rules", in which each local model is the best single plane, or constant."""
    plane = linear_fit(inputs, targets) if order else targets.mean(axis=0)[:, None]
    reads = [*shares, *graph.inputs] if order else shares
    return graph.build(graph.add("blend", reads, np.tile(plane, (len(shares), 1, 1)), name="rules", learned=True))
