"""Any static estimator as the correction to a linear backbone."""

from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone

from cerebel.models.convert import as_network
from cerebel.models.dynamics.terms import Site
from cerebel.network import Network
from cerebel.support.arrays import Ints

_MOST_TRAINED = 600  # a larger regressor keeps its one-step fit, and only its weight is trained in free run
_MOST_ROWS = 3000


@dataclass(frozen=True, eq=False)
class Regressor:
    """g f(z), where the estimator f is first fitted to the backbone's one-step error, and g starts at zero."""

    estimator: Any
    size_parameter: str = ""

    @classmethod
    def sized(cls, family: type, size_parameter: str, size: int) -> "Regressor":
        """Wrap a family of estimator, whose parameter of that name, if any, sets its size."""
        return cls(family(**{size_parameter: size} if size_parameter else {}), size_parameter)

    def resized(self, factor: float) -> "Regressor":  # noqa: D102
        size = round(factor * getattr(self.estimator, self.size_parameter, 0))
        return self.sized(type(self.estimator), self.size_parameter, max(2, size))

    def add(self, site: Site) -> Ints:  # noqa: D102
        rows = slice(None, None, -(-len(site.measured) // _MOST_ROWS))
        targets = site.unexplained[rows]
        network = as_network(
            clone(self.estimator).fit(site.measured[rows], targets[:, 0] if site.width == 1 else targets)
        )
        spread = network.evaluate(site.measured[rows]).std(axis=0).clip(1e-12)
        results = site.graph.call(_renamed(network), site.bounded(site.regressors))
        return site.mix(site.graph.scale(results, 1.0 / spread))

    def __str__(self) -> str:
        return " ".join(repr(self.estimator).split())

    def __hash__(self) -> int:
        return hash(str(self))

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other)


def _renamed(network: Network) -> Network:
    """Give its learned layers the one name that has a prior, and the rest none that the backbone uses."""
    name = "regressor" if network.n_parameters <= _MOST_TRAINED else "fixed regressor"
    return replace(
        network, layers=tuple(replace(layer, name=name if layer.learned else "") for layer in network.layers)
    )
