"""A fitted network together with what a user needs to know about it."""

import os
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.network import Channel, Network, Stepper, file
from cerebel.network.equations import equations
from cerebel.network.linearisation import Linearisation, linearise_at
from cerebel.network.network import as_rows
from cerebel.network.running import run_from_inputs, state_at_rest
from cerebel.support.arrays import Bools, Floats
from cerebel.support.errors import InputError, unknown_name

if TYPE_CHECKING:
    from cerebel.models.prediction import Prediction


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What ``identify`` finds, ``save`` writes and ``load`` returns.

    Attributes
    ----------
    network
        The arithmetic, in the channels' own units.
    inputs, outputs
        Names, units and training ranges.
    sample_time
        Seconds between rows, or None where the log had no time or the model has no state.
    description
        The family and structure, in a few words.
    scores
        For each kind of score, such as "validation_rmse", its value for each output.
    classes
        A classifier's labels. Its one output is an index into them.
    """

    network: Network
    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    sample_time: float | None = None
    description: str = ""
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    classes: tuple[str | int | float | bool, ...] = ()

    def __post_init__(self) -> None:
        if (len(self.inputs), len(self.outputs)) != (self.network.n_inputs, self.network.n_outputs):
            raise InputError(
                f"{len(self.inputs)} input and {len(self.outputs)} output names do not fit {self.network}."
            )
        if self.sample_time is not None and not 0 < self.sample_time < np.inf:
            raise InputError(f"The sample time must be positive, not {self.sample_time}.")
        if any(channel.low > channel.high for channel in self.inputs + self.outputs):
            raise InputError("A channel's range must run from low to high.")

    def __repr__(self) -> str:
        signals = f"{', '.join(self.input_names)} -> {', '.join(self.output_names)}"
        return f"Model({self.description or 'network'}; {signals}; {self.n_parameters} parameters)"

    @property
    def input_names(self) -> list[str]:
        """The inputs, in the order that ``predict`` and ``stepper`` take them."""
        return [channel.name for channel in self.inputs]

    @property
    def output_names(self) -> list[str]:
        """The outputs, in order."""
        return [channel.name for channel in self.outputs]

    @property
    def n_parameters(self) -> int:
        """How many numbers were fitted."""
        return self.network.n_parameters

    @property
    def dynamic(self) -> bool:
        """Whether it starts from measured outputs. A static model may still have state, for its inputs' derivatives."""
        return self.network.reads_past_outputs

    @property
    def warmup(self) -> int:
        """The fewest measured rows that set its state in full."""
        return self.network.warmup

    def predict(self, X: Any) -> np.ndarray:
        """Map inputs, (n, n_inputs) or a table with named columns, to outputs (n, n_outputs), or (n,) if there is one.

        A classifier gives its labels. If the model takes derivatives, an array's rows must be consecutive samples, and
        a table is read as a log, as in ``run``, so that its rate is checked.
        """
        if self.dynamic:
            raise InputError("This model is dynamic: call simulate(log) for a free run, or stepper().")
        if isinstance(X, str | os.PathLike) or (self.network.n_states and _column_names(X)):
            return self.simulate(X)
        return self._for_user(run_from_inputs(self.network, _rows_of(self.input_names, X)))

    def simulate(self, log: Any, warmup: int | None = None, horizon: int | None = None) -> np.ndarray:
        """Run over a log, giving outputs (n, n_outputs), or (n,) if there is one. See ``run`` for the parameters."""
        return self._for_user(self.run(log, warmup, horizon).values)

    def run(self, log: Any, warmup: int | None = None, horizon: int | None = None) -> "Prediction":
        """Run over a log, giving the predictions together with their errors and notes.

        Parameters
        ----------
        log
            A ``Log``, a path, a DataFrame or a mapping of arrays; or inputs alone, (n, n_inputs).
        warmup
            A dynamic model reads measured outputs in this many rows of each record, and repeats them there. The
            default is the least that it needs. With 0, or without measured outputs, it starts at rest.
        horizon
            Predict each row from the measurements this many rows earlier, in place of a free run.
        """
        from cerebel.models.prediction import predict_log  # pandas is not needed to step a model

        return predict_log(self, log, warmup, horizon)

    def stepper(self, inputs: Any = None, outputs: Any = None) -> Stepper:
        """Give a function from one row of inputs to that row's outputs, which keeps the state between calls.

        ``inputs`` (n, n_inputs) and ``outputs`` (n, n_outputs) are the history, oldest first, with n at least
        ``warmup``. A table's columns go by name, and one table may hold both. Without a history it starts at rest.
        """
        if inputs is None and outputs is not None:
            raise InputError("A history needs its inputs as well as its outputs.")
        if inputs is None:
            return Stepper(self.network, self.rest())
        if outputs is None and self.dynamic and _column_names(inputs):
            outputs = inputs
        measured = None if outputs is None else _rows_of(self.output_names, outputs)
        return Stepper(self.network, self.network.initial_state(_rows_of(self.input_names, inputs), measured))

    def rest(self) -> Floats:
        """The state that it settles to with each input held as near to zero as its training range goes."""
        return state_at_rest(self.network, _nearest_zero(self.inputs), _nearest_zero(self.outputs))

    def equations(self, digits: int = 6) -> str:
        """Write it in its channels' names and units: as rules if it is a static Sugeno system, else as equations."""
        return equations(self.network, self.inputs, self.outputs, self.classes, digits)

    def linearise(self, inputs: ArrayLike | None = None, outputs: ArrayLike | None = None) -> Linearisation:
        """Give A, B, C, D about the equilibrium that held ``inputs`` (n_inputs,) lead to.

        Where there are several, as for an integrating or unstable model, it takes the one nearest to ``outputs``
        (n_outputs,). Both default to the middle of the training range.
        """
        if self.classes:
            raise InputError("A classifier has no slope, so it cannot be linearised.")
        point = _operating_point(self.inputs, inputs), _operating_point(self.outputs, outputs)
        return linearise_at(self.network, *point, self.sample_time or 1.0)

    def outside_range(self, X: Any) -> Bools:
        """Mark the rows of inputs, (n, n_inputs), in which any input lies outside its training range."""
        rows = _rows_of(self.input_names, X)
        low, high = np.array([(channel.low, channel.high) for channel in self.inputs]).T
        slack = 1e-9 * (high - low)
        return np.asarray(((rows < low - slack) | (rows > high + slack)).any(axis=1))

    def _for_user(self, values: Floats) -> np.ndarray:
        if self.classes:
            index, labels = values[:, 0], np.array(self.classes)
            if np.isnan(index).any():
                return np.array([*self.classes, None])[np.nan_to_num(index, nan=-1).astype(int)]
            return labels[index.astype(int)]
        return values[:, 0] if values.shape[1] == 1 else values

    def to_document(self) -> file.Document:
        """Give the fields of its file."""
        return {
            "description": self.description,
            "inputs": [asdict(channel) for channel in self.inputs],
            "outputs": [asdict(channel) for channel in self.outputs],
            "sample_time": self.sample_time,
            "classes": list(self.classes),
            "scores": self.scores,
            "network": file.network_document(self.network),
        }

    @classmethod
    def from_document(cls, document: file.Document) -> "Model":
        """Rebuild a model from the fields of its file."""
        network = file.read_network(file.typed(document, "network", dict))
        scores, classes = file.typed(document, "scores", dict), file.typed(document, "classes", list)
        for kind in scores:
            for output in file.typed(scores, kind, dict):
                file.typed(scores[kind], output, int, float)
        last = network.layers[-1] if network.layers else None
        chooses = last and last.kind == "argmax" and network.outputs.tolist() == [network.first_slots[-2]]
        if classes and not (last and chooses and len(last.inputs) == len(classes) and all(map(np.isscalar, classes))):
            raise ValueError("its classes do not match its network")
        return cls(
            network,
            file.read_channels(document, "inputs"),
            file.read_channels(document, "outputs"),
            file.typed(document, "sample_time", int, float, type(None)),
            file.typed(document, "description", str),
            scores,
            tuple(classes),
        )


