"""From logs to the records that models are fitted on and run over."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs.log import Log, read
from cerebel.network.channel import Channel
from cerebel.support.arrays import Floats


@dataclass(frozen=True)
class Record:
    """One unbroken stretch of a log."""

    inputs: Floats
    outputs: Floats
    time: Floats | None = None


@dataclass(frozen=True)
class Dataset:
    """What a model is fitted on."""

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    sample_time: float | None
    records: list[Record]
    notes: list[str]
    classes: tuple[str, ...] = ()
    sources: tuple[Channel, ...] = ()
    front: Any = None


@dataclass(frozen=True)
class Aligned:
    """A log, laid out for a fitted model."""

    records: list[Record]
    resampled: bool
    notes: list[str]

    def to_frame(self, predictions: Sequence[np.ndarray], names: Sequence[str]) -> pd.DataFrame:
        """Put each record's predictions back in the log's rows."""
        return pd.DataFrame(np.concatenate(predictions), columns=list(names))


def _select(log: Log, wanted: str | Sequence[str]) -> list[str]:
    terms = [term for text in ([wanted] if isinstance(wanted, str) else wanted) for term in text.split(",")]
    return [name for term in terms for name in [c for c in log.channels if fnmatchcase(c, term)] or [term]]


def _matrix(log: Log, names: Sequence[str]) -> Floats:
    return np.column_stack([log[name] for name in names]).astype(float)


def gather(
    logs: Any, inputs: Any, outputs: Any, *, static: bool = False, sample_time: Any = None, repair: bool = False
) -> Dataset:
    """Collect the chosen channels of one or more logs."""
    logs = [read(log) for log in (logs if isinstance(logs, list | tuple) else [logs])]
    ins, outs = _select(logs[0], inputs), _select(logs[0], outputs)
    records = [Record(_matrix(log, ins), _matrix(log, outs), log.time) for log in logs]
    sources, targets = (
        tuple(Channel.covering(name, np.concatenate([log[name] for log in logs])) for name in names)
        for names in (ins, outs)
    )
    return Dataset(sources, targets, logs[0].sample_time, records, [], (), sources)


def align(
    log: Any, inputs: Sequence[Channel], outputs: Sequence[Channel], sample_time: Any, *, classes: Sequence[str] = ()
) -> Aligned:
    """Lay a log out for a fitted model."""
    log = read(log)
    given = _matrix(log, [channel.name for channel in inputs])
    measured = log.table.reindex(columns=[channel.name for channel in outputs]).to_numpy(float)
    return Aligned([Record(given, np.ascontiguousarray(measured), log.time)], False, [])


def csv_text(frame: pd.DataFrame) -> str:
    """Write a table as CSV."""
    return frame.to_csv(index=False, lineterminator="\n")
