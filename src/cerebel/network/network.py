"""The plain-data graph that every fitted model and every controller becomes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network.kernels import program, runs
from cerebel.network.layers import Layer
from cerebel.support.arrays import Bools, Floats, Ints
from cerebel.support.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A map from (inputs, state) to (outputs, next state). Build one with ``Graph``.

    Values live in numbered slots: the inputs, then the state, then each layer's results in turn.

    Attributes
    ----------
    outputs, next_state
        The slots that hold them. A delay is a next state that names an input or a state.
    initialiser
        A static network from ``warmup`` past rows to the state. Rows come oldest first, each as inputs then measured
        outputs. Without one, the state starts at zero.
    """

    n_inputs: int
    layers: tuple[Layer, ...]
    outputs: Ints
    next_state: Ints
    initialiser: "Network | None" = None

    def __post_init__(self) -> None:
        # Kernels check no bounds, so nothing inconsistent may get past this point.
        if self.n_inputs < 0 or self.outputs.ndim != 1 or self.next_state.ndim != 1 or not len(self.outputs):
            raise InputError("A network needs a count of inputs, a list of outputs and a list of next states.")
        readers = [*(layer.inputs for layer in self.layers), np.concatenate([self.outputs, self.next_state])]
        limits = np.repeat(self.first_slots, [len(slots) for slots in readers])
        read = np.concatenate(readers)
        if ((read < 0) | (read >= limits)).any():
            raise InputError("A network reads a slot that has not been written.")
        start = self.initialiser
        if start and (start.n_states or start.n_outputs != self.n_states or start.n_inputs % self.row_width):
            raise InputError("A network's initialiser must map whole past rows to its state.")

    def __repr__(self) -> str:
        return (
            f"Network({self.n_inputs} inputs, {self.n_outputs} outputs, {self.n_states} states, "
            f"{self.n_parameters} parameters)"
        )

    @property
    def n_outputs(self) -> int:
        """How many outputs it has."""
        return len(self.outputs)

    @property
    def n_states(self) -> int:
        """How many numbers it remembers between rows; 0 for a static network."""
        return len(self.next_state)

    @property
    def state_slots(self) -> Ints:
        """The slots that hold the present state."""
        return self.n_inputs + np.arange(self.n_states)

    @property
    def row_width(self) -> int:
        """The width of one row of history."""
        return self.n_inputs + self.n_outputs

    @property
    def warmup(self) -> int:
        """How many past rows the initialiser reads."""
        return self.initialiser.n_inputs // self.row_width if self.initialiser else 0

    @cached_property
    def first_slots(self) -> Ints:
        """The first slot of each layer, and then the number of slots."""
        return np.cumsum([self.n_inputs + self.n_states, *(layer.width for layer in self.layers)])

    @cached_property
    def code(self) -> Ints:
        """The structure, flattened for the kernels."""
        return program.encode(self.n_inputs, self.layers, self.outputs, self.next_state)

    @cached_property
    def parameters(self) -> Floats:
        """Every layer's arrays, flattened and joined; the initialiser keeps its own."""
        return np.concatenate([[], *(array.ravel() for layer in self.layers for array in layer.arrays.values())])

    @cached_property
    def n_parameters(self) -> int:
        """How many numbers were fitted, the initialiser's included."""
        return len(self.parameter_index()) + (self.initialiser.n_parameters if self.initialiser else 0)

    def parameter_index(self, name: str | None = None, array: str | None = None) -> Ints:
        """Positions in ``parameters`` of the layers called ``name`` (default: all learned), or of one ``array``."""
        positions: list[int] = []
        first = 0
        for layer in self.layers:
            for key, values in layer.arrays.items():
                if (layer.learned if name is None else layer.name == name) and array in (None, key):
                    positions += range(first, first + values.size)
                first += values.size
        return np.array(positions, dtype=np.int64)

    def with_parameters(self, parameters: Floats) -> "Network":
        """The same structure with other values in place of ``parameters``."""
        layers, first = [], 0
        for layer in self.layers:
            arrays = {}
            for key, old in layer.arrays.items():
                arrays[key] = parameters[first : first + old.size].reshape(old.shape).copy()
                first += old.size
            layers.append(replace(layer, arrays=arrays) if arrays else layer)
        return replace(self, layers=tuple(layers))

    def layer(self, name: str) -> Layer:
        """The first layer called ``name``."""
        return next(layer for layer in self.layers if layer.name == name)

    def affected_by(self, slots: Ints) -> Bools:
        """Mark every slot whose value, within one row, can depend on ``slots``."""
        changed = np.zeros(self.first_slots[-1], dtype=bool)
        changed[slots] = True
        for layer, first in zip(self.layers, self.first_slots, strict=False):
            changed[first : first + layer.width] |= layer.affected(changed[layer.inputs])
        return changed

    @cached_property
    def feedthrough(self) -> bool:
        """Whether a row's outputs depend on that same row's inputs (lag 0)."""
        return bool(self.affected_by(np.arange(self.n_inputs))[self.outputs].any())

    @cached_property
    def reads_past_outputs(self) -> bool:
        """Whether the initialiser needs measured outputs, and not past inputs alone."""
        if self.initialiser is None:
            return False
        measured = np.flatnonzero(np.arange(self.initialiser.n_inputs) % self.row_width >= self.n_inputs)
        return bool(self.initialiser.affected_by(measured)[self.initialiser.outputs].any())

    def evaluate(self, given: ArrayLike, slots: Ints | None = None) -> Floats:
        """Map independent rows, (n, n_inputs + n_states), to the outputs (n, n_outputs), or to any other ``slots``."""
        rows = as_rows(given, self.n_inputs + self.n_states)
        slots = self.outputs if slots is None else np.arange(self.first_slots[-1])[slots]
        result = np.empty((len(rows), len(slots)))
        if not runs.evaluate(self.code, self.parameters, rows, slots, result):
            raise not_finite(rows)
        return result

    def initial_state(self, inputs: ArrayLike, outputs: ArrayLike | None = None) -> Floats:
        """The state after a history, (n, n_inputs) and (n, n_outputs), of which the last ``warmup`` rows count."""
        if self.initialiser is None:
            return np.zeros(self.n_states)
        past = as_rows(inputs, self.n_inputs)
        if outputs is None and self.reads_past_outputs:
            raise InputError("This model's history must include its measured outputs.")
        measured = np.zeros((len(past), self.n_outputs)) if outputs is None else as_rows(outputs, self.n_outputs)
        if len(past) != len(measured) or len(past) < self.warmup:
            raise InputError(
                f"The history needs {self.warmup} rows of inputs and of outputs; got {len(past)} and {len(measured)}."
            )
        return self.initialiser.evaluate(np.hstack([past, measured])[len(past) - self.warmup :].reshape(1, -1))[0]

    def simulate(self, inputs: ArrayLike, state: ArrayLike | None = None) -> Floats:
        """Run freely through inputs (n, n_inputs) from ``state`` (default zero), giving outputs (n, n_outputs)."""
        return self.trajectory(inputs, state, keep_states=False)[0]

    def trajectory(
        self, inputs: ArrayLike, state: ArrayLike | None = None, keep_states: bool = True
    ) -> tuple[Floats, Floats]:
        """As ``simulate``, but also giving the state before each row, (n, n_states)."""
        rows = as_rows(inputs, self.n_inputs)
        if not np.isfinite(rows).all():
            raise not_finite(rows)
        now = np.zeros((1, self.n_states)) if state is None else one_row(state, self.n_states)
        outputs, states = np.empty((len(rows), self.n_outputs)), np.empty((len(rows), self.n_states * keep_states))
        bounds = np.array([0, len(rows)])
        runs.run_segments(self.code, self.parameters, rows, bounds[:1], bounds, now, outputs, states)
        return outputs, states


def as_rows(values: ArrayLike, width: int) -> Floats:
    """View values as the (n, width) array of doubles that kernels take. One column may come as a vector."""
    rows = np.require(values, np.float64, ["C", "W", "A", "E"])
    if rows.ndim == 1 and width == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or rows.shape[1] != width:
        raise InputError(f"Expected rows of {width} values, but got an array shaped {rows.shape}.")
    return rows


def one_row(values: ArrayLike, width: int) -> Floats:
    """Copy one row of values as (1, width)."""
    return as_rows(np.array(values, dtype=np.float64).reshape(1, -1), width)


def not_finite(rows: Floats) -> InputError:
    """Build the error that points at the first NaN or infinity."""
    row, column = np.argwhere(~np.isfinite(rows))[0]
    what = "NaN" if np.isnan(rows[row, column]) else "infinity"
    return InputError(f"Input contains {what}, first in row {row}, column {column} (counting from 0).")
