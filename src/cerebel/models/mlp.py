"""Multilayer perceptrons."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import StrOptions

from cerebel.models.estimator import Classifier, Regressor
from cerebel.models.trained import COUNT, Prior, Trained, check_size
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError


@dataclass(repr=False, eq=False)
class _Perceptron(Trained):
    hidden: int | Sequence[int] = (12,)
    activation: str = "tanh"

    _parameter_constraints: ClassVar[dict] = {
        **Trained._parameter_constraints,
        "hidden": [COUNT, "array-like"],
        "activation": [StrOptions({"tanh", "identity"})],
    }

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        sizes = [inputs.shape[1], *self._hidden_sizes(), targets.shape[1]]
        check_size(sum((n + 1) * m for n, m in pairwise(sizes)), "This perceptron", "Use fewer hidden units.")
        random = check_random_state(self.random_state)
        graph = Graph(sizes[0])
        slots, priors = graph.inputs, {}
        for depth, width in enumerate(sizes[1:-1], 1):
            name, spread = f"hidden{depth}", 1.0 / np.sqrt(len(slots))
            weights = spread * random.standard_normal((width, len(slots)))
            # Each unit turns at one of the rows, so none starts saturated or outside the data.
            turning = graph.build(slots).evaluate(inputs[random.randint(len(inputs), size=width)])
            slots = graph.affine(slots, weights, -(weights * turning).sum(axis=1), name=name, learned=True)
            if self.activation == "tanh":
                slots = graph.function("tanh", slots)
            priors[f"{name}.weights"] = Prior(2.0 * spread, per_input=depth == 1, about_zero=True)
            priors[f"{name}.bias"] = Prior(2.0, about_zero=True)
        weights = 0.1 * random.standard_normal((sizes[-1], len(slots))) / np.sqrt(len(slots))
        start = graph.build(graph.affine(slots, weights, name="output", learned=True))
        return self._train(start, start, priors | {"output": Prior(1.0, about_zero=True)}, inputs, targets)

    def _hidden_sizes(self) -> list[int]:
        sizes = np.ravel(self.hidden).tolist()
        if not all(isinstance(size, int) and size >= 1 for size in sizes):
            raise InputError(f"hidden must list each layer's number of units, such as (12,); got {self.hidden}.")
        return sizes

    def _describe(self) -> str:
        return f"MLP, {'+'.join(map(str, self._hidden_sizes())) or 'no'} {self.activation} units"


class MLP(Regressor, _Perceptron):
    """A perceptron: y = W2 tanh(W1 x + b1) + b2, with any number of hidden layers.

    Parameters
    ----------
    hidden
        The number of units in each hidden layer.
    activation : {"tanh", "identity"}
        With "identity" the whole network is an affine map.
    trainer, trainer_options, max_iter, tol, ridge, patience, scaling, random_state
        See ``cerebel.models.trained.Trained``.
    """


class MLPClassifier(Classifier, _Perceptron):
    """A perceptron with a score for each class, trained on cross-entropy. Its parameters are those of ``MLP``."""
