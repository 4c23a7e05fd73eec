"""A control law with its names, timing and limits: what is simulated, saved and exported."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks, tracing
from cerebel.control.arithmetic import Function, call
from cerebel.control.compaction import compact
from cerebel.control.loop import restrain
from cerebel.network import Graph, Network, Stepper, file
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Law:
    """A function, and the numbers that it works on.

    Attributes
    ----------
    function
        ``function(reference, measured, p, state, command, networks)`` updates ``state`` and writes ``command``, which
        arrives holding the last command as it was applied, after the limits. ``reference`` is (preview + 1, n), this
        row first. Write plain scalar arithmetic, with ``np.fmin``, ``np.fmax``, ``np.sign`` and ``np.tanh`` in place of
        branches on data. Branches and loops on ``p`` and on lengths are fine, and ``np.empty(n, command.dtype)`` gives
        room to work in.
    parameters, state
        ``p``, and the state to start from.
    networks
        Static networks, or the models or fitted estimators that hold them, for ``call(networks, index, inputs)``.
    """

    function: Function
    parameters: Any = ()
    state: Any = ()
    networks: Sequence[Any] = ()

    def __post_init__(self) -> None:
        vars(self).update(
            parameters=checks.each("The law's parameters", self.parameters, np.size(self.parameters)),
            state=checks.each("The law's state", self.state, np.size(self.state)),
            networks=tuple(map(static_network, self.networks)),
        )

    @classmethod
    def of_network(cls, network: Network, state: ArrayLike) -> "Law":
        """Use a static network from (reference, measured, command, state) to (command, next state)."""
        return cls(_replay, state=state, networks=[network])


def static_network(source: Any) -> Network:
    """Take the network from a model or a fitted estimator. It must have no state."""
    network = getattr(source, "network_", getattr(source, "network", source))
    if not isinstance(network, Network) or network.n_states:
        raise InputError(f"A law can call only a fitted network without state, not {source!r}.")
    return network


@dataclass(frozen=True, eq=False, repr=False)
class Controller:
    """Maps references and measurements to commands, once every ``sample_time`` seconds.

    Use ``dataclasses.replace`` to change a field.

    Attributes
    ----------
    references, measured, commands
        Names, as text or ``Channel`` objects. They become tuples of channels.
    limits
        (low, high), or one pair for each command. They become (n_commands, 2), infinite where there is no limit.
    rate_limits
        The fastest change of each command, in its units per second.
    preview
        How many rows of the reference it reads beyond the present one.
    lag
        0 if the command u[k] is computed from the output y[k]; 1 if from y[k-1].
    """

    law: Law
    references: Any
    measured: Any
    commands: Any
    sample_time: float
    limits: Any = None
    rate_limits: Any = None
    preview: int = 0
    lag: int = 0
    description: str = ""

    def __post_init__(self) -> None:
        if not (commands := checks.channels(self.commands)):
            raise InputError("A controller needs at least one command.")
        rates = np.inf if self.rate_limits is None else self.rate_limits
        vars(self).update(
            references=checks.channels(self.references),
            measured=checks.channels(self.measured),
            commands=commands,
            sample_time=checks.positive("The sample time", self.sample_time),
            limits=checks.bounds(self.limits, len(commands)),
            rate_limits=checks.each("rate_limits", rates, len(commands), endless=True),
            preview=checks.whole("preview", self.preview),
            lag=checks.whole("lag", self.lag),
        )
        if not (self.rate_limits > 0).all():
            raise InputError(f"rate_limits must be positive, not {self.rate_limits.tolist()}.")

    def __repr__(self) -> str:
        measured, commands = (", ".join(c.name for c in group) for group in (self.measured, self.commands))
        return f"Controller({self.description or 'law'}; {measured} -> {commands}; every {self.sample_time:g} s)"

    @property
    def _sizes(self) -> tuple[int, int, int, int]:
        """How many references, measurements, commands and states the law reads."""
        return (self.preview + 1) * len(self.references), len(self.measured), len(self.commands), len(self.law.state)

    @cached_property
    def _traced_law(self) -> Network:
        """A static network from those four to the commands, before any limit, and the law's next state."""

        def run(reference: Any, measured: Any, command: Any, state: Any, networks: Any = ()) -> list[Any]:
            rows = reference.reshape(self.preview + 1, len(self.references))
            function = getattr(self.law.function, "py_func", self.law.function)
            function(rows, measured, self.law.parameters.copy(), state, command, networks)
            return [*command, *state]

        if self.law.function is _replay:
            return static_network(self.law.networks[0])
        return tracing.trace(run, *self._sizes, networks=self.law.networks)

    @cached_property
    def network(self) -> Network:
        """The whole controller, from reference rows then measurements to commands.

        Its state is the last command, the handover weight, and then the law's own. See ``initial_state``.
        """
        n_references, n_measured, n, n_states = self._sizes
        graph = Graph(n_references + n_measured)
        held, state = graph.state(n + 1), graph.state(n_states)
        results = graph.apply(self._traced_law, [*graph.inputs, *held[:n], *state])[0]
        command, memory = tracing.symbols(graph, results[:n]), tracing.symbols(graph, held)
        restrain(command, memory, self.limits, self.rate_limits * self.sample_time)
        graph.set_next([*held, *state], [*tracing.slots(graph, memory), *results[n:]])
        start = Graph(0)
        initialiser = start.build(start.constant(self.initial_state()))
        return compact(graph.build(tracing.slots(graph, command), initialiser))

    @cached_property
    def handover(self) -> Network:
        """A static network from the present command to the state that starts from it without a bump."""
        graph = Graph(len(self.commands))
        present, memory = tracing.symbols(graph, graph.inputs), np.zeros(len(self.commands) + 1)
        restrain(present, memory.astype(object), self.limits, np.full(len(present), np.inf))
        return graph.build([*tracing.slots(graph, present), *graph.constant([1.0, *self.law.state])])

    def initial_state(self, command: ArrayLike | None = None) -> Floats:
        """The state of ``network`` at the start.

        Given the present ``command``, the controller repeats it first and hands over to its law within 16 rows.
        """
        present = 0.0 if command is None else checks.each("The present command", command, len(self.commands))
        return np.concatenate([np.clip(present, *self.limits.T), [command is not None], self.law.state])

    def stepper(self, command: ArrayLike | None = None) -> Callable[[ArrayLike, ArrayLike], Floats]:
        """Give ``step(reference, measured) -> commands``, which keeps the state between calls.

        ``reference`` is (preview + 1, n_references), or flat. Give the present ``command`` to start without a bump.
        """
        advance, expected = Stepper(self.network, self.initial_state(command)), self._sizes[:2]

        def step(reference: ArrayLike, measured: ArrayLike) -> Floats:
            given = np.ravel(reference), np.ravel(measured)
            if (sizes := (len(given[0]), len(given[1]))) != expected:
                raise InputError(f"Expected {expected} reference and measured values, but got {sizes}.")
            return advance(np.concatenate(given))

        return step

    def to_document(self) -> file.Document:
        """Give the fields of its file."""
        return {
            "description": self.description,
            **{key: [asdict(c) for c in getattr(self, key)] for key in ("references", "measured", "commands")},
            "sample_time": self.sample_time,
            "preview": self.preview,
            "lag": self.lag,
            "low": _without_infinity(self.limits[:, 0]),
            "high": _without_infinity(self.limits[:, 1]),
            "rate_limits": _without_infinity(self.rate_limits),
            "state": self.law.state.tolist(),
            "law": file.network_document(self._traced_law),
        }

    @classmethod
    def from_document(cls, document: file.Document) -> "Controller":
        """Rebuild a controller from the fields of its file."""
        network = file.read_network(file.typed(document, "law", dict))
        controller = cls(
            Law(_replay, state=_numbers(document, "state", np.nan), networks=[network]),
            file.read_channels(document, "references"),
            file.read_channels(document, "measured"),
            file.read_channels(document, "commands"),
            file.typed(document, "sample_time", int, float),
            list(zip(_numbers(document, "low", -np.inf), _numbers(document, "high", np.inf), strict=True)),
            _numbers(document, "rate_limits", np.inf),
            file.typed(document, "preview", int),
            file.typed(document, "lag", int),
            file.typed(document, "description", str),
        )
        if (network.n_inputs, network.n_outputs) != (sum(controller._sizes), sum(controller._sizes[2:])):
            raise ValueError("its law does not fit its channels and state")
        return controller


