"""The search for a model whose outputs depend on its inputs alone."""

import operator

import numpy as np

from cerebel.logs import Dataset
from cerebel.models.physical import selection
from cerebel.models.physical.features import Roles, Signal, signal_network, signal_values
from cerebel.network import Graph, Network, Scaling, chain
from cerebel.search import folds, recipes
from cerebel.search.contest import Settings, Stage, Trial, relative_error
from cerebel.search.recipes import Estimate, Terms
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import unknown_name

_SEARCH_ROWS = 20_000
_REFIT_ROWS = 200_000
_SELECTION_ROWS = 6000
_KERNEL_ROWS = 2000
_MOST_TERMS = 80
_MOST_ITERATIONS = 200
_FEWEST_ITERATIONS = 12
_FOR_STATE = 0.05  # a model with state is harder to use


class StaticContest:
    """Fits estimators, and sums of physical terms, to the rows of a data set.

    A fit is a network from ``signals``: the inputs and, where the log has time, their differences.
    """

    horizon: int | None = None

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.settings, self.n_classes = settings, len(dataset.classes)
        self.classifies, self.blends = bool(dataset.classes), not dataset.classes
        known = recipes.CLASSIFIERS if self.classifies else recipes.REGRESSORS
        if settings.model not in (None, *known):
            raise unknown_name("classifier" if self.classifies else "static model", settings.model, known)
        self.families = (settings.model,) if settings.model else tuple(name for name in known if name != "lssvr")
        records = [record.inputs for record in dataset.records]
        self.n_inputs, self.roles = len(dataset.inputs), Roles(dataset.inputs, records)
        self.signals = self.roles.signals(derivatives=dataset.sample_time is not None and "terms" in self.families)
        self.outputs = np.vstack([record.outputs for record in dataset.records])
        measured = np.flatnonzero(~np.isnan(self.outputs).any(axis=1))
        self.rows = measured[:: -(-len(measured) // _REFIT_ROWS)]
        self.values, self.outputs = signal_values(self.signals, records)[self.rows], self.outputs[self.rows]
        self.spread = Scaling.of(self.outputs).spread
        searched = np.arange(len(self.rows))[:: -(-len(self.rows) // _SEARCH_ROWS)]
        held_out = folds.held_out(np.array([[0, len(searched)]]), folds.folds_for(len(searched)))
        self.folds = [(np.delete(searched, held), searched[held]) for held in held_out]
        self._held = np.concatenate([held for _, held in self.folds])
        self.held_rows = self.rows[self._held]
        self.budget = settings.budget(len(searched))

    def stages(self) -> list[Stage]:  # noqa: D102
        terms = recipes.first_terms(timed=len(self.signals) > self.n_inputs) if "terms" in self.families else []
        estimates, neighbours = recipes.first_estimates(self.families), operator.methodcaller("neighbours")
        share = 0.45 if terms and estimates else float(bool(terms))
        return [
            Stage("Linear model", 0.0, lambda _: [Estimate("linear")], neighbours),
            Stage("Physical terms", share, lambda _: terms, neighbours),
            Stage("Networks", 1.0 - share, lambda _: estimates, neighbours),
        ]

    def attempt(self, candidate: Estimate | Terms) -> Trial:  # noqa: D102
        fits, work, allowance = [], 0.0, self.budget / 8 / len(self.folds)
        for fold, (kept, _) in enumerate(self.folds):
            fit, spent = self._fit(candidate, kept, fold, allowance)
            work += spent
            if fit is None or fit.n_parameters > (self.settings.max_params or np.inf):
                return Trial(candidate, work, n_parameters=fit.n_parameters if fit else 0)
            fits.append(fit)
        predictions = np.vstack([self._predict(fit, held) for fit, (_, held) in zip(fits, self.folds, strict=True)])
        size, has_state = max(fit.n_parameters for fit in fits), self._from_inputs(fits[0]).n_states > 0
        return Trial(
            candidate,
            work,
            fits,
            predictions,
            np.zeros((1, 1, 1)),
            self.error_of(predictions),
            size,
            _FOR_STATE * has_state,
        )

    def _fit(self, recipe: Estimate | Terms, rows: Ints, fold: int, allowance: float) -> tuple[Network | None, float]:
        """Give a fit, or None if the allowance of work is far too small for it, and the work spent."""
        if isinstance(recipe, Terms):
            return self._fit_terms(recipe, rows, allowance)
        seed = np.random.default_rng([self.settings.seed, fold, recipe.restart]).integers(2**31 - 1)
        estimator = recipe.estimator(self.classifies, int(seed))
        if recipe.family == "lssvr":
            rows = rows[:: -(-len(rows) // _KERNEL_ROWS)]
        inputs, targets = self.values[rows, : self.n_inputs], self.outputs[rows]
        width = self.n_classes or targets.shape[1]
        size = (self.n_inputs + 1) * width + recipe.size * _parameters_per_unit(recipe, self.n_inputs, width)
        each = 3e-4 + 1e-9 * (len(rows) * width * size * (1.5 + size / 150) + size**3 / 30)
        if recipe.size and allowance < _FEWEST_ITERATIONS * each and not (self.settings.model and recipe.size <= 4):
            return None, 0.0
        if recipe.size:
            estimator.set_params(max_iter=int(np.clip(allowance / each, _FEWEST_ITERATIONS, _MOST_ITERATIONS)))
        estimator.fit(inputs, targets[:, 0] if self.classifies else targets)
        graph = Graph(len(self.signals))
        network = graph.build(graph.call(estimator.network_, graph.inputs[: self.n_inputs]))
        return (self._with_all_classes(network, estimator.classes_) if self.classifies else network), each * (
            estimator.n_iter_ + 5
        )

    def _with_all_classes(self, network: Network, seen: Floats) -> Network:
        """A fold may lack a class. It then gets a score that never wins, so that the others keep their numbers."""
        graph = Graph(network.n_inputs)
        scores = np.repeat(graph.constant([-1e6]), self.n_classes)
        known = Network(network.n_inputs, network.layers, network.layer("choose").inputs, network.next_state)
        scores[seen.astype(int)] = graph.call(known, graph.inputs)
        return graph.build(graph.add("argmax", scores, name="choose"))

    def _fit_terms(self, recipe: Terms, rows: Ints, allowance: float) -> tuple[Network | None, float]:
        count = len(self.signals) if recipe.derivatives else self.n_inputs
        features = self.roles.features(self.signals[:count], self.values[rows, :count])
        sample = rows[:: -(-len(rows) // _SELECTION_ROWS)]
        if recipe.restart:
            stretches, rng = np.array_split(sample, 12), np.random.default_rng([self.settings.seed, recipe.restart])
            sample = np.concatenate([stretches[i] for i in np.sort(rng.choice(12, 8, replace=False))])
        each = 2e-4 + 1e-9 * len(sample) * (100 + len(features) ** min(recipe.degree, 2) / 16)
        targets = self.outputs[sample].T
        most = min(
            _MOST_TERMS,
            (self.settings.max_params or 10**9) // len(targets) - 1,
            int(2 * allowance / each / len(targets)),
        )
        if not features or most < 1:
            return None, 0.0
        columns = selection.feature_values(features, self.signals, self.values[sample])
        chosen = [selection.select(columns, target, recipe.degree, recipe.caution, most) for target in targets]
        network = selection.sum_of_products(chosen, features, self.signals, self.values[rows], self.outputs[rows])
        return network, each * sum(len(products) + 8 for products in chosen)

    def _predict(self, fit: Network, rows: Ints) -> Floats:
        return fit.evaluate(self.values[rows])

    def _error(self, predictions: Floats, rows: Ints) -> float:
        targets = self.outputs[rows]
        return (
            float(np.mean(predictions != targets))
            if self.classifies
            else relative_error(predictions, targets, self.spread)
        )

    def error_of(self, predictions: Floats) -> float:  # noqa: D102
        return self._error(predictions, self._held)

    def _from_inputs(self, fit: Network) -> Network:
        """Put the differences that a fit reads before it."""
        read = [i < self.n_inputs or fit.affected_by(np.array([i]))[fit.outputs].any() for i in range(fit.n_inputs)]
        signals = [signal if wanted else Signal(0) for signal, wanted in zip(self.signals, read, strict=True)]
        return chain(signal_network(signals, self.n_inputs), fit)

    def _best_on_all_rows(self, fits: list[Network]) -> Network:
        rows = np.arange(len(self.rows))
        return min(fits, key=lambda fit: self._error(self._predict(fit, rows), rows))

    def as_fitted(self, trial: Trial) -> Network:  # noqa: D102
        return self._from_inputs(self._best_on_all_rows(trial.fits))

    def refit(self, trial: Trial) -> Network:  # noqa: D102
        growth = len(self.rows) / len(self.folds[0][0])
        fit, _ = self._fit(trial.candidate, np.arange(len(self.rows)), 0, growth * self.budget / 4)
        fits = trial.fits
        if fit and not (self.settings.max_params and fit.n_parameters > trial.n_parameters):
            fits = [fit, *fits]  # a fresh start can end in a worse minimum than the folds found
        return self._from_inputs(self._best_on_all_rows(fits))

    def advice(self, trials: list[Trial]) -> list[str]:  # noqa: D102
        return []


def _parameters_per_unit(recipe: Estimate, n_inputs: int, n_outputs: int) -> int:
    if recipe.family == "mlp":
        return n_inputs + n_outputs + 1 + (recipe.layers - 1) * (recipe.size + 1)
    return 2 * n_inputs + n_outputs * (1 if recipe.family == "rbf" else n_inputs + 1)
