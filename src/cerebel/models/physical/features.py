"""The features that mechanics suggests for some inputs, and the layers that compute them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cerebel.logs.derived import full_turn, smooth_sign, started_from_inputs
from cerebel.network import Channel, Graph, Network
from cerebel.network.running import run_from_inputs
from cerebel.support.arrays import Floats, Ints

_ANGLE_NAME = re.compile(r"^q_?\d*$|(_|\b)(rad|deg)$|(?<![a-z])(theta|phi|psi|angle|yaw|pitch|roll|position)(?![a-z])")
_RATE_NAME = re.compile(r"dot|vel|rate|acc|speed|[_/]s2?$")
_SIGN_WIDTHS = (0.003, 0.015, 0.1)  # as shares of the largest size
_DERIVATIVE_SPANS = (1, 3)  # rows; the longer one is less noisy and later
_MOST_ANGLES_SUMMED = 3
_LARGEST_ANGLE = 50.0  # radians


@dataclass(frozen=True, order=True)
class Signal:
    """An input column, differenced ``order`` times over ``span`` rows."""

    column: int
    order: int = 0
    span: int = 1


@dataclass(frozen=True, order=True)
class Feature:
    """function(sum of gains times signals), where the function is "plain", "sign", "sin" or "cos"."""

    function: str
    signals: tuple[Signal, ...]
    gains: tuple[float, ...]


def signal_network(signals: Sequence[Signal], n_inputs: int) -> Network:
    """Map the inputs to ``signals``, by causal differences."""
    graph = Graph(n_inputs)
    made = {Signal(column, 0, span): x for column, x in enumerate(graph.inputs) for span in _DERIVATIVE_SPANS}
    for wanted in signals:
        for order in range(1, wanted.order + 1):
            if (signal := Signal(wanted.column, order, wanted.span)) not in made:
                x = made[Signal(wanted.column, order - 1, wanted.span)]
                made[signal] = graph.combine("subtract", x, graph.delay_line(x, wanted.span)[-1], name="difference")[0]
    network = graph.build([made[signal] for signal in signals])
    return started_from_inputs(network, max(signal.order * signal.span for signal in signals))


def signal_values(signals: Sequence[Signal], records: Sequence[Floats]) -> Floats:
    """Evaluate signals over records of inputs, laid end to end."""
    network = signal_network(signals, records[0].shape[1])
    return np.vstack([run_from_inputs(network, record) for record in records])


def add_features(graph: Graph, features: Sequence[Feature], slot_of: dict[Signal, int]) -> Ints:
    """Add the layers that compute ``features`` from signals."""
    slots = np.empty(len(features), dtype=np.int64)
    for function, width in dict.fromkeys((feature.function, len(feature.signals)) for feature in features):
        chosen = [i for i, f in enumerate(features) if (f.function, len(f.signals)) == (function, width)]
        read, gains = (
            [[slot_of[s] for s in features[i].signals] for i in chosen],
            np.array([features[i].gains for i in chosen]),
        )
        if function == "sign":
            slots[chosen] = smooth_sign(graph, np.ravel(read), 1.0 / gains.ravel())
            continue
        total = graph.combine(
            "add", *(graph.scale(x, gain) for x, gain in zip(np.transpose(read), gains.T, strict=True))
        )
        slots[chosen] = total if function == "plain" else graph.function(function, total, name=function)
    return slots


class Roles:
    """Which inputs are angles, and which have their rate of change among the other inputs."""

    def __init__(self, channels: Sequence[Channel], records: Sequence[Floats]) -> None:
        self.channels = channels
        self.varying = [i for i, channel in enumerate(channels) if channel.high > channel.low]
        rate_of = _rates(max(records, key=len)[:20_000], self.varying)
        self.has_rate = set(rate_of)
        self.turns = [
            i for i in self.varying if self.radians(i) * max(-channels[i].low, channels[i].high) < _LARGEST_ANGLE
        ]
        self.angles = [i for i in self.turns if self._named_angle(i) or (i in rate_of and i not in rate_of.values())]

    def radians(self, column: int) -> float:
        """The radians in one of a column's units, were it an angle."""
        channel = self.channels[column]
        return 2 * np.pi / full_turn("deg" if channel.name.lower().endswith("deg") else channel.unit)

    def _named_angle(self, column: int) -> bool:
        words = [self.channels[column].name.lower(), self.channels[column].unit.lower()]
        return any(map(_ANGLE_NAME.search, words)) and not any(map(_RATE_NAME.search, words))

    def signals(self, derivatives: bool) -> list[Signal]:
        """The inputs and, if wanted, the derivatives that are not among them, down to an angle's acceleration."""
        missing = [i for i in self.varying if derivatives and i not in self.has_rate]
        derived = [
            Signal(i, order, span)
            for i in missing
            for order in (1, 2)[: 1 + (i in self.angles)]
            for span in _DERIVATIVE_SPANS
        ]
        return [Signal(i) for i in range(len(self.channels))] + derived

    def features(self, signals: Sequence[Signal], values: Floats) -> list[Feature]:
        """Each signal, the signs of speeds, and the sines and cosines of angles and of sums of neighbouring ones."""
        features = []
        for signal, column in zip(signals, values.T, strict=True):
            if np.ptp(column) == 0:
                continue
            features.append(Feature("plain", (signal,), (1.0 / float(np.sqrt(np.mean(column**2))),)))
            if column.min() < 0 < column.max() and signal.order == (signal.column in self.angles):
                features += [
                    Feature("sign", (signal,), (1.0 / (w * float(np.abs(column).max())),)) for w in _SIGN_WIDTHS
                ]
        angles = self.angles or self.turns
        for first in range(len(angles)):
            for last in range(first, min(len(angles), first + _MOST_ANGLES_SUMMED)):
                summed = angles[first : last + 1]
                arguments = tuple(map(Signal, summed)), tuple(map(self.radians, summed))
                features += [Feature("sin", *arguments), Feature("cos", *arguments)]
        return features


def _rates(inputs: Floats, columns: list[int]) -> dict[int, int]:
    """For each column whose change follows another column, that other."""
    if len(inputs) < 50 or len(columns) < 2:
        return {}
    chosen = inputs[:, columns]
    change, level = np.diff(chosen, axis=0), chosen[1:] + chosen[:-1]
    change, level = ((x - x.mean(axis=0)) / x.std(axis=0).clip(1e-300) for x in (change, level))
    correlation = change.T @ level / len(change)
    return {columns[i]: columns[row.argmax()] for i, row in enumerate(correlation) if row.max() > 0.7}
