"""Which static models are worth trying."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from cerebel.models.anfis import ANFIS
from cerebel.models.linear import Linear
from cerebel.models.lssvr import LSSVR
from cerebel.models.mlp import MLP, MLPClassifier
from cerebel.models.rbf import RBFNetwork
from cerebel.models.sfcm import SFCMClassifier, SFCMNetwork

REGRESSORS = ("linear", "terms", "mlp", "anfis", "rbf", "sfcm", "lssvr")
CLASSIFIERS = ("linear", "mlp", "sfcm")
_FIRST_SIZES = {"mlp": (4, 12), "anfis": (2, 6), "rbf": (8,), "sfcm": (4,), "lssvr": (0,)}
_UNITS = {"mlp": "tanh units", "anfis": "rules", "rbf": "Gaussian units", "sfcm": "clusters"}
_LARGEST = 64


@dataclass(frozen=True)
class Estimate:
    """One of the estimators, at some size and from some random start."""

    family: str
    size: int = 0
    layers: int = 1
    restart: int = 0

    def __str__(self) -> str:
        size = f": {'+'.join([str(self.size)] * self.layers)} {_UNITS[self.family]}" if self.size else ""
        return self.family + size + f", start {self.restart + 1}" * bool(self.restart)

    @property
    def lineage(self) -> Hashable:
        """Its family and depth."""
        return self.family, self.layers

    def estimator(self, classifies: bool, seed: int) -> Any:
        """Make the estimator, unfitted."""
        hidden = (self.size,) * self.layers * bool(self.size)
        if classifies:
            return (
                SFCMClassifier(self.size, random_state=seed)
                if self.family == "sfcm"
                else MLPClassifier(hidden, random_state=seed)
            )
        if self.family == "mlp":
            return MLP(hidden, random_state=seed)
        if not self.size:
            return Linear() if self.family == "linear" else LSSVR()
        return {"anfis": ANFIS, "rbf": RBFNetwork, "sfcm": SFCMNetwork}[self.family](self.size, random_state=seed)

    def neighbours(self) -> Iterator["Estimate"]:
        """Larger, smaller, deeper, and from another start."""
        if self.size:
            yield replace(self, size=min(_LARGEST, 2 * self.size), restart=0)
            yield replace(self, size=max(2, round(0.7 * self.size)), restart=0)
            if self.family == "mlp":
                yield replace(self, size=max(2, round(0.7 * self.size)), layers=2, restart=0)
            yield replace(self, restart=min(2, self.restart + 1))


@dataclass(frozen=True)
class Terms:
    """A sum of physical terms, each a product of up to ``degree`` features. More ``caution`` gives fewer.

    A ``restart`` chooses its terms on a random part of the rows, which gives an ensemble different members.
    """

    degree: int = 1
    caution: float = 2.0
    derivatives: bool = False
    restart: int = 0
    family: str = "terms"

    def __str__(self) -> str:
        products = ("", ", pair products", ", triple products")[self.degree - 1]
        parts = f"{', derivatives' * self.derivatives}{products}, caution {self.caution:g}"
        return f"terms: physical features{parts}" + f", subset {self.restart}" * bool(self.restart)

    @property
    def lineage(self) -> Hashable:
        """The terms that it may choose from."""
        return self.degree, self.derivatives

    def neighbours(self) -> Iterator["Terms"]:
        """More and fewer terms, other rows, and longer products."""
        yield replace(self, caution=max(0.25, self.caution / 2))
        yield replace(self, caution=min(8.0, 2 * self.caution))
        yield from (replace(self, restart=restart) for restart in (1, 2))
        yield replace(self, degree=min(3, self.degree + 1))


def first_terms(timed: bool) -> list[Terms]:
    """The sums of terms to try first. Derivatives need a log with time."""
    return [
        Terms(degree, caution, derivatives)
        for degree, caution in [(1, 2.0), (2, 1.0)]
        for derivatives in (False, True)[: 1 + timed]
    ]


def first_estimates(families: tuple[str, ...]) -> list[Estimate]:
    """The first of each family to try, smallest first."""
    estimates = [Estimate(family, size) for family in families for size in _FIRST_SIZES.get(family, ())]
    return sorted(estimates, key=lambda estimate: estimate.size)
