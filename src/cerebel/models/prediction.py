"""Running a model over a log."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs import Log, Record, align
from cerebel.logs.reading import open_log
from cerebel.models.model import Model
from cerebel.network.network import as_rows
from cerebel.network.running import run_ahead, run_free, run_from_inputs
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

_DIVERGED = 1e4  # training ranges


@dataclass(frozen=True)
class Prediction:
    """A model's outputs over a log.

    Attributes
    ----------
    records, predicted
        The log's unbroken stretches, and the outputs (n, n_outputs) for each.
    warmup
        How many rows at the start of each record were measured, not predicted.
    frame
        One row for each row of the log, or of the model's grid, with a time column, if the log was resampled.
    rows_outside
        How many rows had an input outside the training range.
    """

    model: Model
    records: list[Record]
    predicted: list[Floats]
    warmup: int
    frame: pd.DataFrame
    values: Floats
    rows_outside: int
    notes: list[str]

    @property
    def errors(self) -> Floats:
        """Predicted minus measured after the warm-up, (n, n_outputs); NaN where nothing was measured."""
        pairs = zip(self.predicted, self.records, strict=True)
        return np.vstack([(predicted - record.outputs)[self.warmup :] for predicted, record in pairs])

    @property
    def scores(self) -> dict[str, float]:
        """The RMSE of each output that the log measured, or a classifier's accuracy."""
        scores = {}
        for name, errors in zip(self.model.output_names, self.errors.T, strict=True):
            if len(measured := errors[~np.isnan(errors)]):
                scores[name] = float(np.mean(measured == 0) if self.model.classes else np.sqrt(np.mean(measured**2)))
        return scores


def predict_log(model: Model, log: Any, warmup: int | None, horizon: int | None) -> Prediction:
    """Run ``model`` over ``log``; see ``Model.run``."""
    if isinstance(log, np.ndarray | pd.Series | list):
        log = dict(zip(model.input_names, as_rows(log, len(model.inputs)).T, strict=True))
    log, naming = _named_by_order(open_log(log), model)
    sample_time = model.sample_time if model.network.n_states else None
    aligned = align(log, model.inputs, model.outputs, sample_time, classes=model.classes)
    predicted, warmup, notes = predict_records(model, aligned.records, warmup, horizon)
    outside = sum(int(model.outside_range(record.inputs).sum()) for record in aligned.records)
    if outside:
        total = sum(len(record.inputs) for record in aligned.records)
        notes.append(f"{outside:,} of {total:,} rows have an input outside the training range; trust them less.")
    reach = [max(abs(c.low), abs(c.high)) + _DIVERGED * (c.high - c.low) for c in model.outputs]
    if model.dynamic and not all((abs(run) <= reach).all() for run in predicted):
        notes.append("The run diverges. If the plant is unstable, predict only a few rows ahead with --horizon.")
    frame = aligned.to_frame(predicted, model.output_names)
    values = _values(frame.iloc[:, -len(model.outputs) :], model)
    return Prediction(model, aligned.records, predicted, warmup, frame, values, outside, naming + aligned.notes + notes)


def _named_by_order(log: Log, model: Model) -> tuple[Any, list[str]]:
    """Name the columns of a file that has no header, no time and exactly one column for each input."""
    numbered = [f"col{i + 1}" for i in range(len(model.inputs))]
    fitted_by_number = any(re.fullmatch(r"col\d+", name) for name in model.input_names)
    if log.channels != numbered or log.sample_time or fitted_by_number:
        return log, []
    note = f"{log.name} has no header, so its columns are taken in order as {', '.join(model.input_names)}."
    return {name: log[column] for name, column in zip(model.input_names, numbered, strict=True)}, [*log.notes, note]


def _values(outputs: pd.DataFrame, model: Model) -> Floats:
    if model.classes:
        index = {label: float(i) for i, label in enumerate(model.classes)}
        outputs = outputs.map(lambda label: index.get(label, np.nan))
    return outputs.to_numpy(dtype=np.float64, copy=True)


def predict_records(
    model: Model, records: list[Record], warmup: int | None = None, horizon: int | None = None
) -> tuple[list[Floats], int, list[str]]:
    """Give the outputs for each record, the number of rows at the start of each that were measured, and any notes."""
    if warmup is not None and warmup < 0:
        raise InputError(f"The warm-up cannot be negative; got {warmup}.")
    if horizon is not None and horizon < 1:
        raise InputError(f"The horizon must be at least 1 row; got {horizon}.")
    network = model.network
    if not model.dynamic:
        return [run_from_inputs(network, record.inputs) for record in records], 0, []
    longest = max(len(record.inputs) for record in records)
    if warmup is not None and warmup >= longest:
        raise InputError(f"A warm-up of {warmup} rows leaves nothing to predict: the log has {longest}.")
    warmup = model.warmup if warmup is None else warmup
    startable = [bool((~np.isnan(record.outputs[:warmup])).any(axis=0).all()) for record in records]
    if horizon and all(np.isnan(record.outputs).all(axis=0).any() for record in records):
        raise InputError(
            f"A horizon needs measured outputs, and the log lacks some of: {', '.join(model.output_names)}."
        )

    predicted, notes = [], []
    rest = None if all(startable) else model.rest()
    for record, measured in zip(records, startable, strict=True):
        inputs, outputs = record.inputs, record.outputs
        free = run_free(network, inputs, outputs[:warmup]) if measured else network.simulate(inputs, rest)
        predicted.append(run_ahead(network, inputs, outputs, horizon, free, warmup) if horizon else free)
    if rest is not None:
        notes.append("The warm-up holds no measured outputs to start from, so the model starts at rest.")
    elif warmup < model.warmup:
        notes.append(
            f"The model needs {model.warmup} warm-up rows; with {warmup}, its first predictions are less exact."
        )
    return predicted, warmup if any(startable) else 0, notes
