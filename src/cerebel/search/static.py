"""The search for a model whose outputs depend on its inputs alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cerebel.logs import Dataset
from cerebel.models.anfis import ANFIS
from cerebel.models.linear import Linear
from cerebel.models.mlp import MLP, MLPClassifier
from cerebel.models.rbf import RBFNetwork
from cerebel.network import Network, Scaling
from cerebel.search import folds
from cerebel.search.contest import Settings, Stage, Trial, relative_error
from cerebel.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Recipe:
    """A family of estimator, and its size."""

    family: str
    size: int = 0

    def __str__(self) -> str:
        return f"{self.family}, size {self.size}" if self.size else self.family


class StaticContest:
    """Fits estimators to the rows of a data set."""

    horizon = None

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.settings, self.classes = settings, dataset.classes
        self.inputs = np.vstack([record.inputs for record in dataset.records])
        self.outputs = np.vstack([record.outputs for record in dataset.records])
        self.rows = np.flatnonzero(~np.isnan(self.outputs).any(axis=1))
        pieces = folds.thinned(np.array([[0, len(self.rows)]]), 20_000)
        split = folds.split(pieces, folds.folds_for(len(self.rows)))
        self.folds = [(self.rows[folds.rows_of(kept)], self.rows[folds.rows_of(held)]) for kept, held in split]
        self.held_rows = np.concatenate([held for _, held in self.folds])
        self.budget = 20.0 * settings.effort

    def stages(self) -> list[Stage]:  # noqa: D102
        families = (
            ["mlp"] if self.classes else [self.settings.model] if self.settings.model else ["mlp", "anfis", "rbf"]
        )
        return [
            Stage("Linear model", 0.1, lambda _: [Recipe("linear")], lambda _: []),
            Stage("Nonlinear models", 0.9, lambda _: [Recipe(f, 4) for f in families if f != "linear"], self._larger),
        ]

    def _larger(self, recipe: Recipe) -> Iterator[Recipe]:
        yield replace(recipe, size=min(16, 2 * recipe.size))

    def _fit(self, recipe: Recipe, rows: Ints) -> Network:
        estimator: Any = Linear()
        if self.classes:
            estimator = MLPClassifier(hidden=(recipe.size,) if recipe.size else ())
        elif recipe.size:
            estimator = {"mlp": MLP(hidden=recipe.size), "anfis": ANFIS(recipe.size), "rbf": RBFNetwork(recipe.size)}[
                recipe.family
            ]
        return estimator.fit(self.inputs[rows], self.outputs[rows, 0] if self.classes else self.outputs[rows]).network_

    def attempt(self, candidate: Recipe) -> Trial:  # noqa: D102
        fits = [self._fit(candidate, kept) for kept, _ in self.folds]
        predictions = np.vstack(
            [fit.evaluate(self.inputs[held]) for fit, (_, held) in zip(fits, self.folds, strict=True)]
        )
        work = 1e-8 * len(self.rows) * fits[0].n_parameters ** 2
        return Trial(
            candidate, work, fits, predictions, np.zeros((1, 1, 1)), self.error_of(predictions), fits[0].n_parameters
        )

    def error_of(self, predictions: Floats) -> float:  # noqa: D102
        targets = self.outputs[self.held_rows]
        return (
            float(np.mean(predictions != targets))
            if self.classes
            else relative_error(predictions, targets, Scaling.of(self.outputs).spread)
        )

    def as_fitted(self, trial: Trial) -> Network:  # noqa: D102
        return trial.fits[0]

    def refit(self, trial: Trial) -> Network:  # noqa: D102
        return self._fit(trial.candidate, self.rows)

    def advice(self, trials: list[Trial]) -> list[str]:  # noqa: D102
        return []
