"""Which values each slot takes, and which of them matter."""

import numpy as np

from cerebel.network import Layer, Network
from cerebel.support.arrays import Floats

_FADED = 22.0  # exp(-22) is below the last bit of a wide integer
_MATTERING = {"tanh": (-_FADED / 2, _FADED / 2), "decay": (-np.inf, _FADED), "exp": (-_FADED * 4, np.inf)}
_ALL = (-np.inf, np.inf)


class Ranges:
    """Evaluates a network on the rows ``given``, (n, n_inputs + n_states), keeping each slot's ``samples``."""

    def __init__(self, network: Network, given: Floats, room: float) -> None:
        self.samples = network.evaluate(given, np.arange(network.first_slots[-1])).T
        self._room = room
        self._constants = {
            int(first) + i: value
            for layer, first in zip(network.layers, network.first_slots, strict=False)
            if layer.kind == "constant"
            for i, value in enumerate(layer["values"])
        }
        # Past these bounds a slot may saturate freely, since all that read it saturate too.
        self._useful = np.tile(_ALL[::-1], (len(self.samples), 1))
        self._useful[network.outputs] = self._useful[network.next_state] = _ALL
        for layer, first in reversed(list(zip(network.layers, network.first_slots, strict=False))):
            needs = np.broadcast_to(
                self._needs(layer, self._useful[first : first + layer.width]), (len(layer.inputs), 2)
            )
            np.minimum.at(self._useful[:, 0], layer.inputs, needs[:, 0])
            np.maximum.at(self._useful[:, 1], layer.inputs, needs[:, 1])

    def _needs(self, layer: Layer, useful: Floats) -> Floats:
        """The useful bounds of a layer's inputs, (n, 2) or (2,), from those of its results."""
        useful = np.where(useful[:, :1] <= useful[:, 1:], useful, _ALL)
        if layer.kind == "scale" and layer["gain"].all():
            with np.errstate(over="ignore"):
                return np.sort((useful - layer["offset"][:, None]) / layer["gain"][:, None])
        if layer.kind == "clip":
            return useful.clip(layer["low"][:, None], layer["high"][:, None])
        if layer.op in ("minimum", "maximum"):
            extreme, unbounded = (np.minimum, np.inf) if layer.op == "minimum" else (np.maximum, -np.inf)
            others = [self._constants.get(int(slot), unbounded) for slot in np.roll(layer.inputs, layer.width)]
            return extreme(np.tile(useful, (2, 1)), np.array(others)[:, None])
        if layer.op == "multiply" and (layer.inputs == np.roll(layer.inputs, layer.width)).all():
            return np.tile(np.sqrt(np.abs(useful[:, 1:])) * [-1, 1], (2, 1))
        if layer.kind == "softmin":
            least = _finite(self.samples[layer.inputs].min(axis=0))
            return np.array([-np.inf, least.max() + np.ptp(least) + _FADED])
        return np.array(_MATTERING.get(layer.op, _ALL))

    def with_room(self, samples: Floats) -> Floats:
        """The range of some samples, widened about its middle. A value that never moved gets a range of its size."""
        low, high = _finite(samples).min(), _finite(samples).max()
        half = (high - low) / 2 if high - low > 1e-12 * abs(high) else abs(high) or 1.0
        return (low + high) / 2 + self._room * half * np.array([-1.0, 1.0])

    def of(self, slot: int, bounds: tuple[float, float] = _ALL) -> Floats:
        """The range, (2,), that a slot's integer must cover, given ``bounds`` that it cannot pass."""
        return self.with_room(self.samples[slot]).clip(*np.sort(self._useful[slot])).clip(*bounds)


def _finite(samples: Floats) -> Floats:
    kept = samples[np.isfinite(samples)].clip(-1e60, 1e60)
    return kept if len(kept) else np.zeros(1)
