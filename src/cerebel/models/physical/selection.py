"""Choosing a few products of features for each output, one at a time."""

from collections.abc import Sequence

import numpy as np

from cerebel.models.dynamics.priors import correlation_time
from cerebel.models.physical.features import Feature, Signal, add_features
from cerebel.network import Graph, Network, Scaling
from cerebel.support.arrays import Floats

Product = tuple[int, ...]
"""Positions in a list of features, to be multiplied together."""

_PER_FACTOR = 0.5  # a product must explain twice what a simpler term would
_NEAR_COPY = 3e-3  # a term gets little credit for a part of it this small that others do not already hold
_PATIENCE = 4


def select(features: Floats, target: Floats, degree: int, caution: float, most: int) -> list[Product]:
    """Add the product of up to ``degree`` columns of (n, m) that most lowers the error, while the evidence lasts.

    A term must lower n_eff log(error) by ``caution`` log(m), where n_eff counts independent residuals.
    """
    n, m = features.shape
    columns = np.column_stack([np.ones(n), features])
    squares = columns**2
    parents = columns if degree > 1 else columns[:, :1]
    names: list[Product] = [(), *((i,) for i in range(parents.shape[1] - 1))]
    basis, residual = np.full((n, 1), n**-0.5), target - target.mean()
    # Each candidate is parent times column. Its size, and the part of that outside the basis, need no copy of it.
    whole = (parents**2).T @ squares
    outside = whole - ((parents * basis).T @ columns) ** 2
    chosen: list[Product] = []
    merits, exact = [0.0], 1e-22 * (target @ target)
    while (
        len(chosen) < min(most, n // 4) and len(merits) - np.argmax(merits) <= _PATIENCE and residual @ residual > exact
    ):
        gain = ((parents * residual[:, None]).T @ columns) ** 2 / (outside.clip(0.0) + _NEAR_COPY * whole + 1e-300)
        gain *= _PER_FACTOR ** np.add.outer([len(name) for name in names], np.arange(m + 1) > 0)
        gain[outside <= 1e-10 * whole] = 0.0
        parent, column = np.unravel_index(gain.argmax(), gain.shape)
        if gain[parent, column] == 0.0:
            break
        product, values = (
            tuple(sorted(names[parent] + (column - 1,) * bool(column))),
            parents[:, parent] * columns[:, column],
        )
        direction = values - basis @ (basis.T @ values)
        direction /= np.linalg.norm(direction)
        before, residual = residual @ residual, residual - direction * (direction @ residual)
        basis = np.column_stack([basis, direction])
        outside -= ((parents * direction[:, None]).T @ columns) ** 2
        chosen.append(product)
        evidence = n / correlation_time(residual[:, None]) * np.log(before / max(residual @ residual, exact))
        merits.append(merits[-1] + evidence - caution * np.log(m + 1))
        if 1 < len(product) < degree:
            parents, size = np.column_stack([parents, values]), values**2 @ squares
            names.append(product)
            whole = np.vstack([whole, size])
            outside = np.vstack([outside, size - (((basis * values[:, None]).T @ columns) ** 2).sum(axis=0)])
    return chosen[: np.argmax(merits)]


def feature_values(features: Sequence[Feature], signals: Sequence[Signal], values: Floats) -> Floats:
    """Evaluate features, (n, len(features)), from the signals' values."""
    graph = Graph(len(signals))
    return graph.build(add_features(graph, features, dict(zip(signals, graph.inputs, strict=True)))).evaluate(values)


def sum_of_products(
    chosen: Sequence[list[Product]],
    features: Sequence[Feature],
    signals: Sequence[Signal],
    values: Floats,
    targets: Floats,
) -> Network:
    """Fit each output to its chosen products by least squares, giving a network from the signals."""
    graph = Graph(len(signals))
    guarded = Scaling.of(values).add_guard(graph, graph.inputs)
    used = sorted({i for products in chosen for product in products for i in product})
    slots = add_features(graph, [features[i] for i in used], dict(zip(signals, guarded, strict=True)))
    slot_of: dict[Product, int] = {(i,): slot for i, slot in zip(used, slots, strict=True)}
    distinct = sorted({product for products in chosen for product in products})
    for degree in sorted({len(product) for product in distinct} - {1}):
        products = [product for product in distinct if len(product) == degree]
        factors = np.transpose([[slot_of[i,] for i in product] for product in products])
        slot_of.update(zip(products, graph.combine("multiply", *factors, name="product"), strict=True))
    outputs = []
    for products, target in zip(chosen, targets.T, strict=True):
        if not products:
            outputs.append(graph.constant([target.mean()], name="output", learned=True))
            continue
        terms = [slot_of[product] for product in products]
        matrix = np.column_stack([graph.build(terms).evaluate(values), np.ones(len(values))])
        solution = np.linalg.lstsq(matrix, target, rcond=1e-8)[0]
        outputs.append(graph.affine(terms, solution[None, :-1], solution[-1], name="output", learned=True))
    return graph.build(np.concatenate(outputs))
