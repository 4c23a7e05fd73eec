"""Bounded corrections to a linear backbone. Each starts at zero, so training starts from the linear model.

Layer names matter: they choose each parameter's prior in ``fitting``.
"""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from cerebel.network import Graph
from cerebel.support.arrays import Floats, Ints

_FASTEST = 8.0  # spreads of speed
_HEADROOM = 2.0  # polynomials and rules extrapolate this far beyond the data, and then hold


@dataclass(frozen=True)
class Tap:
    """Some slots, with their values (row, slot) along the linear model's free run."""

    slots: Ints
    samples: Floats


@dataclass(frozen=True)
class Site:
    """Where a term is added.

    Attributes
    ----------
    regressors
        All that the backbone reads, whitened, with the strongest direction first.
    inputs
        The delayed inputs.
    speeds
        Signals whose zero may be a standstill, in units of their spread.
    measured, unexplained
        The whitened regressors as the log has them, and the backbone's one-step error there, (row, width).
    """

    graph: Graph
    regressors: Tap
    inputs: Tap
    speeds: Ints
    measured: Floats
    unexplained: Floats
    rng: np.random.Generator

    @property
    def width(self) -> int:
        """How many results a term gives."""
        return self.unexplained.shape[1]

    def mix(self, features: Ints) -> Ints:
        """Add a weighted sum of ``features`` that starts at zero."""
        return self.graph.affine(features, np.zeros((self.width, len(features))), name="mix", learned=True)

    def project(self, count: int, bias_spread: float) -> Tap:
        """Add random unit-length projections of the regressors, which lean towards the strongest directions."""
        n = len(self.regressors.slots)
        weights = self.rng.normal(size=(count, n)) / np.sqrt(1.0 + np.arange(n))
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
        bias = bias_spread * self.rng.uniform(-1.0, 1.0, count)
        slots = self.graph.affine(self.regressors.slots, weights, bias, name="hidden", learned=True)
        return Tap(slots, self.regressors.samples @ weights.T + bias)

    def bounded(self, tap: Tap) -> Ints:
        """Add a clip that leaves room beyond the data."""
        reach = _HEADROOM * np.abs(tap.samples).max(axis=0).clip(1.0)
        return self.graph.clip(tap.slots, -reach, reach, name="bound")


class Term(Protocol):
    """A correction."""

    def add(self, site: Site) -> Ints:
        """Add its layers, giving ``site.width`` slots."""

    def resized(self, factor: float) -> "Term":
        """The same kind of term, about ``factor`` times the size."""


@dataclass(frozen=True)
class _Sized:
    size: int

    def resized(self, factor: float) -> Self:
        return replace(self, size=max(2, round(factor * self.size)))


@dataclass(frozen=True)
class Tanh(_Sized):
    """W2 tanh(W1 z + b): any smooth shape."""

    def add(self, site: Site) -> Ints:  # noqa: D102
        return site.mix(site.graph.function("tanh", site.project(self.size, 1.5).slots))

    def __str__(self) -> str:
        return f"{self.size} tanh units"


@dataclass(frozen=True)
class Cubic(_Sized):
    """W2 (W1 z + b)^3: stiffening springs and drag, which keep growing beyond the data."""

    def add(self, site: Site) -> Ints:  # noqa: D102
        h = site.bounded(site.project(self.size, 0.5))
        return site.mix(site.graph.combine("multiply", h, h, h))

    def __str__(self) -> str:
        return f"{self.size} cubic units"


@dataclass(frozen=True)
class Rules(_Sized):
    """Sugeno rules: local linear models, blended by Gaussian memberships."""

    def add(self, site: Site) -> Ints:  # noqa: D102
        graph, samples = site.graph, site.regressors.samples
        z, leading = site.bounded(site.regressors), min(4, samples.shape[1])
        centres = 0.7 * samples[site.rng.choice(len(samples), self.size), :leading]
        distances = graph.add(
            "distance", z[:leading], centres, np.full_like(centres, 0.5), name="premises", learned=True
        )
        local_models = np.zeros((self.size, site.width, len(z) + 1))
        return graph.add("blend", [*graph.add("softmin", distances), *z], local_models, name="rules", learned=True)

    def __str__(self) -> str:
        return f"{self.size} Sugeno rules"


@dataclass(frozen=True)
class Friction:
    """W tanh(g v): Coulomb friction, a sign that is as sharp as the data asks for.

    Each size adds to it: 2, viscous friction that differs with the direction, |v|; 3, a wider sign, for Stribeck's dip.
    """

    size: int = 1

    def add(self, site: Site) -> Ints:  # noqa: D102
        graph, speeds = site.graph, site.speeds
        signs = [
            graph.scale(speeds, gain, name="sharpness", learned=True) for gain in (20.0, 3.0)[: 1 + (self.size > 2)]
        ]
        features = [graph.function("tanh", np.concatenate(signs))]
        if self.size > 1:
            features.append(graph.function("abs", graph.clip(speeds, -_FASTEST, _FASTEST, name="bound")))
        return site.mix(np.concatenate(features))

    def resized(self, factor: float) -> "Friction":  # noqa: D102
        return Friction(int(np.clip(self.size + np.sign(factor - 1), 1, 3)))

    def __str__(self) -> str:
        return ("friction", "asymmetric friction", "Stribeck friction")[self.size - 1]


@dataclass(frozen=True)
class Knots:
    """W clip(u): a piecewise-linear input map, for an actuator's dead zone and saturation."""

    def add(self, site: Site) -> Ints:  # noqa: D102
        low, high = np.quantile(site.inputs.samples, [[0.35, 0.12], [0.65, 0.88]], axis=0).reshape(2, -1)
        return site.mix(site.graph.clip(np.tile(site.inputs.slots, 2), low, high, name="knots", learned=True))

    def resized(self, factor: float) -> "Knots":  # noqa: D102
        return self

    def __str__(self) -> str:
        return "input map"
