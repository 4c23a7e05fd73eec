"""What trainers minimise: a network's squared error, plus a ridge on its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from cerebel.network.jacobian import Differentiator
from cerebel.network.kernels import runs
from cerebel.network.network import Network, as_rows
from cerebel.support.arrays import Floats, Ints

_JACOBIAN_ENTRIES = 100_000  # about what the processor's cache holds


@dataclass(frozen=True)
class Free:
    """The parameters that training may move: their positions, and the pull of each towards a centre."""

    index: Ints
    centre: Floats
    ridge: Floats

    @classmethod
    def of(cls, network: Network, ridges: Mapping[str, float] | float = 0.0) -> "Free":
        """Free all learned parameters, or those named "layer" or "layer.array", pulled towards their present values."""
        if not isinstance(ridges, Mapping):
            index = network.parameter_index()
            return cls(index, network.parameters[index], np.full(len(index), ridges))
        ridge = np.full(len(network.parameters), np.nan)
        for key, weight in ridges.items():
            ridge[network.parameter_index(*key.split("."))] = weight
        index = np.flatnonzero(~np.isnan(ridge))
        return cls(index, network.parameters[index], ridge[index])


class Objective(ABC):
    """cost(theta) = (sum of squared residuals + sum of ridge (theta - centre)^2) / number of residuals.

    ``theta`` holds the free parameters, and ``start`` their present values.
    """

    start: Floats
    centre: Floats
    ridge: Floats
    n_residuals: int

    @abstractmethod
    def residuals(self, theta: Floats) -> Floats:
        """Prediction minus target, times any weights, shaped (row, output)."""

    @abstractmethod
    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Yield the transposed Jacobian (parameter, residual) and the residuals, a few rows at a time."""

    @abstractmethod
    def network_at(self, theta: Floats) -> Network:
        """The network with these values for its free parameters."""

    def error(self, theta: Floats) -> float:
        """The cost without its ridge."""
        residuals = self.residuals(theta).ravel()
        return float(residuals @ residuals) / self.n_residuals

    def cost(self, theta: Floats) -> float:
        """The cost, or infinity where the network overflows."""
        with np.errstate(over="ignore", invalid="ignore"):
            total = self.error(theta) + self.ridge @ (theta - self.centre) ** 2 / self.n_residuals
        return float(total) if np.isfinite(total) else np.inf

    def gradient(self, theta: Floats) -> Floats:
        """The gradient of the cost."""
        half = sum((block @ residuals for block, residuals in self.jacobian_blocks(theta)), self._pull(theta))
        return 2.0 * half / self.n_residuals

    def normal_equations(self, theta: Floats) -> tuple[Floats, Floats]:
        """Give H and g such that cost(theta + d) is about cost(theta) + 2 g.d + d.H.d."""
        with np.errstate(over="ignore", invalid="ignore"):
            square, slope = self._products(theta)
            curvature = square / self.n_residuals
            curvature.flat[:: len(theta) + 1] += self.ridge / self.n_residuals
            return curvature, (slope + self._pull(theta)) / self.n_residuals

    def _products(self, theta: Floats) -> tuple[Floats, Floats]:
        """J'J and J'r."""
        square, slope = np.zeros((len(theta), len(theta))), np.zeros(len(theta))
        for block, residuals in self.jacobian_blocks(theta):
            square += block @ block.T
            slope += block @ residuals
        return square, slope

    def _pull(self, theta: Floats) -> Floats:
        return self.ridge * (theta - self.centre)


def rows_per_block(entries_per_row: int) -> int:
    """How many rows of a Jacobian to form at once. Never a power of two, whose strides collide in the cache."""
    return int(np.clip(_JACOBIAN_ENTRIES // max(entries_per_row, 1) // 128, 3, 16)) * 128 - 8


def substitute(network: Network, index: Ints, values: Floats) -> Floats:
    """The network's parameters with ``values`` in place at ``index``."""
    parameters = network.parameters.copy()
    parameters[index] = values
    return parameters


class StaticError(Objective):
    """The error of a static network on inputs (n, n_inputs) and targets (n, n_outputs).

    ``weights``, shaped (n, 1) or like the targets, multiply the residuals.
    """

    def __init__(
        self, network: Network, inputs: Floats, targets: Floats, free: Free | None = None, weights: Floats | None = None
    ) -> None:
        self.network, self.free = network, free or Free.of(network)
        self.inputs, self.targets = as_rows(inputs, network.n_inputs), as_rows(targets, network.n_outputs)
        self.weights = None if weights is None else np.broadcast_to(weights, self.targets.shape)
        self.start, self.centre, self.ridge = network.parameters[self.free.index], self.free.centre, self.free.ridge
        self.n_residuals = self.targets.size
        self._differentiate = Differentiator(network, network.outputs, self.free.index)
        self._latest = np.full_like(self.start, np.nan), self.targets

    def residuals(self, theta: Floats) -> Floats:  # noqa: D102
        # Trainers differentiate at the point that they last tried.
        if not np.array_equal(theta, self._latest[0]):
            network, residuals = self.network, np.empty_like(self.targets)
            parameters = substitute(network, self.free.index, theta)
            runs.evaluate(network.code, parameters, self.inputs, network.outputs, residuals)
            residuals -= self.targets
            self._latest = theta.copy(), residuals if self.weights is None else residuals * self.weights
        return self._latest[1]

    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:  # noqa: D102
        residuals = self.residuals(theta)
        for rows, slopes in self._slopes(theta):
            for output, block in enumerate(slopes):
                yield block if self.weights is None else block * self.weights[rows, output], residuals[rows, output]

    def _slopes(self, theta: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield a few rows at a time, with their outputs' derivatives (output, parameter, row)."""
        parameters = substitute(self.network, self.free.index, theta)
        size = rows_per_block(len(theta) * self.network.n_outputs)
        for first in range(0, len(self.inputs), size):
            rows = slice(first, first + size)
            yield rows, self._differentiate(parameters, self.inputs[rows])

    def _products(self, theta: Floats) -> tuple[Floats, Floats]:
        """Each output's products leave out the other outputs' own parameters, whose columns are zero."""
        owners = self._owners()
        if (owners <= 0).all():
            return super()._products(theta)
        used = [np.flatnonzero((owners < 0) | (owners == output)) for output in range(self.network.n_outputs)]
        parts = [np.zeros((len(columns), len(columns))) for columns in used]
        square, slope = np.zeros((len(theta), len(theta))), np.zeros(len(theta))
        for (block, residuals), (columns, part) in zip(
            self.jacobian_blocks(theta), cycle(zip(used, parts, strict=True))
        ):
            block = block[columns]
            part += block @ block.T
            slope[columns] += block @ residuals
        for columns, part in zip(used, parts, strict=True):
            square[np.ix_(columns, columns)] += part
        return square, slope

    def _owners(self) -> Ints:
        """For each free parameter in a final affine or blend layer, the one output that it moves; for others, -1."""
        network, owners = self.network, np.full(len(self.network.parameters), -1)
        last = network.layers[-1]
        if last.kind in ("affine", "blend") and np.array_equal(network.outputs, np.arange(*network.first_slots[-2:])):
            axis = int(last.kind == "blend")
            own = np.concatenate([np.indices(array.shape)[axis].ravel() for array in last.arrays.values()])
            owners[-len(own) :] = own
        return owners[self.free.index]

    def network_at(self, theta: Floats) -> Network:  # noqa: D102
        return self.network.with_parameters(substitute(self.network, self.free.index, theta))
