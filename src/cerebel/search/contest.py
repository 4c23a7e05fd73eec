"""What the search needs from a kind of problem, and what it learns about each candidate."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from cerebel.network import Network
from cerebel.support.arrays import Floats, Ints

_PER_DOUBLING = 0.02  # a model twice the size must be this much better
_FOR_NONLINEARITY = 0.03
_CLOSE = 0.07  # however small a model is, it may not be more than this much worse
EXACT = 1e-7


class Candidate(Protocol):
    """A hashable recipe for a model, which prints as its description."""

    @property
    def family(self) -> str:
        """Its kind; "linear" marks the baseline."""

    @property
    def lineage(self) -> Hashable:
        """What it shares with the candidates that differ from it only in size or in random start."""


@dataclass(frozen=True)
class Settings:
    """What the user asked of a search. ``effort`` multiplies the default amount of work."""

    model: str | None
    effort: float
    max_params: int | None
    seed: int

    def budget(self, n_rows: int) -> float:
        """The work to spend on so many rows."""
        return self.effort * 28.0 * max(n_rows / 1000, 1.0) ** 0.55


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate, fitted once for each fold.

    Attributes
    ----------
    work
        What the fits cost, counted in operations and scaled to about seconds. Budgets are spent in these.
    fits
        Whatever the contest needs to carry each fold's fit on. It is empty if the candidate could not be fitted.
    predictions
        (held-out row, output), in users' units.
    probes
        (fold, row, output): each fold's standardised answer to inputs that none was fitted on. Where they disagree,
        the data does not pin the model down.
    error
        Held-out RMSE over the output's deviation, or the share of wrong labels; infinite if it diverged.
    charge
        How much lower, as a share, its error must be to make up for what its size does not show, such as lag 0.
    """

    candidate: Any
    work: float
    fits: list[Any] = field(default_factory=list)
    predictions: Floats = field(default_factory=lambda: np.empty((0, 0)))
    probes: Floats = field(default_factory=lambda: np.empty((0, 0, 0)))
    error: float = np.inf
    n_parameters: int = 0
    charge: float = 0.0

    @property
    def risk(self) -> float:
        """The error to expect on new data: the held-out error together with the folds' disagreement."""
        variance = np.var(self.probes, axis=0, ddof=1).mean() if len(self.probes) > 1 else 0.0
        return float(np.sqrt(self.error**2 + variance))

    @property
    def charged_risk(self) -> float:
        """The log of the risk, with the candidate's own charge."""
        return float(np.log(max(self.risk, EXACT)) + self.charge)

    @property
    def merit(self) -> float:
        """Lower is better: the charged risk, with further charges for size and nonlinearity."""
        for_size = _PER_DOUBLING * float(np.log2(max(self.n_parameters, 1)))
        return self.charged_risk + for_size + _FOR_NONLINEARITY * (self.candidate.family != "linear")


def in_order_of_choice(trials: list[Trial]) -> list[Trial]:
    """Rank by merit, but first those whose error is close to the least: only among them may size decide."""
    close = min(trial.charged_risk for trial in trials) + _CLOSE
    return sorted(trials, key=lambda trial: (trial.charged_risk > close, trial.merit))


@dataclass(frozen=True)
class Stage:
    """One part of a search: try the ``openers`` for the trials so far, then neighbours of the best of those."""

    title: str
    share: float
    openers: Callable[[list[Trial]], Iterable[Any]]
    neighbours: Callable[[Any], Iterable[Any]]


class Contest(Protocol):
    """A static or dynamic problem. It travels to workers, so it holds only plain data.

    Attributes
    ----------
    held_rows
        The rows that trials predict, with all records laid end to end. A row may come twice.
    budget
        The work that the search may spend.
    horizon
        How many rows ahead predictions are scored, if not in free run.
    blends
        Whether a median of models makes sense; of labels it does not.
    """

    held_rows: Ints
    budget: float
    horizon: int | None
    blends: bool
    settings: Settings

    def stages(self) -> list[Stage]:
        """The parts of the search, starting with the linear models."""

    def attempt(self, candidate: Any) -> Trial:
        """Fit and score a candidate."""

    def error_of(self, predictions: Floats) -> float:
        """Score predictions of the held-out rows."""

    def as_fitted(self, trial: Trial) -> Network:
        """One fold's network, in users' units."""

    def refit(self, trial: Trial) -> Network:
        """The candidate fitted on all the data, in users' units."""

    def advice(self, trials: list[Trial]) -> list[str]:
        """What the trials show about the data."""


def relative_error(predictions: Floats, targets: Floats, spread: Floats) -> float:
    """RMSE over each output's spread, as a root mean square over outputs. Missing targets are not scored."""
    measured = ~np.isnan(targets)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = np.where(measured, (predictions - targets) / np.where(spread > 0, spread, 1.0), 0.0) ** 2
        error = np.sqrt(np.mean(squares.sum(axis=0) / measured.sum(axis=0).clip(1)))
    return float(error) if np.isfinite(error) else np.inf
