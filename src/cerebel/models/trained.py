"""Estimators that start from a rough network and improve it with a trainer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, Options, StrOptions

from cerebel.cluster.centres import Seed
from cerebel.models.cross_entropy import CrossEntropy
from cerebel.models.estimator import Learner
from cerebel.models.evidence import Evidence
from cerebel.models.least_squares import solve_last_layer
from cerebel.models.trainers import TRAINERS, option_names
from cerebel.network import Network, Scaling
from cerebel.network.objective import Free, StaticError
from cerebel.network.training import Training
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError, unknown_name

COUNT = Interval(Integral, 1, None, closed="left")
POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
ORDER = Options(Integral, {0, 1})

MOST_PARAMETERS = 5000
_LM_LIMITS = {"max_iter": 200, "tol": 3e-4}
_LM_CLASSIFIER_LIMITS = {"max_iter": 60, "tol": 2e-3}  # labels stop changing long before probabilities do
FIRST_STAGE_ROWS = 2000
_STARTING_RIDGE = 0.01
_LARGEST_UNSCALED = 1e6  # where the network's guard would clip them
_VALIDATION_SHARE = 0.15


class Prior(NamedTuple):
    """How far some parameters are expected to lie from their anchor, or from zero.

    With ``per_input``, each place along the array's last axis has its own ridge, so an idle input fades out.
    """

    spread: float
    per_input: bool = False
    about_zero: bool = False


CENTRES, GAINS, LOCAL_MODELS = Prior(0.5), Prior(0.5, per_input=True, about_zero=True), Prior(1.0, per_input=True)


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
        The most iterations, and the least relative gain for each. The defaults are the trainer's own: for "lm",
        200 and 3e-4, or 60 and 2e-3 in a classifier. With many rows, "lm" makes its first iterations on samples.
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
            if np.abs(values).max() > _LARGEST_UNSCALED:
                raise InputError(f"scaling='none' takes values up to {_LARGEST_UNSCALED:g}; use scaling='standard'.")
            return Scaling(np.zeros(values.shape[1]), np.ones(values.shape[1]))
        return Scaling.of(values)

    def _solved(self, network: Network, inputs: Floats, targets: Floats) -> Network:
        """Solve for the last layer, as a start for ``_train``. A trainer escapes large weights only slowly."""
        return solve_last_layer(network, inputs, targets, _STARTING_RIDGE if self.ridge is None else self.ridge)

    def _train(
        self, start: Network, anchor: Network, priors: Mapping[str, Prior], inputs: Floats, targets: Floats
    ) -> Network:
        """Move the parameters named in ``priors`` ("layer" or "layer.array"), which ridges pull towards ``anchor``."""
        free, groups, guesses = _free_parameters(anchor, priors)
        evidence = Evidence(groups, guesses, 1.0 if self._classifies else None)
        loss, random = CrossEntropy if self._classifies else StaticError, check_random_state(self.random_state)
        watch = _Watch(self.patience)
        if self.patience:
            held, kept = np.split(random.permutation(len(inputs)), [int(np.ceil(_VALIDATION_SHARE * len(inputs)))])
            watch.validation = loss(start, inputs[held], targets[held], free)
            inputs, targets = inputs[kept], targets[kept]
        network, reason = start, "max_iter is 0"
        for count, limits in self._stages(len(inputs), len(free.index) // targets.shape[1]):
            rows = slice(None) if count == len(inputs) else random.choice(len(inputs), count, replace=False)
            objective = loss(network, inputs[rows], targets[rows], free)
            watch.follow(objective)
            if self.max_iter != 0:
                result = self._trainer(objective, evidence, random)(objective, monitor=watch, **limits)
                network, reason = objective.network_at(watch.best if self.patience else result.theta), result.reason
        if self.trainer == "lm" and reason.startswith("reached the limit"):
            reason = f"reached the limit of {len(watch.history) - 1} iterations"
        self._record(watch.history, reason)
        self._expected_error = evidence.noise  # on new rows; only "lm" without a fixed ridge estimates it
        return network

    def _stages(self, n_rows: int, per_output: int) -> list[tuple[int, dict[str, Any]]]:
        """The rows and limits of each stage. "lm" makes most of its steps on samples, each a quarter of the next."""
        limits = {name: value for name in ("max_iter", "tol") if (value := getattr(self, name)) is not None}
        if self.trainer != "lm":
            return [(n_rows, limits)]
        limits, stages = (_LM_CLASSIFIER_LIMITS if self._classifies else _LM_LIMITS) | limits, []
        left, enough = limits["max_iter"], max(FIRST_STAGE_ROWS, 8 * per_output)
        while n_rows >= 4 * enough and left >= 10 and not self.patience:
            # A stage's cost is its rows times its iterations, so the larger the stage, the fewer it gets.
            share = max(2, int(left * min(0.25, np.sqrt(enough / n_rows))))
            stages.append((n_rows, limits | {"max_iter": share}))
            n_rows, left = n_rows // 4, left - share
        return [(n_rows, limits | {"max_iter": left}), *reversed(stages)]

    def _trainer(
        self, objective: StaticError, evidence: Evidence, random: np.random.RandomState
    ) -> Callable[..., Training]:
        """Set the objective's ridges, and bind the trainer to its options."""
        trainer, network, index = TRAINERS[self.trainer], objective.network, objective.free.index
        options: dict[str, Any] = {}
        if self.ridge is not None:
            weights = [network.parameter_index(x.name) for x in network.layers if x.kind in ("affine", "blend")]
            objective.ridge = np.where(np.isin(index, np.concatenate(weights)), float(self.ridge), 0.0)
        elif self.trainer == "lm":
            trainer = evidence.train
        elif self.trainer == "hybrid":
            evidence.apply(objective)
            evidence.update(objective)
        if self.trainer == "hybrid" and not self._classifies:
            options = {"linear": np.isin(index, network.parameter_index(network.layers[-1].name))}
        elif self.trainer in ("sfla", "gro"):
            options = {"seed": random.randint(2**31 - 1)}
        known = option_names(self.trainer)
        for name in set(self.trainer_options or {}) - set(known):
            raise unknown_name(f"option of trainer {self.trainer!r}:", name, known)
        return partial(trainer, **{**options, **(self.trainer_options or {})})


