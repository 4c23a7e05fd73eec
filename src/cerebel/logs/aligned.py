"""Laying a log out for a fitted model, and its predictions back on the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs.dataset import Record
from cerebel.logs.derived import Term
from cerebel.logs.log import Log
from cerebel.logs.reading import open_log
from cerebel.logs.sampling import check_unit, derive_outputs, pick_signals, sample
from cerebel.logs.selection import parse_term
from cerebel.logs.signals import Signal
from cerebel.network import Channel
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError


@dataclass(frozen=True)
class Aligned:
    """A log as the records that a model runs over.

    Attributes
    ----------
    records
        Outputs that the log lacks are NaN throughout.
    resampled
        Whether the records have times of their own, in place of the log's rows.
    picks
        For each row of the log, its place among all the records' rows, or -1; None if resampled.
    """

    records: list[Record]
    resampled: bool
    notes: list[str]
    picks: Ints | None = None
    classes: Sequence[object] = ()

    def to_frame(self, predictions: Sequence[np.ndarray], names: Sequence[str]) -> pd.DataFrame:
        """Join each record's predictions, (n, len(names)), into one table; class indices become labels.

        It has a row for each row of the log, NaN where nothing could be predicted; or, if the log was resampled, a row
        for each time on the grid, after a ``time`` column.
        """
        values = np.concatenate([np.reshape(part, (len(part), len(names))) for part in predictions])
        if self.picks is not None:
            values = np.vstack([values, np.full(len(names), np.nan)])[self.picks]
        if self.classes:
            values = np.array([*self.classes, None], dtype=object)[np.nan_to_num(values, nan=-1).astype(np.int64)]
        frame = pd.DataFrame(values, columns=list(names))
        if self.resampled:
            time = np.concatenate([record.time for record in self.records if record.time is not None])
            frame.insert(0, "time", time.round(9), allow_duplicates=True)
        return frame


def align(
    log: Any,
    inputs: Sequence[Channel],
    outputs: Sequence[Channel],
    sample_time: float | None,
    *,
    classes: Sequence[object] = (),
) -> Aligned:
    """Find a model's channels in a log, at the model's rate.

    A table at that rate keeps its rows, however they jitter. A faster or multi-rate log is resampled. A slower one is
    refused, as is a unit that contradicts the model's. Without a ``sample_time``, any table keeps its rows.
    """
    log = open_log(log)
    input_terms = [Term(channel.name) for channel in inputs]
    terms = [parse_term(log, channel.name) for channel in outputs]
    present = [index for index, term in enumerate(terms) if term.source in log]
    terms = [terms[index] for index in present]
    given, measured = pick_signals(log, input_terms), pick_signals(log, terms, classes)
    _check_units(log, input_terms, given, inputs)
    _check_units(log, terms, measured, [outputs[index] for index in present])
    in_order = sample_time is not None or any(term.has_state for term in terms)
    sampled = sample(log, given, measured, sample_time, in_order)
    if not sampled.stretches:
        raise InputError(f"No row of {log.name} has a value for every input.")
    records = []
    for stretch in sampled.stretches:
        values = np.full((len(stretch.inputs), len(outputs)), np.nan)
        values[:, present] = derive_outputs(terms, measured, stretch.outputs, sample_time or sampled.sample_time)
        for index, term in zip(present, terms, strict=True):
            _fill_start(values[:, index], term.lag)
        records.append(Record(stretch.inputs, values, stretch.time))
    rows = [stretch.rows for stretch in sampled.stretches if stretch.rows is not None]
    picks = _places(np.concatenate(rows), given[0]) if rows and not log.is_bag else None
    return Aligned(records, picks is None, log.notes + sampled.notes, picks, classes)


def _check_units(log: Log, terms: list[Term], signals: list[Signal], channels: Sequence[Channel]) -> None:
    units = {signal.name: signal.unit for signal in signals}
    for term, channel in zip(terms, channels, strict=True):
        check_unit(channel.name, term.unit(units[term.source]), channel.unit, log.name, "in the model")


def _fill_start(values: Floats, lag: int) -> None:
    """Let a derivative's first value stand for the rows before it, so that a model has something to start from."""
    if lag < len(values):
        values[:lag] = values[lag]


def _places(rows: Ints, signal: Signal) -> Ints:
    """Invert ``rows``. A row left out as a repeat shares the place of the one that was kept."""
    places = np.full(len(signal.values), -1)
    places[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
    line = signal.stream.timeline
    if line and len(line.rows) < len(places):
        kept = np.sort(line.rows)
        twin = kept[np.minimum(np.searchsorted(kept, np.arange(len(places))), len(kept) - 1)]
        places = np.where((places < 0) & ~np.isnan(signal.values), places[twin], places)
    return places
