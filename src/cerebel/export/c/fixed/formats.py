"""What the 16-bit integers at the interface stand for."""

from dataclasses import dataclass, replace

import numpy as np

from cerebel.export.c.subject import Subject, middles, spans
from cerebel.export.c.trials import Trial
from cerebel.support.arrays import Floats

INT16_MAX = 32767
LEAST_INPUT_ROOM, _MOST_INPUT_ROOM = 2, 16
_MOST_OUTPUT_ROOM = 32  # leaves a rounding error of 0.025% of the range


@dataclass(frozen=True)
class Format:
    """value = offset + step * integer, for each channel."""

    offset: Floats
    step: Floats

    @classmethod
    def covering(cls, middle: Floats, span: Floats) -> "Format":
        """Spread the integers over ``span``. Zero is exact where it is covered, so that a stopped motor is stopped."""
        step = (span / 65536).astype(np.float32).astype(np.float64)
        nearest = np.rint(middle / step)
        return cls(np.where(np.abs(nearest) <= INT16_MAX, nearest * step, middle.astype(np.float32)), step)

    def integers(self, values: Floats) -> Floats:
        """The nearest integer to each value."""
        return np.rint((values - self.offset) / self.step).clip(-INT16_MAX, INT16_MAX)

    def rounded(self, values: Floats) -> Floats:
        """The nearest value that an integer stands for."""
        return self.offset + self.step * self.integers(values)

    def saturated(self, values: Floats) -> Floats:
        """The values, held within what the integers cover."""
        return values.clip(self.offset - INT16_MAX * self.step, self.offset + INT16_MAX * self.step)


@dataclass(frozen=True)
class Formats:
    """The formats of the inputs and of the outputs."""

    inputs: Format
    outputs: Format

    @classmethod
    def of(cls, subject: Subject, outputs_seen: Floats, input_room: Floats | float, output_room: float) -> "Formats":
        """Cover the training ranges so many times over, and more where the outputs were seen to go further."""
        inputs = Format.covering(middles(subject.inputs), input_room * spans(subject.inputs))
        if subject.classes:
            return cls(inputs, Format(np.zeros(1), np.ones(1)))
        middle, span = middles(subject.outputs), spans(subject.outputs)
        reached = 2 * np.nan_to_num(np.abs(outputs_seen - middle)).max(axis=0) / span
        return cls(inputs, Format.covering(middle, span * np.clip(1.05 * reached, output_room, _MOST_OUTPUT_ROOM)))

    def history(self, rows: int) -> Format:
        """The format of so many past rows, each of inputs and then outputs."""
        offset, step = np.r_[self.inputs.offset, self.outputs.offset], np.r_[self.inputs.step, self.outputs.step]
        return Format(np.tile(offset, rows), np.tile(step, rows))


def affordable_room(subject: Subject, trial: Trial, budget: float) -> Floats:
    """How many times its range each input can cover before rounding it costs more than its share of ``budget``.

    Later logs leave the training range most in slow channels, such as joint angles, which can best afford the room.
    """
    network, costs = subject.network, []
    finest = Format.covering(middles(subject.inputs), spans(subject.inputs) * LEAST_INPUT_ROOM)
    exact, rounded = trial.outputs(network), finest.rounded(trial.inputs)
    for chosen in np.eye(network.n_inputs, dtype=bool):
        change = replace(trial, inputs=np.where(chosen, rounded, trial.inputs)).outputs(network) - exact
        costs.append(np.nan_to_num(np.abs(change) / spans(subject.outputs)).max())
    room = LEAST_INPUT_ROOM * budget / np.sqrt(len(costs)) / np.maximum(costs, 1e-12)
    return 2 ** np.floor(np.log2(room.clip(LEAST_INPUT_ROOM, _MOST_INPUT_ROOM)))
