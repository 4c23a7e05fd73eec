"""One view of everything that exports to C: static models, models with state, and controllers."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from cerebel.control.controller import Controller
from cerebel.models.convert import as_model
from cerebel.network import Channel, Graph, Network
from cerebel.support.arrays import Floats


class Start(NamedTuple):
    """A C function that sets the state: its network, the C expression for each input, and its parameters."""

    network: Network
    arguments: list[str]
    parameters: list[str]


@dataclass(frozen=True)
class Subject:
    """A network, with the names of the C arrays that its step reads (``groups``) and writes (``result``)."""

    kind: Literal["static", "dynamic", "controller"]
    source: Any
    groups: dict[str, tuple[Channel, ...]]
    result: str
    outputs: tuple[Channel, ...]

    @classmethod
    def of(cls, source: Any) -> "Subject":
        """Describe a controller, a model, or a fitted estimator or pipeline."""
        if isinstance(source, Controller):
            groups = {"reference": source.references * (source.preview + 1), "measured": source.measured}
            return cls("controller", source, groups, "command", source.commands)
        model = as_model(source)
        return cls("dynamic" if model.network.n_states else "static", model, {"in": model.inputs}, "out", model.outputs)

    def with_true_ranges(self, seen: Floats) -> "Subject":
        """Replace each output range that plainly does not hold the outputs ``seen``, (n, n_outputs).

        A fitted model's ranges come from data. Those of a hand-written system are often just its editor's default.
        """
        if any(layer.name == "restore" for layer in self.network.layers) or not np.isfinite(seen).all():
            return self
        wrong = np.quantile(np.abs(seen - middles(self.outputs)), 0.8, axis=0) > 2 * spans(self.outputs)
        found = [Channel.covering(c.name, values, c.unit) for c, values in zip(self.outputs, seen.T, strict=True)]
        return replace(
            self, outputs=tuple(new if w else old for new, old, w in zip(found, self.outputs, wrong, strict=True))
        )

    @property
    def network(self) -> Network:
        """The arithmetic of one step."""
        return self.source.network

    @property
    def inputs(self) -> tuple[Channel, ...]:
        """A channel for each input of the network."""
        return sum(self.groups.values(), ())

    @property
    def classes(self) -> tuple[Any, ...]:
        """A classifier's labels."""
        return getattr(self.source, "classes", ())

    @property
    def arguments(self) -> list[str]:
        """The C expression for each input of the network."""
        return [f"{array}[{i}]" for array, channels in self.groups.items() for i in range(len(channels))]

    @property
    def starts(self) -> dict[str, Start]:
        """The functions that set the state, by name."""
        network = self.network
        if self.kind == "controller":
            present = [f"command[{i}]" for i in range(network.n_outputs)]
            return {"init": Start(self.initialiser, [], []), "start": Start(self.source.handover, present, ["command"])}
        widths = {"in": network.n_inputs, "out": network.n_outputs}
        past = [f"{array}[{k * n + i}]" for k in range(network.warmup) for array, n in widths.items() for i in range(n)]
        return {"init": Start(self.initialiser, past, list(widths))} if network.n_states else {}

    @property
    def initialiser(self) -> Network:
        """The network from past rows to the state, even where that is simply zero."""
        graph = Graph(0)
        return self.network.initialiser or graph.build(graph.constant(np.zeros(self.network.n_states)))


def middles(channels: tuple[Channel, ...]) -> Floats:
    """The middle of each range."""
    return np.array([channel.low / 2 + channel.high / 2 for channel in channels])


def spans(channels: tuple[Channel, ...]) -> Floats:
    """The width of each range; for a channel that never changed, its size, or failing that 1."""
    return np.array([channel.high - channel.low or abs(channel.high) or 1.0 for channel in channels])
