"""Radial basis function networks."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.utils._param_validation import HasMethods, StrOptions

from cerebel.cluster.centres import sample_rows
from cerebel.models.estimator import Regressor, as_input_error
from cerebel.models.gaussians import add_gaussians, centroids, distinct_rows, greedy_centres, kmeans_centres
from cerebel.models.least_squares import linear_fit
from cerebel.models.trained import CENTRES, COUNT, GAINS, POSITIVE, Prior, Trained, check_size
from cerebel.network import Graph, Network
from cerebel.network.network import as_rows
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, choose

_DEFAULT_UNITS, _DEFAULT_PARAMETERS = 20, 600
_OVERLAP = 1.5  # the default width, as a multiple of the data's radius shared among the units
_MOST_GROWN = 100
_MOST_CLUSTERED_ROWS = 50_000
_TUNABLE = {"centres": {"units.centres": CENTRES}, "widths": {"units.gains": GAINS}}


@dataclass(repr=False, eq=False)
class RBFNetwork(Regressor, Trained):
    """y = sum_j w_j exp(-|x - c_j|^2 / (2 s_j^2)) + a . x + b, on scaled inputs.

    Parameters
    ----------
    n_units
        The number of Gaussian units, by default up to 20; fewer result if distinct rows run out. It replaces a
        clusterer's ``n_clusters``. With ``target_error`` it is the most to try, by default 100.
    centres : {"kmeans", "random", "greedy"}, a clusterer, or an array (n_units, n_inputs)
        Where the units start. "greedy" adds the rows that lower the error most. Any scikit-learn clusterer, such as
        MNNC or DBSCAN, gives a unit for each cluster's centroid; it sees the scaled rows. An array is in users' units.
    joint
        Cluster the inputs together with the outputs, as for points along a curve.
    width : float, "spacing" or None
        The starting s, in scaled units. "spacing" is D / sqrt(2 n_units), with D the largest distance between
        centres. By default the units overlap well, whatever their number.
    tune
        What the trainer moves beside the output weights: any of "centres" and "widths".
    elliptical
        Tuned widths differ from input to input, which lets a unit ignore an input.
    linear
        Include a . x, which carries the trend beyond the units' reach.
    solve_first
        Start the output weights at their least-squares values, and not at zero.
    target_error
        Add units until the training RMSE of every output, in its own units, is at most this.
    trainer, trainer_options, max_iter, tol, ridge, patience, scaling, random_state
        See ``cerebel.models.trained.Trained``.

    Attributes
    ----------
    centres_ : array (n_units_, n_inputs)
        In users' units.
    n_units_ : int
    """

    n_units: int | None = None
    _: KW_ONLY
    centres: Any = "kmeans"
    joint: bool = False
    width: float | str | None = None
    tune: Sequence[str] = ("centres", "widths")
    elliptical: bool = True
    linear: bool = True
    solve_first: bool = True
    target_error: float | None = None

    _parameter_constraints: ClassVar[dict] = {
        **Trained._parameter_constraints,
        **{name: ["boolean"] for name in ("joint", "elliptical", "linear", "solve_first")},
        "n_units": [COUNT, None],
        "centres": [StrOptions({"kmeans", "random", "greedy"}), HasMethods("fit_predict"), "array-like"],
        "width": [POSITIVE, StrOptions({"spacing"}), None],
        "tune": [tuple, list],
        "target_error": [POSITIVE, None],
    }

    def _fit_core(self, inputs: Floats, targets: Floats) -> Network:
        network = self._grow(inputs, targets) if self.target_error else self._fit_units(self.n_units, inputs, targets)
        scaling = self._input_scaling
        self.centres_ = scaling.centre + scaling.spread * network.layer("units")["centres"]
        self.n_units_ = len(self.centres_)
        return network

    def _grow(self, inputs: Floats, targets: Floats) -> Network:
        if not isinstance(self.centres, str) and not hasattr(self.centres, "n_clusters"):
            raise InputError("target_error needs centres whose number can be set: a name, or a clusterer's n_clusters.")
        count, most = 1, self.n_units or _MOST_GROWN
        self._check_size(most, inputs, targets)
        while True:
            network = self._fit_units(count, inputs, targets)
            errors = np.sqrt(np.mean((network.evaluate(inputs) - targets) ** 2, axis=0)) * self._output_scaling.spread
            if errors.max() <= self.target_error:
                self.stop_reason_ = "reached the target error"
                return network
            if count >= min(most, len(inputs)):
                self.stop_reason_ = f"missed the target error: the RMSE is {errors.max():.3g} at the limit of units"
                return network
            count = min(count + 1 + count // 4, most)

    def _fit_units(self, count: int | None, inputs: Floats, targets: Floats) -> Network:
        priors = {"output": Prior(1.0)}
        for part in self.tune:
            priors |= choose("part to tune", part, _TUNABLE)
        self._check_size(count or 1, inputs, targets)
        centres = self._place(count, inputs, targets)
        self._check_size(len(centres), inputs, targets)
        shape = (len(centres), inputs.shape[1] if self.elliptical else 1) if "widths" in self.tune else (1, 1)
        graph = Graph(inputs.shape[1])
        units = add_gaussians(graph, centres, np.full(shape, self._width(centres, len(centres), inputs)))
        plane = linear_fit(inputs, targets) if self.linear else targets.mean(axis=0)[:, None]
        weights = np.hstack([np.zeros((len(plane), len(units))), plane[:, :-1]])
        reads = [*units, *graph.inputs] if self.linear else units
        anchor = graph.build(graph.affine(reads, weights, plane[:, -1], name="output", learned=True))
        start = self._solved(anchor, inputs, targets) if self.solve_first else anchor
        return self._train(start, anchor, priors, inputs, targets)

    def _unit_size(self, inputs: Floats, targets: Floats) -> int:
        n = inputs.shape[1]
        return targets.shape[1] + n * ("centres" in self.tune) + (n if self.elliptical else 1) * ("widths" in self.tune)

    def _check_size(self, count: int, inputs: Floats, targets: Floats) -> None:
        check_size(count * self._unit_size(inputs, targets), f"{count:,} units", "Use fewer units, or tune=().")

    def _place(self, count: int | None, inputs: Floats, targets: Floats) -> Floats:
        n, seed = inputs.shape[1], self.random_state
        if not isinstance(self.centres, str) and not hasattr(self.centres, "fit_predict"):
            with as_input_error():
                return self._input_scaling.standardise(as_rows(np.asarray_chkfinite(self.centres), n))
        rows = np.hstack([inputs, targets]) if self.joint else inputs
        if not isinstance(self.centres, str):
            return self._cluster(count, sample_rows(rows, _MOST_CLUSTERED_ROWS, seed))[:, :n]
        affordable = min(_DEFAULT_PARAMETERS, targets.size) // self._unit_size(inputs, targets)
        count = count or int(np.clip(affordable, 2, _DEFAULT_UNITS))
        if self.centres == "greedy":
            width = self._width(distinct_rows(inputs, count, seed), count, inputs)
            plane = linear_fit(inputs, targets)[:, :-1] * self.linear
            return greedy_centres(inputs, targets - inputs @ plane.T, count, width, seed)
        return (kmeans_centres if self.centres == "kmeans" else distinct_rows)(rows, count, seed)[:, :n]

    def _cluster(self, count: int | None, rows: Floats) -> Floats:
        clusterer = clone(self.centres)
        if count and hasattr(clusterer, "n_clusters"):
            clusterer.set_params(n_clusters=min(count, len(rows)))
        if getattr(clusterer, "random_state", 0) is None:
            clusterer.set_params(random_state=self.random_state)
        labels = clusterer.fit_predict(rows)
        if (labels < 0).all():
            raise InputError(f"{clusterer} found no cluster: every row is noise to it. It sees the scaled rows.")
        return centroids(rows, labels)

    def _width(self, centres: Floats, count: int, inputs: Floats) -> float:
        if self.width == "spacing" and (farthest := pdist(centres).max(initial=0.0)):
            return farthest / np.sqrt(2 * count)
        if self.width and not isinstance(self.width, str):
            return self.width
        variances = inputs.var(axis=0)
        return _OVERLAP * np.sqrt(variances.sum() or 1.0) / count ** (1 / max(1, int(np.count_nonzero(variances))))

    def _describe(self) -> str:
        return f"RBF network, {self.n_units_} unit{'s' * (self.n_units_ > 1)}"
