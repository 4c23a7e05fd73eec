"""What a search returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from cerebel.logs import Dataset, Record
from cerebel.models.model import Model
from cerebel.support.arrays import Floats

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Identification:
    """The chosen model, and the evidence for it.

    Attributes
    ----------
    best
        The chosen model, refitted on all the data. Its ``scores`` come from before that refit.
    table
        One row for each candidate, best first: ``model``, ``family``, ``parameters``, ``error`` and ``chosen``. The
        error is the held-out RMSE over the output's standard deviation (root mean square over outputs), or a
        classifier's share of wrong labels. It is infinite for a candidate that diverged.
    dataset, records
        The data that was searched, and the same stretches with the raw inputs that ``best`` takes.
    held_out
        For each record, (n, n_outputs) predictions of rows that were left out of the fit; NaN elsewhere.
    linear_scores
        The best linear model's held-out score for each output.
    horizon
        None for free-run scores, or the number of rows ahead at which an unstable plant was scored.
    interrupted
        Whether Ctrl-C cut the search short.
    """

    best: Model
    table: pd.DataFrame
    dataset: Dataset
    records: list[Record]
    held_out: list[Floats]
    linear_scores: dict[str, float]
    horizon: int | None
    notes: list[str]
    interrupted: bool

    def __repr__(self) -> str:
        return f"{self.best}\n{self.table.head(10).to_string(index=False)}"

    def plot(self) -> "Figure":
        """Plot every candidate's error against its size."""
        from cerebel.plots import error_against_size

        return error_against_size(self.table)