def cascade(outer: Controller, inner: Controller, description: str = "") -> Controller:
    """Join two loops: the commands of ``outer`` are the references of ``inner``."""
    if inner.preview or (outer.sample_time, outer.lag) != (inner.sample_time, inner.lag):
        raise InputError("The loops of a cascade need the same sample time and lag, and the inner one no preview.")
    shared = {channel.name for channel in outer.measured}
    measured = (*outer.measured, *(channel for channel in inner.measured if channel.name not in shared))
    passed = checks.match("outer command", inner.references, outer.commands)
    start = np.concatenate([inner.law.state, outer.initial_state()])
    n_references, n_commands = outer._sizes[0], len(inner.commands)
    graph = Graph(n_references + len(measured) + n_commands + len(start))
    sizes = [n_references, len(measured), n_commands, len(inner.law.state)]
    reference, readings, last, inner_state, outer_state = np.split(graph.inputs, np.cumsum(sizes))
    targets, following = graph.apply(outer.network, [*reference, *readings[: len(shared)]], outer_state)
    seen = readings[checks.match("measurement", inner.measured, measured)]
    results = graph.apply(inner._traced_law, [*targets[passed], *seen, *last, *inner_state])[0]
    law = Law(_replay, state=start, networks=[compact(graph.build([*results, *following]))])
    joined = replace(inner, law=law, references=outer.references, measured=measured, preview=outer.preview)
    return replace(joined, description=description or f"{outer.description} over {inner.description}")


def _replay(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    """The law of a controller that is held as a network, as one read from a file is."""
    results = call(networks, 0, np.concatenate((reference.ravel(), measured, command, state)))
    for i in range(len(command)):
        command[i] = results[i]
    for i in range(len(state)):
        state[i] = results[len(command) + i]


def _without_infinity(values: Floats) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]


def _numbers(document: file.Document, key: str, null: float) -> list[float]:
    values = [file.typed({key: value}, key, int, float, type(None)) for value in file.typed(document, key, list)]
    return [null if value is None else float(value) for value in values]