def _column_names(table: Any) -> list[str]:
    names = table if isinstance(table, dict) else getattr(table, "columns", getattr(table, "channels", []))
    return [name for name in names if isinstance(name, str)]


def _rows_of(names: list[str], table: Any) -> Floats:
    """Take columns by name, unless either side has none of its own."""
    if hasattr(table, "to_frame") and hasattr(table, "channels"):
        table = table.to_frame()
    known = _column_names(table)
    missing = [name for name in names if name not in known]
    stand_ins = [["u"], ["y"], *([f"{letter}{i}" for i in range(len(names))] for letter in "uxy")]
    if not missing:
        table = np.column_stack([table[name] for name in names])
    elif known and names not in stand_ins:
        raise unknown_name("column", missing[0], known)
    return as_rows(table, len(names))


def _nearest_zero(channels: tuple[Channel, ...]) -> Floats:
    return np.array([np.clip(0.0, channel.low, channel.high) for channel in channels])


def _operating_point(channels: tuple[Channel, ...], given: ArrayLike | None) -> Floats:
    point = np.ravel([(c.low + c.high) / 2 for c in channels] if given is None else given).astype(np.float64)
    if len(point) != len(channels) or not np.isfinite(point).all():
        raise InputError(f"The operating point needs one finite value for each of {[c.name for c in channels]}.")
    return point
