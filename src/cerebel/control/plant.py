"""What a controller drives: a short Python function, or a fitted model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks
from cerebel.control.arithmetic import Function
from cerebel.models.model import Model
from cerebel.network import Graph, Network
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError, unknown_name


@dataclass(frozen=True, eq=False)
class Plant:
    """A system to simulate. ``dataclasses.replace`` gives a variant without compiling again.

    Attributes
    ----------
    dynamics
        ``dynamics(t, x, u, p, out)`` writes dx/dt into ``out``. If ``discrete``, it changes ``out`` from the present
        state to the next. It may draw from ``np.random``, which each run seeds.
    states
        Each state's name and starting value, in the order of ``x``.
    inputs
        The names of ``u``, as text or as ``Channel`` objects with units.
    outputs
        What the sensors read. Without ``measure`` these name states; the default is all of them.
    parameters
        Names and values, in the order of ``p``. An array, such as a map, takes as many places as it has entries.
    measure
        ``measure(t, x, u, p, out)`` writes the outputs. ``u`` is the input of the row before.
    limits
        Where the actuators saturate: (low, high), or one pair for each input.
    feedthrough
        Whether a row's outputs are read after that row's input has acted, as in a model with lag 0.
    start, values, sensed
        Derived: ``x`` at the start, ``p``, and the states that are outputs if there is no ``measure``.
    """

    dynamics: Function | Network
    states: Mapping[str, float]
    inputs: Any
    outputs: Any = None
    parameters: Mapping[str, ArrayLike] = field(default_factory=dict)
    measure: Function | None = None
    limits: Any = None
    discrete: bool = False
    sample_time: float | None = None
    feedthrough: bool = False
    start: Floats = field(init=False, repr=False)
    values: Floats = field(init=False, repr=False)
    sensed: Ints = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.states, Mapping) or not isinstance(self.parameters, Mapping):
            raise InputError("A plant's states and parameters are mappings from names to values.")
        inputs = checks.channels(self.inputs)
        outputs = checks.channels(self.states if self.outputs is None else self.outputs)
        if not (inputs and outputs):
            raise InputError("A plant needs at least one input and one output.")
        checks.channels(inputs + outputs)
        vars(self).update(
            inputs=inputs,
            outputs=outputs,
            limits=checks.bounds(self.limits, len(inputs)),
            start=checks.each("The starting state", list(self.states.values()), len(self.states)),
            values=np.concatenate([[], *map(np.ravel, self.parameters.values())]),
            sensed=_positions("state", [] if self.measure else [c.name for c in outputs], list(self.states)),
        )

    def place(self, parameter: str) -> int:
        """Where a parameter starts in ``p``."""
        before = _positions("parameter", [parameter], list(self.parameters))[0]
        return sum(map(np.size, list(self.parameters.values())[:before]))

    def with_parameters(self, **values: ArrayLike) -> "Plant":
        """The same plant with other values for some parameters."""
        for name in values:
            self.place(name)
        return replace(self, parameters={**self.parameters, **values})

    @classmethod
    def from_model(cls, model: Model, state: ArrayLike | None = None, limits: ArrayLike | None = None) -> "Plant":
        """Use a fitted model, from ``state`` (such as ``model.stepper(inputs, outputs).state``) or from rest."""
        network = model.network
        state = model.rest() if state is None else checks.each("The state", state, network.n_states)
        if network.feedthrough:
            kept, advance = _outputs_after(network)
        else:
            kept, advance = _outputs_before(network)
        idle = [np.clip(0.0, channel.low, channel.high) for channel in model.inputs]
        start = network.evaluate([[*idle, *state]], kept)[0]
        names = [*model.output_names, *(f"hidden state {i}" for i in range(len(kept) - network.n_outputs))]
        return cls(
            advance,
            dict(zip(names, start, strict=True)),
            model.inputs,
            model.outputs,
            limits=limits,
            discrete=True,
            sample_time=model.sample_time,
            feedthrough=network.feedthrough,
        )


def _positions(what: str, names: list[str], known: list[str]) -> Ints:
    for name in names:
        if name not in known:
            raise unknown_name(what, name, known)
    return np.array([known.index(name) for name in names], dtype=np.int64)


def _outputs_after(network: Network) -> tuple[Ints, Network]:
    """Give the slots to carry between rows, outputs first, and a static network from inputs and those to the next."""
    kept = np.concatenate([network.outputs, network.state_slots])
    graph = Graph(network.n_inputs + len(kept))
    following = graph.apply(network, graph.inputs[: network.n_inputs], graph.inputs[network.row_width :])
    return kept, graph.build(np.concatenate(following))


def _outputs_before(network: Network) -> tuple[Ints, Network]:
    """The same, for outputs that are known before the row's inputs. A row is cut where its inputs first matter.

    What was computed before the cut is carried over, so that the model is still evaluated only once a row.
    """
    late = network.affected_by(np.arange(network.n_inputs))
    spans = [slice(*pair) for pair in zip(network.first_slots, network.first_slots[1:], strict=False)]
    waiting = [(layer, span) for layer, span in zip(network.layers, spans, strict=True) if late[span].any()]
    read = np.concatenate([network.next_state, *(layer.inputs for layer, _ in waiting)])
    kept = np.concatenate([network.outputs, np.setdiff1d(read[~late[read]], network.outputs)])
    graph = Graph(network.n_inputs + len(kept))
    inputs, slots = graph.inputs[: network.n_inputs], np.zeros(len(late), dtype=np.int64)
    slots[: network.n_inputs], slots[kept] = inputs, graph.inputs[network.n_inputs :]
    for layer, span in waiting:
        slots[span] = graph.append(replace(layer, inputs=slots[layer.inputs]))
    early = replace(network, outputs=kept, initialiser=None)
    return kept, graph.build(graph.apply(early, inputs, slots[network.next_state])[0])
