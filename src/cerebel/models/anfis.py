"""Adaptive neuro-fuzzy inference: Sugeno rules fitted to data."""

from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import Options, StrOptions

from cerebel.cluster import FuzzyCMeans, SubtractiveClustering
from cerebel.cluster.centres import sample_rows
from cerebel.models.estimator import Regressor
from cerebel.models.least_squares import solve_last_layer
from cerebel.models.local_models import add_local_models
from cerebel.models.trained import COUNT, POSITIVE, Trained, check_size
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError

_CLUSTERED_ROWS = 2000
_MOST_DEFAULT_RULES = 16
_DEFAULT_PARAMETERS = 600
_HALF_HEIGHT = np.sqrt(2 * np.log(2))  # where a Gaussian falls to one half, in deviations


@dataclass(repr=False, eq=False)
class ANFIS(Regressor, Trained):
    """Sugeno rules: y = sum_j w_j (a_j . x + b_j) / sum_j w_j, where w_j is the product of rule j's memberships.

    The strengths are normalised in the log domain, so some rule fires however far an input lies. A ridge pulls every
    rule towards the best single plane.

    Parameters
    ----------
    n_rules
        The number of rules; fewer result only if distinct rows run out. By default the partition decides.
    partition : {"subtractive", "fcm", "grid"}
        Where the rules start: at the peaks of subtractive clustering, at the centres of fuzzy c-means, or on every
        combination of ``n_sets`` memberships for each input, which the rules then share.
    radius
        The reach of a subtractive cluster, as a share of each column's range. Given one, there is a rule for every
        peak, as in MATLAB. By default it is 0.5, the number of rules is capped, and they start wider, which suits "lm".
    n_sets
        A grid's memberships for each input: one number, or one per input.
    membership : {"gaussian", "bell"}
        exp(-(x - c)^2 / (2 sigma^2)), or 1 / (1 + |(x - c) / a|^(2 b)).
    order : {1, 0}
        Whether a rule concludes with a plane or a constant.
    trainer, trainer_options, max_iter, tol, ridge, patience, scaling, random_state
        See ``cerebel.models.trained.Trained``.

    Attributes
    ----------
    n_rules_ : int
    """

    n_rules: int | None = None
    _: KW_ONLY
    partition: str = "subtractive"
    radius: float | None = None
    n_sets: ArrayLike = 2
    membership: str = "gaussian"
    order: int = 1

    _parameter_constraints: ClassVar[dict] = {
        **Trained._parameter_constraints,
        "n_rules": [COUNT, None],
        "partition": [StrOptions({"subtractive", "fcm", "grid"})],
        "radius": [POSITIVE, None],
        "n_sets": [COUNT, "array-like"],
        "membership": [StrOptions({"gaussian", "bell"})],
        "order": [Options(int, {0, 1})],
    }

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        graph = Graph(inputs.shape[1])
        add_premises = self._add_grid if self.partition == "grid" else self._add_clusters
        strengths = graph.add("softmin", add_premises(graph, inputs, targets), name="strengths")
        self.n_rules_ = len(strengths)
        anchor = add_local_models(graph, strengths, self.order, inputs, targets)
        start = solve_last_layer(anchor, inputs, targets, self.ridge)
        spreads = {"premises.centres": 0.5, "premises.gains": 0.2} if start.layers[0].kind == "distance" else {}
        return self._train(start, anchor, (spreads or {"premises": 0.5}) | {"rules": 1.0}, inputs, targets)

    def _add_clusters(self, graph: Graph, inputs: Floats, targets: Floats) -> Ints:
        """Add -log(strength) for rules that each have memberships of their own."""
        n = inputs.shape[1]
        each = n * (2 if self.membership == "gaussian" else 3) + targets.shape[1] * (self.order * n + 1)
        check_size((self.n_rules or 1) * each, f"{self.n_rules or 1:,} rules", "Use fewer rules, or an MLP.")
        most = int(np.clip(min(_DEFAULT_PARAMETERS, targets.size) // each, 2, _MOST_DEFAULT_RULES))
        rows = sample_rows(np.hstack([inputs, targets]), _CLUSTERED_ROWS, self.random_state)
        centres, sigmas = (self._fuzzy_centres if self.partition == "fcm" else self._peaks)(rows, n, most)
        check_size(len(centres) * each, f"The {len(centres):,} rules found", "Use a larger radius, or set n_rules.")
        if self.membership == "gaussian":
            return graph.add("distance", graph.inputs, centres, np.sqrt(0.5) / sigmas, name="premises", learned=True)
        sets = self._add_sets(graph, np.tile(graph.inputs, len(centres)), centres.ravel(), sigmas.ravel())
        return graph.combine("add", *sets.reshape(centres.shape).T)

    def _peaks(self, rows: Floats, n: int, most: int) -> tuple[Floats, Floats]:
        cap = None if self.radius or self.n_rules else most
        found = SubtractiveClustering(self.radius or 0.5, n_clusters=self.n_rules, max_clusters=cap).fit(rows)
        centres = found.cluster_centers_[:, :n]
        sigmas = found.sigmas_[:n] if self.radius else _overlapping_sigmas(rows[:, :n], len(centres))
        return centres, np.broadcast_to(sigmas, centres.shape)

    def _fuzzy_centres(self, rows: Floats, n: int, most: int) -> tuple[Floats, Floats]:
        count = min(self.n_rules or most, len(np.unique(rows, axis=0)))
        centres = FuzzyCMeans(count, tol=1e-3, random_state=self.random_state).fit(rows).cluster_centers_[:, :n]
        return centres, np.broadcast_to(_overlapping_sigmas(rows[:, :n], count), centres.shape)

    def _add_grid(self, graph: Graph, inputs: Floats, targets: Floats) -> Ints:
        """Add -log(strength) for every combination of evenly spaced sets, which cross at one half."""
        n, low, span = inputs.shape[1], inputs.min(axis=0), np.ptp(inputs, axis=0)
        counts = np.asarray(self.n_sets)
        if counts.shape not in {(), (n,)} or counts.dtype.kind not in "iu" or (counts < 1).any():
            raise InputError(f"n_sets must be one positive whole number, or {n} of them; got {self.n_sets}.")
        if self.n_rules is not None:
            raise InputError("A grid's size is set by n_sets, the memberships for each input, and not by n_rules.")
        counts = np.where(span > 0, counts, 1)
        rules = counts.astype(object).prod()
        size = rules * targets.shape[1] * (self.order * n + 1)
        check_size(size, f"A grid of {rules:,} rules", "Use partition='subtractive' with n_rules, or fewer sets.")
        gaps = np.where(span > 0, span, 1.0) / np.maximum(counts - 1, 1)
        centres = np.concatenate([np.linspace(a, a + s, k) for a, s, k in zip(low, span, counts, strict=True)])
        sets = self._add_sets(graph, graph.inputs.repeat(counts), centres, gaps.repeat(counts) / 2 / _HALF_HEIGHT)
        return graph.combine("add", *np.transpose(list(product(*np.split(sets, counts.cumsum()[:-1])))))

    def _add_sets(self, graph: Graph, x: Ints, centres: Floats, sigmas: Floats) -> Ints:
        if self.membership == "gaussian":
            shape, parameters = "gaussmf_distance", [sigmas, centres]
        else:
            shape, parameters = "gbellmf_distance", [_HALF_HEIGHT * sigmas, np.full(len(x), 2.0), centres]
        return graph.add("membership", x, np.transpose(parameters), op=shape, name="premises", learned=True)

    def _describe(self) -> str:
        return f"ANFIS, {self.n_rules_} rule{'s' * (self.n_rules_ > 1)}"


def _overlapping_sigmas(inputs: Floats, n_rules: int) -> Floats:
    deviations = inputs.std(axis=0)
    return np.where(deviations > 0, deviations, 1.0) * 2.0 / n_rules ** (1 / inputs.shape[1])
