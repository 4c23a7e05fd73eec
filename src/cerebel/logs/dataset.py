"""From logs to the records that a model is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cerebel.logs.derived import Term, derive
from cerebel.logs.log import Log
from cerebel.logs.quality import find_spikes, mend_spikes, suggest_sample_time
from cerebel.logs.reading import open_log
from cerebel.logs.rows import locate
from cerebel.logs.sampling import check_unit, derive_outputs, pick_signals, sample
from cerebel.logs.selection import Names, choose_channels
from cerebel.logs.signals import Sampled, Signal, Stretch
from cerebel.logs.wording import count
from cerebel.network import Channel, Network
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

MOST_CLASSES = 100
_LONGEST_UNSCORED = 20


@dataclass(frozen=True)
class Record:
    """One unbroken, evenly sampled stretch of a log. No lag reaches from one record into another.

    Attributes
    ----------
    inputs
        Shaped (n, n_inputs), and finite.
    outputs
        Shaped (n, n_outputs), with NaN where nothing was measured; such rows are not scored.
    time
        Seconds, (n,), or None if the log has no time.
    """

    inputs: Floats
    outputs: Floats
    time: Floats | None = None


@dataclass(frozen=True)
class Dataset:
    """What a model is fitted on.

    Attributes
    ----------
    inputs, outputs
        The records' columns, derived ones included.
    sample_time
        Seconds between rows, or None if that is unknown or, for a static model, uneven.
    notes
        What was found in the logs, and what was done about it.
    classes
        The labels, if the output is text; the records then hold indices into them.
    sources, front
        The raw channels behind the inputs, and the network from them to the inputs; None if nothing is derived.
    raw_records
        The same rows as ``records``, with the sources as inputs.
    """

    inputs: tuple[Channel, ...]
    outputs: tuple[Channel, ...]
    sample_time: float | None
    records: list[Record]
    notes: list[str]
    classes: tuple[str, ...] = ()
    sources: tuple[Channel, ...] = ()
    front: Network | None = None
    raw_records: list[Record] = field(default_factory=list)


def gather(
    logs: Any,
    inputs: Names,
    outputs: Names,
    *,
    static: bool = False,
    sample_time: float | None = None,
    repair: bool = False,
) -> Dataset:
    """Collect the chosen channels of one or more logs, at one rate.

    Parameters
    ----------
    logs
        Anything that ``read`` takes, or a list of such.
    inputs, outputs
        Names, patterns such as ``q*`` and expressions such as ``sin(q*)``, in a list or separated by commas.
    static
        The outputs depend on the same row's inputs. The output may then be text.
    sample_time
        Resample to this many seconds; for a log without time, this states its rate. The default is the rate of the
        slowest output.
    repair
        Mend spikes, which are otherwise only reported.
    """
    if sample_time is not None and not 0 < sample_time < np.inf:
        raise InputError(f"The sample time must be a positive number of seconds; got {sample_time}.")
    opened = [open_log(log) for log in (logs if isinstance(logs, list | tuple) else [logs])]
    if not opened:
        raise InputError("Give at least one log.")
    input_terms, output_terms = choose_channels(opened[0], inputs, outputs)
    classes = _find_classes(opened, output_terms) if static else ()
    in_order = not static or any(term.has_state for term in input_terms + output_terms)
    picks = [_Pick(log, pick_signals(log, input_terms), pick_signals(log, output_terms, classes), []) for log in opened]
    _check_outputs(picks, in_order)
    picks = [_check_spikes(pick, in_order, repair) for pick in picks]
    input_units, output_units = _agreed_units(picks, "inputs"), _agreed_units(picks, "outputs")
    sampled, step, notes = _sample_alike(picks, sample_time, in_order)
    stretches = [
        replace(stretch, outputs=derive_outputs(output_terms, pick.outputs, stretch.outputs, step))
        for pick, one in zip(picks, sampled, strict=True)
        for stretch in one.stretches
    ]
    if not stretches:
        raise InputError("No row has a value for every input.")
    sources = _channels([Term(name) for name in input_units], input_units, [part.inputs for part in stretches])
    front = _build_front(input_terms, sources, stretches, step)
    lag = max(term.lag for term in input_terms)
    raw_records, records = [], []
    for stretch in stretches:
        derived = front.simulate(stretch.inputs) if front else stretch.inputs
        for span in _measured_spans(stretch.outputs, lag, in_order):
            time = None if stretch.time is None else stretch.time[span]
            raw_records.append(Record(stretch.inputs[span], stretch.outputs[span], time))
            records.append(Record(derived[span], stretch.outputs[span], time))
    if not records:
        raise InputError("No row has both its inputs and an output.")
    if step is not None and not static:
        notes += _advise_on_rate(records, step)
    return Dataset(
        _channels(input_terms, input_units, [record.inputs for record in records]),
        _channels(output_terms, output_units, [record.outputs for record in records]),
        step,
        records,
        _label_notes(picks, sampled) + notes,
        classes,
        sources,
        front,
        raw_records,
    )


@dataclass(frozen=True)
class _Pick:
    """The raw signals wanted from one log."""

    log: Log
    inputs: list[Signal]
    outputs: list[Signal]
    notes: list[str]


def _find_classes(logs: list[Log], outputs: list[Term]) -> tuple[str, ...]:
    """List the labels of an output that is text, or nothing for numbers."""
    if len(outputs) > 1 or outputs[0].steps:
        return ()
    found = [log.require(outputs[0].source) for log in logs]
    if not all(name in stream.faults and not stream.faults[name].damaged for stream, name in found):
        return ()
    classes = sorted({label for stream, name in found for label in stream.columns[name]} - {None})
    if not 2 <= len(classes) <= MOST_CLASSES:
        first = found[0][0].faults[found[0][1]].message
        raise InputError(
            f"{first} As text it has {count(len(classes), 'label')}; a classifier takes 2 to {MOST_CLASSES}."
        )
    return tuple(classes)


def _check_outputs(picks: list[_Pick], in_order: bool) -> None:
    for signals in zip(*(pick.outputs for pick in picks), strict=True):
        name, stream, log = signals[0].name, signals[0].stream, picks[0].log
        if all(np.isnan(signal.values).all() for signal in signals):
            raise InputError(f"{name} has no values in {log.name}.")
        if in_order and log.require(name)[1] == stream.clock:
            raise InputError(
                f"{name} is read as the time in {log.name}, so it cannot be an output. Rename it if it is not."
            )


def _check_spikes(pick: _Pick, in_order: bool, repair: bool) -> _Pick:
    notes = []

    def check(signal: Signal, is_input: bool) -> Signal:
        if signal.is_label or signal.turn or not (in_order or signal.stream.time is not None):
            return signal
        spikes = find_spikes(signal.values, is_input)
        if not len(spikes):
            return signal
        found = f"{count(len(spikes), 'spike')} in {signal.name}, at {locate(signal.stream, spikes)}"
        notes.append(f"Repaired {found}." if repair else f"Found {found}. If they are not real, --repair mends them.")
        return replace(signal, values=mend_spikes(signal.values, spikes, is_input)) if repair else signal

    inputs, outputs = [check(signal, True) for signal in pick.inputs], [check(signal, False) for signal in pick.outputs]
    return _Pick(pick.log, inputs, outputs, notes)


def _agreed_units(picks: list[_Pick], side: str) -> dict[str, str]:
    units: dict[str, str] = {}
    for pick in picks:
        for signal in getattr(pick, side):
            units[signal.name] = units.get(signal.name) or signal.unit
            check_unit(signal.name, signal.unit, units[signal.name], pick.log.name, "in an earlier log")
    return units


def _sample_alike(
    picks: list[_Pick], step: float | None, in_order: bool
) -> tuple[list[Sampled], float | None, list[str]]:
    """Sample every log at one rate: the one asked for, or else that of the slowest."""
    sampled = [sample(pick.log, pick.inputs, pick.outputs, step, in_order) for pick in picks]
    steps = [one.sample_time for one in sampled if one.sample_time]
    if step is not None or not steps:
        return sampled, step, []
    step = max(steps)
    if not in_order:
        return sampled, step if len(steps) == len(picks) and min(steps) > 0.9 * step else None, []
    notes = [f"A log without time is taken to be sampled every {step:g} s too."] if len(steps) < len(picks) else []
    sampled = [
        one if one.sample_time in (None, step) else sample(pick.log, pick.inputs, pick.outputs, step, in_order)
        for pick, one in zip(picks, sampled, strict=True)
    ]
    return sampled, step, notes


def _label_notes(picks: list[_Pick], sampled: list[Sampled]) -> list[str]:
    """Collect each log's notes, saying which log is meant if there are several."""
    return [
        note if len(picks) == 1 or pick.log.name in note else f"Log {number} ({pick.log.name}): {note}"
        for number, (pick, one) in enumerate(zip(picks, sampled, strict=True), 1)
        for note in pick.log.notes + pick.notes + one.notes
    ]


