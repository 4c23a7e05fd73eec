"""The record of one simulation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cerebel.control.controller import Controller
from cerebel.control.plant import Plant
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, choose

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Row k holds the outputs at time k h, and the commands applied from then on.

    Attributes
    ----------
    reference
        (rows, n_references).
    commands
        (rows, n_inputs), in the plant's order, after saturation and before any delay, gain or disturbance.
    outputs, measured
        (rows, n_outputs): the truth, and what the sensors read.
    states
        (rows, n_states); no columns for a fitted model.
    failed_at
        The time in seconds at which it blew up and stopped, or None if it reached the end.
    """

    plant: Plant
    controller: Controller
    reference: Floats
    commands: Floats
    outputs: Floats
    measured: Floats
    states: Floats
    failed_at: float | None = None

    def __repr__(self) -> str:
        ending = "" if self.failed_at is None else f", blew up at {self.failed_at:g} s"
        return f"Run({len(self.commands)} rows of {self.controller.sample_time:g} s{ending})"

    def __getitem__(self, name: str) -> Floats:
        """The true values of a state, an output or an input, (rows,)."""
        columns = dict(zip(self.plant.states, self.states.T, strict=False))
        for group, values in ((self.plant.outputs, self.outputs), (self.plant.inputs, self.commands)):
            columns |= {channel.name: column for channel, column in zip(group, values.T, strict=True)}
        return choose("signal", name, columns)

    @property
    def time(self) -> Floats:
        """Seconds, (rows,)."""
        return np.asarray(np.arange(len(self.commands)) * self.controller.sample_time)

    @property
    def errors(self) -> Floats:
        """Reference minus true output, with a column for each reference that is named as a measurement is."""
        wanted, outputs = ([c.name for c in group] for group in (self.controller.references, self.plant.outputs))
        seen = [c.name for c in self.controller.measured]
        outputs = outputs if set(seen) <= set(outputs) else seen  # matched by position
        pairs = [(i, outputs.index(name)) for i, name in enumerate(wanted) if name in outputs]
        if not pairs:
            raise InputError("No reference has the name of an output, so there is no error to take.")
        return np.column_stack([self.reference[:, i] - self.outputs[:, j] for i, j in pairs])

    def to_frame(self) -> "pd.DataFrame":
        """The log that the robot would have written, ready for ``cerebel.identify``.

        Its columns are ``time``, the inputs, the measured outputs, and each reference as NAME_reference.
        """
        import pandas as pd  # simulating does not need it

        names = [channel.name for channel in self.plant.inputs + self.plant.outputs]
        names += [f"{channel.name}_reference" for channel in self.controller.references]
        values = np.column_stack([self.time, self.commands, self.measured, self.reference])
        return pd.DataFrame(values, columns=["time", *names])
