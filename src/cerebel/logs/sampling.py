"""Deciding how a log's signals become evenly sampled stretches: by keeping its rows, or on a new grid."""

from collections.abc import Sequence

import numpy as np

from cerebel.logs.derived import Term, derive, full_turn
from cerebel.logs.grid import Trace, onto_grid, trace_runs
from cerebel.logs.log import Log
from cerebel.logs.names import split_unit, usual_spelling
from cerebel.logs.rows import keep_rows
from cerebel.logs.signals import Sampled, Signal, side_by_side
from cerebel.network import Channel
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError


def pick_signals(log: Log, terms: Sequence[Term], classes: Sequence[object] = ()) -> list[Signal]:
    """Fetch the raw channels behind ``terms``, each once. With ``classes``, labels become indices into them."""
    signals = []
    for name in dict.fromkeys(term.source for term in terms):
        stream, column = log.require(name)
        unit = stream.units[column]
        if column != name:
            check_unit(name, unit, split_unit(name)[1], log.name, "was asked for")
        values = _class_indices(stream.columns[column], classes) if classes else stream.numbers(column)
        wraps = any(term.reads_angle for term in terms if term.source == name)
        signals.append(Signal(name, unit, stream, values, full_turn(unit) if wraps else None, bool(classes)))
    return signals


def _class_indices(labels: np.ndarray, classes: Sequence[object]) -> Floats:
    """Look labels up by their value or by their text. A label that is no class gets -1, which no prediction equals."""
    index = {key: float(number) for number, label in enumerate(classes) for key in (str(label), label)}
    return np.array([np.nan if label is None or label != label else index.get(label, -1.0) for label in labels])


def check_unit(name: str, unit: str, expected: str, log_name: str, whose: str) -> None:
    """Refuse a unit that contradicts the expected one. An unknown unit contradicts nothing."""
    if unit and expected and usual_spelling(unit) != usual_spelling(expected):
        raise InputError(f"{name} is in {unit} in {log_name}, but {expected} {whose}. Convert one of them.")


def sample(log: Log, inputs: list[Signal], outputs: list[Signal], step: float | None, in_order: bool) -> Sampled:
    """Cut the signals into stretches, ``step`` seconds apart or else at their own rate.

    ``in_order`` says that rows will be used as a sequence, and so must be evenly spaced.
    """
    signals = inputs + outputs
    for signal in inputs:
        if np.isnan(signal.values).all():
            raise InputError(f"{signal.name} has no values in {log.name}.")
    stream, line = inputs[0].stream, inputs[0].stream.timeline
    if all(signal.stream is stream for signal in signals):
        if line is None:
            return keep_rows(inputs, outputs, in_order)
        even = line.steady and not _take_turns(inputs, outputs)
        if step is None and (not in_order or (even and not any(map(_is_slower, outputs)))):
            return keep_rows(inputs, outputs, in_order)
        if step is not None and even and abs(line.step / step - 1) <= line.tolerance:
            return keep_rows(inputs, outputs, in_order)
    elif any(signal.stream.time is None for signal in signals):
        lengths = ", ".join(f"{signal.name} has {len(signal.values):,}" for signal in signals)
        raise InputError(f"In {log.name}, the channels have different rows and no time to match them by: {lengths}.")
    runs = trace_runs(signals, log.name)
    traces = max(runs, key=lambda run: len(run[0].time))
    if step is None:
        step = _own_step(traces, len(inputs), log.name)
    elif outputs or not (log.is_bag or any(signal.is_sparse for signal in inputs)):  # commands alone may be slow
        _refuse_slower(traces, step, log.name)
    return onto_grid(runs, len(inputs), step, log.name)


def _take_turns(inputs: list[Signal], outputs: list[Signal]) -> bool:
    """Tell whether a table's rows are separate messages, so that an input's rows mostly lack an output."""
    silent = [np.isnan(one.values[~np.isnan(other.values)]) for other in inputs if other.is_sparse for one in outputs]
    return any(rows.mean() > 0.5 for rows in silent)


def _is_slower(signal: Signal) -> bool:
    """Tell whether a signal regularly skips rows, rather than dropping out now and then."""
    return signal.is_sparse and bool(np.median(np.diff(np.flatnonzero(~np.isnan(signal.values)))) >= 2)


def _own_step(traces: list[Trace], n_inputs: int, name: str) -> float:
    """The step of the slowest output or, without outputs, of the fastest input."""
    slowest = max((trace.step for trace in traces[n_inputs:]), default=0.0)
    step = slowest or min((trace.step for trace in traces if trace.step), default=0.0)
    if not step:
        raise InputError(f"The chosen channels of {name} have too few samples to have a rate.")
    return step


def _refuse_slower(traces: list[Trace], step: float, name: str) -> None:
    lines = [trace.line for trace in traces if trace.line]
    if lines and all(line.step > step * (1 + line.tolerance) for line in lines):
        raise InputError(
            f"{name} is sampled every {min(line.step for line in lines):g} s, more slowly than the model's sample time "
            f"of {step:g} s. Record faster, or fit with a longer sample time."
        )


def derive_outputs(terms: Sequence[Term], signals: Sequence[Signal], raw: Floats, dt: float | None) -> Floats:
    """Compute output terms from one stretch of their raw ``signals``; NaN where a sample that they need is missing."""
    columns = []
    for term in terms:
        index = [signal.name for signal in signals].index(term.source)
        values = raw[:, index]
        known = np.flatnonzero(~np.isnan(values))
        if term.steps and len(known):
            network = derive([term], [Channel(term.source, signals[index].unit)], dt)
            whole = known[term.lag :] - known[: max(len(known) - term.lag, 0)] == term.lag
            derived = network.simulate(values[known])[term.lag :, 0]
            values = np.full(len(raw), np.nan)
            values[known[term.lag :][whole]] = derived[whole]
        columns.append(values)
    return side_by_side(columns, len(raw))
