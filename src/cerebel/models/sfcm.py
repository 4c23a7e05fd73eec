"""Supervised fuzzy c-means networks (doi:10.1109/DCABES.2015.50)."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.metrics import accuracy_score
from sklearn.utils._param_validation import Interval, StrOptions

from cerebel.cluster import memberships
from cerebel.cluster.centres import sample_rows
from cerebel.models.estimator import Classifier, Regressor, holds_text
from cerebel.models.gaussians import kmeans_centres
from cerebel.models.least_squares import solve_last_layer
from cerebel.models.local_models import add_local_models
from cerebel.models.trained import CENTRES, COUNT, LOCAL_MODELS, ORDER, Prior, Trained, check_size
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats

_DEFAULT_CLUSTERS, _DEFAULT_PARAMETERS = 12, 1000
_CLUSTERED_ROWS = 5000
_ALTERNATIONS = 30
_SCALES = Prior(0.5, per_input=True)
_BLENDING_M = 1.5
_AT_CENTRE = 1e-6  # added to squared distances, so that a row on a centre has a logarithm


def supervised_clusters(
    inputs: Floats, targets: Floats, centres: Floats, m: float, order: int
) -> tuple[Floats, Floats, list[float]]:
    """Alternate memberships u, centres v and local models W to lower sum(u^m (|x - v|^2 + |y - W [x, 1]|^2)).

    Gives the centres (c, n_inputs), the models (c, n_outputs, order * n_inputs + 1) and that sum after each round.
    """
    terms = np.column_stack([inputs[:, : order * inputs.shape[1]], np.ones(len(inputs))])
    weights, history = memberships(cdist(inputs, centres, "sqeuclidean"), m).T ** m, [np.inf]
    for _ in range(_ALTERNATIONS):
        weights = np.maximum(weights, 1e-100)
        centres = weights @ inputs / weights.sum(axis=1, keepdims=True)
        weighted = terms.T * weights[:, None]
        models = np.linalg.pinv(weighted @ terms, rtol=1e-10, hermitian=True) @ (weighted @ targets)
        misses = models.mT @ terms.T - targets.T
        costs = cdist(centres, inputs, "sqeuclidean") + np.einsum("cor,cor->cr", misses, misses)
        weights = memberships(costs.T, m).T ** m
        history.append(float(np.vdot(weights, costs)))
        if history[-2] - history[-1] <= 1e-4 * history[-1]:
            break
    return centres, models.mT, history[1:]


@dataclass(repr=False, eq=False)
class _SupervisedFuzzy(Trained):
    n_clusters: int | None = None
    _: KW_ONLY
    m: float | None = None
    order: int = 1
    fit_by: str = "trainer"

    _parameter_constraints: ClassVar[dict] = {
        **Trained._parameter_constraints,
        "n_clusters": [COUNT, None],
        "m": [Interval(Real, 1, None, closed="neither"), None],
        "order": [ORDER],
        "fit_by": [StrOptions({"local", "joint", "trainer"})],
    }

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        n, trained = inputs.shape[1], self.fit_by == "trainer"
        each = 2 * n * trained + targets.shape[1] * (self.order * n + 1)
        count = self.n_clusters or int(np.clip(min(_DEFAULT_PARAMETERS, targets.size) // each, 2, _DEFAULT_CLUSTERS))
        check_size(count * each, f"{count:,} clusters", "Use fewer clusters, or order=0.")
        # The data's mean attracts the centres only if m > n / (n - 2).
        clustering_m = self.m or min(1.0 + 2.0 / n, _BLENDING_M)
        self.m_ = self.m or (_BLENDING_M if trained else clustering_m)
        rows = sample_rows(np.arange(len(inputs)), _CLUSTERED_ROWS, self.random_state)
        seeds = kmeans_centres(inputs[rows], count, self.random_state)
        centres, models, history = supervised_clusters(inputs[rows], targets[rows], seeds, clustering_m, self.order)
        self.objective_history_ = np.array(history)

        graph = Graph(n)
        gains = np.ones(centres.shape if trained else (1, 1))
        squares = graph.add("distance", graph.inputs, centres, gains, name="clusters", learned=True)
        costs = graph.scale(graph.function("log", graph.scale(squares, 1.0, _AT_CENTRE)), 1.0 / (self.m_ - 1.0))
        anchor = add_local_models(graph, graph.add("softmin", costs, name="memberships"), self.order, inputs, targets)
        if self.fit_by == "local":
            local = replace(anchor.layers[-1], arrays={"coefficients": np.ascontiguousarray(models)})
            network = replace(anchor, layers=(*anchor.layers[:-1], local))
        elif self.fit_by == "joint":
            network = solve_last_layer(anchor, inputs, targets, self.ridge)
        else:
            priors = {"clusters.centres": CENTRES, "clusters.gains": _SCALES, "rules.coefficients": LOCAL_MODELS}
            network = self._train(self._solved(anchor, inputs, targets), anchor, priors, inputs, targets)
        self.centres_ = self._input_scaling.centre + self._input_scaling.spread * network.layer("clusters")["centres"]
        return network

    def _describe(self) -> str:
        return f"SFCM network, {len(self.centres_)} cluster{'s' * (len(self.centres_) > 1)}"


class SFCMNetwork(Regressor, _SupervisedFuzzy):
    """Local linear models blended by fuzzy c-means memberships: y = sum_i u_i W_i [x, 1].

    u_i is |x - v_i|^(-2 / (m - 1)), normalised over the clusters. The clusters are placed with the targets' help, but
    prediction takes memberships from the inputs alone. Given text labels, it classifies as ``SFCMClassifier`` does.

    Parameters
    ----------
    n_clusters
        The number of clusters; fewer result only if distinct rows run out. By default 12, or fewer where that would
        make over 1,000 parameters, or more parameters than target values.
    m
        The fuzzifier, above 1. The default, 1 + 2 / n_inputs and at most 1.5, keeps the centres from collapsing onto
        the mean, as the usual 2 lets them do with many inputs. A trainer, which moves the centres by the error alone,
        then blends with 1.5.
    order : {1, 0}
        Whether a cluster's model is a plane or a constant.
    fit_by : {"trainer", "joint", "local"}
        "local" keeps each cluster's own weighted fit, and "joint" solves for all the models together: the paper's two
        forms. "trainer" goes on to move the models, the centres and each cluster's scale along each input.
    trainer, trainer_options, max_iter, tol, ridge, patience, scaling, random_state
        See ``cerebel.models.trained.Trained``.

    Attributes
    ----------
    centres_ : array (n_clusters, n_inputs)
        In users' units.
    m_ : float
    objective_history_ : array
        The clustering's objective after each round. It never rises.
    """

    def _wants_classes(self, y: np.ndarray) -> bool:
        return holds_text(y)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give R^2, or the accuracy after fitting to labels."""
        if self._classifies:
            return accuracy_score(y, self.predict(X), sample_weight=sample_weight)
        return super().score(X, y, sample_weight)


class SFCMClassifier(Classifier, _SupervisedFuzzy):
    """An ``SFCMNetwork``, with the same parameters, that gives a score for each class.

    The trainer minimises cross-entropy. With ``fit_by`` "local" or "joint" the scores are least-squares fits to 0 and
    1, so the probabilities rank the classes but are not calibrated.
    """
