"""Adaptive neuro-fuzzy inference: Sugeno rules fitted to data."""

from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils._param_validation import StrOptions

from cerebel.cluster import FuzzyCMeans, SubtractiveClustering
from cerebel.cluster.centres import sample_rows
from cerebel.models.estimator import Regressor
from cerebel.models.local_models import add_local_models
from cerebel.models.trained import (
    CENTRES,
    COUNT,
    FIRST_STAGE_ROWS,
    GAINS,
    LOCAL_MODELS,
    ORDER,
    POSITIVE,
    Prior,
    Trained,
    check_size,
)
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_MOST_DEFAULT_RULES = 16
_DEFAULT_PARAMETERS = 1000
# Mean squared errors on standardised outputs.
_EXACT_ENOUGH, _MOSTLY_EXPLAINED = 1e-6, 0.2
_WORTH_DOUBLING = 0.9
_TRIAL_SETTINGS = {
    "trainer": "lm",
    "trainer_options": None,
    "max_iter": 40,
    "tol": None,
    "ridge": None,
    "patience": None,
}
_OVERLAP = 1.3  # a starting sigma, as a multiple of an input's deviation shared among the rules
_HALF_HEIGHT = np.sqrt(2 * np.log(2))  # where a Gaussian falls to one half, in deviations


@dataclass(repr=False, eq=False)
class ANFIS(Regressor, Trained):
    """Sugeno rules: y = sum_j w_j (a_j . x + b_j) / sum_j w_j, where w_j is the product of rule j's memberships.

    The strengths are normalised in the log domain, so some rule fires however far an input lies. A ridge pulls every
    rule towards the best single plane.

    Parameters
    ----------
    n_rules
        The number of rules; fewer result only if distinct rows run out. By default it is 2, 4, 8 or 16,
        whichever promises the least error on new rows; the larger must be clearly better.
    partition : {"subtractive", "fcm", "grid"}
        Where the rules start: at the peaks of subtractive clustering, at the centres of fuzzy c-means, or on every
        combination of ``n_sets`` memberships for each input, which the rules then share.
    radius
        The reach of a subtractive cluster, as a share of each column's range. Given one, there is a rule for every
        peak, as in MATLAB. It also sets the starting widths, which otherwise shrink with the number of rules.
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
        "order": [ORDER],
    }

    def rules(self, digits: int = 6) -> str:
        """Write the memberships and the rules, in the columns' names and units."""
        return self.equations(digits)

    def plot_memberships(self) -> "Figure":
        """Draw each input's fuzzy sets over its training range."""
        from cerebel import plots  # Plotly is slow to import

        model = self.to_model()
        return plots.memberships(model.network, model.inputs, model.outputs)

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        count = self.n_rules
        if count is None and self.radius is None and self.partition != "grid":
            count = self._choose_count(inputs, targets)
        return self._fit_rules(count, inputs, targets)

    def _choose_count(self, inputs: Floats, targets: Floats) -> int:
        """Double the rules, in short fits to a sample, while that lowers the error to be expected on new rows."""
        rows = sample_rows(np.arange(len(inputs)), FIRST_STAGE_ROWS, self.random_state)
        most = min(_DEFAULT_PARAMETERS, targets.size) // self._rule_size(inputs, targets)
        trial = clone(self).set_params(**_TRIAL_SETTINGS)
        count, best, lowest = 2, 2, np.inf
        while count <= min(most, _MOST_DEFAULT_RULES) and lowest > _EXACT_ENOUGH:
            trial._fit_rules(count, inputs[rows], targets[rows])
            if trial._expected_error < _WORTH_DOUBLING * lowest:
                best, lowest = count, trial._expected_error
            elif lowest < _MOSTLY_EXPLAINED:
                break
            count *= 2
        return best

    def _fit_rules(self, count: int | None, inputs: Floats, targets: Floats) -> Network:
        graph = Graph(inputs.shape[1])
        grid = self.partition == "grid"
        costs = self._add_grid(graph, inputs, targets) if grid else self._add_clusters(graph, count, inputs, targets)
        self.n_rules_ = len(costs)
        anchor = add_local_models(graph, graph.add("softmin", costs, name="strengths"), self.order, inputs, targets)
        priors = {"premises.centres": CENTRES, "premises.gains": GAINS}
        if anchor.layers[0].kind == "membership":
            priors = {"premises": Prior(0.5)}
        priors["rules.coefficients"] = LOCAL_MODELS
        return self._train(self._solved(anchor, inputs, targets), anchor, priors, inputs, targets)

    def _rule_size(self, inputs: Floats, targets: Floats) -> int:
        n = inputs.shape[1]
        return n * (2 if self.membership == "gaussian" else 3) + targets.shape[1] * (self.order * n + 1)

    def _add_clusters(self, graph: Graph, count: int | None, inputs: Floats, targets: Floats) -> Ints:
        """Add -log(strength) for rules that each have memberships of their own."""
        each = self._rule_size(inputs, targets)
        check_size((count or 1) * each, f"{count or 1:,} rules", "Use fewer rules, or an MLP.")
        rows = sample_rows(np.arange(len(inputs)), max(FIRST_STAGE_ROWS, count or 0), self.random_state)
        centres, sigmas = self._cluster(count, inputs[rows], targets[rows])
        check_size(len(centres) * each, f"The {len(centres):,} rules found", "Use a larger radius, or set n_rules.")
        if self.membership == "gaussian":
            return graph.add("distance", graph.inputs, centres, np.sqrt(0.5) / sigmas, name="premises", learned=True)
        sets = self._add_sets(graph, np.tile(graph.inputs, len(centres)), centres.ravel(), sigmas.ravel())
        return graph.combine("add", *sets.reshape(centres.shape).T)

    def _cluster(self, count: int | None, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Give the rules' centres and sigmas, each (n_rules, n_inputs)."""
        rows, n = np.hstack([inputs, targets]), inputs.shape[1]
        peaks = SubtractiveClustering(self.radius or 0.5, n_clusters=count).fit(rows)
        centres = peaks.cluster_centers_
        if self.partition == "fcm":
            centres = FuzzyCMeans(len(centres), tol=1e-3, random_state=self.random_state).fit(rows).cluster_centers_
        deviations, overlap = inputs.std(axis=0), _OVERLAP * np.sqrt(max(n / 4, 1))  # distances grow with the inputs
        overlapping = overlap * np.where(deviations > 0, deviations, 1.0) / len(centres) ** (1 / n)
        return centres[:, :n], np.tile(peaks.sigmas_[:n] if self.radius else overlapping, (len(centres), 1))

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