def _build_front(
    terms: list[Term], sources: Sequence[Channel], stretches: list[Stretch], step: float | None
) -> Network | None:
    if not any(term.steps for term in terms):
        return None
    column = {source.name: index for index, source in enumerate(sources)}
    sized = [
        term.with_widths(sources[index], [stretch.inputs[:, index] for stretch in stretches], step)
        for term in terms
        for index in [column[term.source]]
    ]
    return derive(sized, sources, step)


def _measured_spans(outputs: Floats, first: int, in_order: bool) -> list[slice]:
    """Find the spans, from row ``first`` on, that start and end with a measured output and have no long silence."""
    rows = first + np.flatnonzero(~np.isnan(outputs[first:]).all(axis=1))
    longest = max(_LONGEST_UNSCORED, 5 * np.median(np.diff(rows))) if in_order and len(rows) > 1 else np.inf
    spans = np.split(rows, np.flatnonzero(np.diff(rows) > longest) + 1)
    return [slice(span[0], span[-1] + 1) for span in spans if len(span)]


def _channels(terms: list[Term], units: dict[str, str], parts: list[Floats]) -> tuple[Channel, ...]:
    channels = []
    for index, term in enumerate(terms):
        values = np.concatenate([part[:, index] for part in parts])
        if np.isnan(values).all():
            raise InputError(f"{term.name} has no values in the rows that have inputs.")
        channels.append(Channel.covering(term.name, values, term.unit(units[term.source])))
    return tuple(channels)


def _advise_on_rate(records: list[Record], step: float) -> list[str]:
    longest = max(records, key=lambda record: len(record.inputs))
    longer = suggest_sample_time([*longest.inputs.T, *longest.outputs.T], step)
    if longer is None:
        return []
    return [
        f"The log is oversampled: its signals barely move in {step:g} s. A lower rate, such as "
        f"--sample-time {longer:g}, may give a better model sooner."
    ]