def _free_parameters(anchor: Network, priors: Mapping[str, Prior]) -> tuple[Free, list[Ints], list[float]]:
    """Give the free parameters, the groups of them that share a ridge, and each group's spread."""
    free, groups, guesses = Free.of(anchor, dict.fromkeys(priors, 0.0)), [], []
    for key, prior in priors.items():
        layer, _, array = key.partition(".")
        members = np.searchsorted(free.index, anchor.parameter_index(layer, array or None))
        width = anchor.layer(layer)[array].shape[-1] if prior.per_input else 1
        groups += list(members.reshape(-1, width).T)
        guesses += [prior.spread] * width
        if prior.about_zero:
            free.centre[members] = 0.0
    return free, groups, guesses


class _Watch:
    """Keeps the error without its ridge, which may change as training goes, and stops when held-out rows say so."""

    def __init__(self, patience: int | None) -> None:
        self.patience, self.lowest, self.failures = patience, np.inf, 0
        self.validation: StaticError | None = None
        self.history: list[float] = []

    def follow(self, objective: StaticError) -> None:
        self.objective, self.best = objective, objective.start
        if not self.history:
            self(objective.start, 0.0)

    def __call__(self, theta: Floats, cost: float) -> str | None:
        self.history.append(self.objective.error(theta))
        if self.validation is None:
            return None
        self.failures += 1
        if (error := self.validation.error(theta)) < self.lowest:
            self.best, self.lowest, self.failures = theta.copy(), error, 0
        return "the error on held-out rows stopped falling" if self.failures == self.patience else None
