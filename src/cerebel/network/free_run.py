"""The free-run error of a dynamic network, differentiated by forward sensitivities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cerebel.network.jacobian import NOTHING, Differentiator
from cerebel.network.kernels import runs
from cerebel.network.kernels.sensitivities import UNAFFECTED, propagate
from cerebel.network.network import Network
from cerebel.network.objective import Free, Objective, rows_per_block, substitute
from cerebel.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Segments:
    """Stretches of a table over which a network runs freely. They may overlap.

    Attributes
    ----------
    inputs, outputs
        The table, (n, n_inputs) and (n, n_outputs). A missing output is NaN, and is not scored.
    starts, lengths
        Each stretch's first row and row count. The initialiser reads the rows before the start, which must be whole.
    weights
        Optional factors on the residuals, shaped like ``outputs``.
    """

    inputs: Floats
    outputs: Floats
    starts: Ints
    lengths: Ints
    weights: Floats | None = None

    @cached_property
    def bounds(self) -> Ints:
        """Where each stretch starts once all are laid end to end, and then their total length."""
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def rows(self) -> Ints:
        """The rows of the table that the stretches cover, end to end."""
        return np.repeat(self.starts - self.bounds[:-1], self.lengths) + np.arange(self.bounds[-1])

    def histories(self, warmup: int) -> Floats:
        """What an initialiser reads before each stretch, (stretch, warmup * row width)."""
        if (self.starts < warmup).any() or (self.starts + self.lengths > len(self.inputs)).any():
            raise ValueError("A segment, or its history, lies outside the table.")
        before = self.starts[:, None] + np.arange(-warmup, 0)
        rows = np.concatenate([self.inputs[before], self.outputs[before]], axis=2)
        return rows.reshape(len(rows), warmup * rows.shape[2])

    def simulate(self, network: Network) -> Floats:
        """The network's outputs over the stretches, end to end."""
        return self.trajectory(network, keep_states=False)[0]

    def trajectory(self, network: Network, keep_states: bool = True) -> tuple[Floats, Floats]:
        """As ``simulate``, but also giving the state before each row."""
        history, start, n = self.histories(network.warmup), network.initialiser, self.bounds[-1]
        state = start.evaluate(history) if start else np.zeros((len(history), network.n_states))
        outputs, states = np.empty((n, network.n_outputs)), np.empty((n, network.n_states * keep_states))
        runs.run_segments(
            network.code, network.parameters, self.inputs, self.starts, self.bounds, state, outputs, states
        )
        return outputs, states


class FreeRunError(Objective):
    """The error of a network that runs freely over each of ``segments``, starting from its initialiser.

    ``theta`` holds the network's free parameters and then its initialiser's (default: all that are learned).
    """

    def __init__(
        self, network: Network, segments: Segments, free: Free | None = None, initialiser_free: Free | None = None
    ) -> None:
        self.network, self.segments = network, segments
        self._starter = network.initialiser
        own = free or Free.of(network)
        starter_free = Free(NOTHING, np.empty(0), np.empty(0))
        self.start = network.parameters[own.index]
        if self._starter:
            starter_free = initialiser_free or Free.of(self._starter)
            self.start = np.concatenate([self.start, self._starter.parameters[starter_free.index]])
            self._differentiate_starter = Differentiator(self._starter, self._starter.outputs, starter_free.index)
        self.index, self._starter_index = own.index, starter_free.index
        self.centre = np.concatenate([own.centre, starter_free.centre])
        self.ridge = np.concatenate([own.ridge, starter_free.ridge])

        rows = segments.rows
        self._histories, self._inputs = segments.histories(network.warmup), segments.inputs[rows]
        scored = ~np.isnan(segments.outputs[rows])
        self._targets = np.where(scored, segments.outputs[rows], 0.0)
        self._weights = scored * (1.0 if segments.weights is None else segments.weights[rows])
        self.n_residuals = max(1, int(np.count_nonzero(self._weights)))
        self._segment_at = np.full(len(rows), -1)
        self._segment_at[segments.bounds[:-1]] = np.arange(len(segments.starts))
        self._plan_sensitivities()
        self._latest = np.full_like(self.start, np.nan), self._targets, self._targets

    def _plan_sensitivities(self) -> None:
        """Only computed slots need a backward pass. A delayed state's sensitivity is a copy, and an input has none."""
        network = self.network
        results = np.concatenate([network.next_state, network.outputs])
        moving = Differentiator(network, NOTHING, self.index, network.state_slots).wanted
        seeds = np.unique(results[(results >= network.first_slots[0]) & moving[results]])
        carried_row = np.full(network.first_slots[-1], UNAFFECTED)
        carried_row[np.concatenate([network.state_slots, seeds])] = np.arange(network.n_states + len(seeds))
        self._sources = carried_row[results]
        self._differentiate = Differentiator(network, seeds, self.index, network.state_slots)

    def parameters_at(self, theta: Floats) -> Floats:
        """All of the network's own parameters, given the free ones."""
        return substitute(self.network, self.index, theta[: len(self.index)])

    def _starter_parameters(self, starter: Network, theta: Floats) -> Floats:
        return substitute(starter, self._starter_index, theta[len(self.index) :])

    def residuals(self, theta: Floats) -> Floats:  # noqa: D102
        # Trainers differentiate at the point that they last tried.
        if not np.array_equal(theta, self._latest[0]):
            network, segments, starter = self.network, self.segments, self._starter
            state = np.zeros((len(segments.starts), network.n_states))
            if starter:
                parameters = self._starter_parameters(starter, theta)
                runs.evaluate(starter.code, parameters, self._histories, starter.outputs, state)
            outputs, states = np.empty_like(self._targets), np.empty((len(self._targets), network.n_states))
            parameters = self.parameters_at(theta)
            runs.run_segments(
                network.code, parameters, segments.inputs, segments.starts, segments.bounds, state, outputs, states
            )
            with np.errstate(over="ignore", invalid="ignore"):
                self._latest = theta.copy(), (outputs - self._targets) * self._weights, states
        return self._latest[1]

    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:  # noqa: D102
        residuals, parameters, network = self.residuals(theta), self.parameters_at(theta), self.network
        states, n_seeds = self._latest[2], len(self._differentiate.seeds)
        carried = np.zeros((network.n_states + n_seeds, len(theta)))
        size = rows_per_block(len(theta) * max(n_seeds, network.n_outputs))
        for first in range(0, len(residuals), size):
            rows = slice(first, first + size)
            local = self._differentiate(parameters, self._inputs[rows], states[rows])
            earliest, last = np.searchsorted(self.segments.bounds[:-1], [first, first + size])
            initial = self._initial_sensitivities(theta, self._histories[earliest:last])
            jacobian = np.empty((*residuals[rows].shape, len(theta)))
            segment = self._segment_at[rows] - earliest
            propagate(local, self._sources, segment, initial, self._weights[rows], carried, jacobian)
            yield jacobian.reshape(-1, len(theta)).T, residuals[rows].ravel()

    def _initial_sensitivities(self, theta: Floats, histories: Floats) -> Floats:
        initial = np.zeros((len(histories), self.network.n_states, len(theta)))
        if self._starter and len(self._starter_index) and len(histories):
            slopes = self._differentiate_starter(self._starter_parameters(self._starter, theta), histories)
            initial[:, :, len(self.index) :] = slopes.transpose(2, 0, 1)
        return initial

    def network_at(self, theta: Floats) -> Network:  # noqa: D102
        starter = self._starter and self._starter.with_parameters(self._starter_parameters(self._starter, theta))
        return replace(self.network.with_parameters(self.parameters_at(theta)), initialiser=starter)
