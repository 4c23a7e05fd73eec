"""Estimators that start from a rough network and improve it with a trainer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from cerebel.cluster.centres import Seed
from cerebel.models.cross_entropy import CrossEntropy
from cerebel.models.estimator import Learner
from cerebel.models.evidence import Group, estimate_ridges, regularised_training, set_ridges
from cerebel.models.trainers import TRAINERS
from cerebel.network import Network, Scaling
from cerebel.network.objective import Free, StaticError
from cerebel.network.training import Training
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, choose

COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")

MOST_PARAMETERS = 5000
_LM_ITERATIONS = 200
_VALIDATION_SHARE = 0.15


def check_size(n_parameters: int, what: str, instead: str) -> None:
    """Refuse a network whose normal equations would not fit in memory, before anything is built."""
    if n_parameters > MOST_PARAMETERS:
        raise InputError(
            f"{what} would have {n_parameters:,} parameters, and training them needs a matrix of "
            f"{8 * n_parameters**2 // 10**6:,} MB; the limit is {MOST_PARAMETERS:,} parameters. {instead}"
        )


@dataclass(repr=False, eq=False, kw_only=True)
class Trained(Learner):
    """The settings that ``MLP``, ``ANFIS``, ``RBFNetwork`` and ``SFCMNetwork`` share.

    Parameters
    ----------
    trainer : {"lm", "hybrid", "momentum", "adaptive", "sfla", "gro"}
        Levenberg-Marquardt, Jang's hybrid rule, gradient descent with momentum or with an adaptive rate, shuffled
        frog leaping, or grass root optimisation.
    trainer_options
        Keywords for that trainer, such as ``{"rate": 0.09}``; see ``cerebel.models.trainers``.
    max_iter, tol
        The most iterations, and the least relative gain for each. The defaults are the trainer's own.
    ridge
        The penalty on squared weights, beside the summed squared error on scaled outputs. By default "lm" and
        "hybrid" estimate it from the data, and the others use none.
    patience
        Hold out a random 15% of the rows, stop when their error has not improved for this many iterations, and keep
        the parameters that were best on them.
    scaling : {"standard", "range", "none"}
        Inside the model, each column has mean 0 and deviation 1, or spans [-1, 1], or keeps its own units.
    random_state
        Seed for everything drawn at random.
    """

    trainer: str = "lm"
    trainer_options: Mapping[str, Any] | None = None
    max_iter: int | None = None
    tol: float | None = None
    ridge: float | None = None
    patience: int | None = None
    scaling: str = "standard"
    random_state: Seed = 0

    _parameter_constraints: ClassVar[dict] = {
        "trainer": [StrOptions(set(TRAINERS))],
        "trainer_options": [Mapping, None],
        "max_iter": [Interval(Integral, 0, None, closed="left"), None],
        "tol": [NOT_NEGATIVE, None],
        "ridge": [NOT_NEGATIVE, None],
        "patience": [COUNT, None],
        "scaling": [StrOptions({"standard", "range", "none"})],
        "random_state": ["random_state"],
    }

    def _scaling_of(self, values: Floats) -> Scaling:
        if self.scaling == "range":
            half = np.ptp(values, axis=0) / 2
            return Scaling(values.min(axis=0) + half, half)
        if self.scaling == "none":
            return Scaling(np.zeros(values.shape[1]), np.ones(values.shape[1]))
        return Scaling.of(values)

    def _train(
        self, start: Network, anchor: Network, spreads: Mapping[str, float], inputs: Floats, targets: Floats
    ) -> Network:
        """Move the parameters named in ``spreads`` ("layer" or "layer.array") from their values in ``start``.

        Ridges pull them towards their values in ``anchor``, from which they are expected to differ by the spread.
        """
        free = Free.of(anchor, dict.fromkeys(spreads, 0.0))
        groups = [
            Group(np.searchsorted(free.index, anchor.parameter_index(*key.split("."))), spread)
            for key, spread in spreads.items()
        ]
        loss = CrossEntropy if self._classifies else StaticError
        random, validation = check_random_state(self.random_state), None
        if self.patience:
            held, kept = np.split(random.permutation(len(inputs)), [int(np.ceil(_VALIDATION_SHARE * len(inputs)))])
            validation = loss(start, inputs[held], targets[held], free)
            inputs, targets = inputs[kept], targets[kept]
        objective = loss(start, inputs, targets, free)
        watch = _Watch(objective, validation, self.patience)
        result = Training(objective.start, [], "max_iter is 0")
        if self.max_iter != 0:
            result = self._choose_trainer(objective, groups, random)(objective, monitor=watch)
        self._record(watch.history, result.reason)
        return objective.network_at(watch.best if validation else result.theta)

    def _choose_trainer(
        self, objective: StaticError, groups: list[Group], random: np.random.RandomState
    ) -> Callable[..., Training]:
        """Bind the trainer to its options, and set the objective's ridges."""
        trainer, network, index = choose("trainer", self.trainer, TRAINERS), objective.network, objective.free.index
        options: dict[str, Any] = {}
        if self.ridge is not None:
            weights = [network.parameter_index(x.name) for x in network.layers if x.kind in ("affine", "blend")]
            objective.ridge = self.ridge * np.isin(index, np.concatenate(weights))
        if self.trainer == "lm":
            options = {"max_iter": _LM_ITERATIONS}
            if self.ridge is None:
                trainer = partial(regularised_training, groups=groups, noise=1.0 if self._classifies else None)
        elif self.trainer == "hybrid" and not self._classifies:
            options = {"linear": np.isin(index, network.parameter_index(network.layers[-1].name))}
            if self.ridge is None:
                set_ridges(objective, groups, objective.error(objective.start))
                estimate_ridges(objective, groups, None)
        elif self.trainer in ("sfla", "gro"):
            options = {"seed": random.randint(2**31 - 1)}
        limits = {name: value for name in ("max_iter", "tol") if (value := getattr(self, name)) is not None}
        return partial(trainer, **{**options, **limits, **(self.trainer_options or {})})


class _Watch:
    """Keeps the error without its ridge, which may change as training goes, and stops when held-out rows say so."""

    def __init__(self, objective: StaticError, validation: StaticError | None, patience: int | None) -> None:
        self.objective, self.validation, self.patience = objective, validation, patience
        self.history: list[float] = []
        self.best, self.lowest, self.failures = objective.start, np.inf, 0
        self(objective.start, 0.0)

    def __call__(self, theta: Floats, cost: float) -> str | None:
        self.history.append(self.objective.error(theta))
        if self.validation is None:
            return None
        self.failures += 1
        if (error := self.validation.error(theta)) < self.lowest:
            self.best, self.lowest, self.failures = theta.copy(), error, 0
        return "the error on held-out rows stopped falling" if self.failures == self.patience else None
