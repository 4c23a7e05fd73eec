"""Writing a whole model in fixed point."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cerebel.export.c.code import Code
from cerebel.export.c.files import render
from cerebel.export.c.fixed.formats import INT16_MAX, Format, Formats
from cerebel.export.c.fixed.layers import WRITERS
from cerebel.export.c.fixed.library import library
from cerebel.export.c.fixed.lowering import lowered
from cerebel.export.c.fixed.ranges import Ranges
from cerebel.export.c.fixed.slots import Slots
from cerebel.export.c.fixed.values import NARROW, WIDE, Form, held
from cerebel.export.c.subject import Subject, middles, spans
from cerebel.export.c.trials import Trial
from cerebel.network import Network
from cerebel.support.arrays import Floats

# How many times the range seen in the trials an integer covers.
_NARROW_ROOM, _WIDE_ROOM = 1.5, 16.0
_BEYOND = 1.3  # static trials are also stretched this much about the middle
_NOISE = 0.003  # of each range, added to histories as a sensor would
_MOST_ROWS = 5000


def fixed_files(subject: Subject, name: str, formats: Formats, trials: list[Trial], narrow: bool) -> dict[str, str]:
    """Write the header and the source, with ranges taken from the ``trials``."""
    network, code, bodies = subject.network, Code("int32_t", library()), {}
    given, histories = _calibration(subject, trials)
    step = lowered(network, given)
    ranges = Ranges(step, given, _NARROW_ROOM if narrow else _WIDE_ROOM)
    state = _state_format(step, ranges)
    forms = _read(subject.arguments, formats.inputs, NARROW, ranges.samples)
    forms += _read([f"s->x[{i}]" for i in range(step.n_states)], state, WIDE, ranges.samples[step.n_inputs :])
    slots = _run(step, Slots(code, ranges, forms, narrow))
    stores = {
        "out[i] = (int16_t){x};": _write(slots, "output", step.outputs, formats.outputs, INT16_MAX),
        "s->x[i] = {x};": _write(slots, "state", step.next_state, state, WIDE),
    }
    bodies["step"] = code.body(["in"], stores)
    for function, (initialiser, arguments, parameters) in subject.starts.items():
        start = lowered(initialiser, histories)
        ranges = Ranges(start, histories, _WIDE_ROOM)
        forms = _read(arguments, formats.history(network.warmup), NARROW, ranges.samples)
        slots = _run(start, Slots(code, ranges, forms, narrow))
        bodies[function] = code.body(parameters, {"s->x[i] = {x};": _write(slots, "state", start.outputs, state, WIDE)})
    return render(subject, name, code, bodies, formats=formats)


def _calibration(subject: Subject, trials: list[Trial]) -> tuple[Floats, Floats]:
    """Typical rows for the step, of inputs and state, and for the initialiser, of past rows."""
    network, random = subject.network, np.random.default_rng(0)
    if not network.n_states:
        rows, middle = trials[0].inputs, middles(subject.inputs)
        return np.vstack([rows, middle + _BEYOND * (rows[::5] - middle)]), np.empty((1, 0))
    runs = [(trial, *network.trajectory(trial.inputs, trial.state(network))) for trial in trials]
    given = np.vstack([np.hstack([trial.inputs, states]) for trial, _, states in runs])
    rows = np.vstack([np.vstack([trial.history, np.hstack([trial.inputs, outputs])]) for trial, outputs, _ in runs])
    given, rows = (values[np.isfinite(values).all(axis=1)] for values in (given, rows))
    rows += _NOISE * spans(subject.inputs + subject.outputs) * random.normal(size=rows.shape)
    windows = sliding_window_view(rows, (network.warmup, network.row_width))[:: len(rows) // 1000 + 1]
    histories = windows.reshape(len(windows), network.warmup * network.row_width)
    extremes = np.concatenate([given.argmin(axis=0), given.argmax(axis=0)])
    started = np.hstack(
        [random.choice(given[:, : network.n_inputs], len(histories)), subject.initialiser.evaluate(histories)]
    )
    return np.vstack([given[:: len(given) // _MOST_ROWS + 1], given[extremes], started]), histories


def _state_format(network: Network, ranges: Ranges) -> Format:
    ends = np.array([ranges.with_room(ranges.samples[slot]) for slot in network.state_slots]).reshape(-1, 2)
    # Along a delay line the format stays the same, so that values are simply copied.
    for i, source in enumerate(network.next_state - network.n_inputs):
        if 0 <= source < i:
            ends[i] = ends[source]
    return Format(ends.mean(axis=1), np.ptp(ends, axis=1) / 2 / WIDE)


def _read(texts: list[str], format: Format, limit: int, samples: Floats) -> list[Form]:
    grids = zip(texts, samples, format.step, format.offset, strict=False)
    return [held(text, -limit, limit, values, step, offset) for text, values, step, offset in grids]


def _write(slots: Slots, label: str, chosen: Sequence[int] | np.ndarray, format: Format, limit: int) -> list[str]:
    slots.code.label = label
    grids = zip(chosen, format.step, format.offset, strict=True)
    return slots.texts([slots.forms[slot].in_steps(step, offset) for slot, step, offset in grids], limit)


def _run(network: Network, slots: Slots) -> Slots:
    """Write every layer. A sum stays unwritten until it is read, unless several layers read it."""
    reads = [np.unique(layer.inputs) for layer in network.layers] + [network.outputs, network.next_state]
    shared = np.bincount(np.concatenate(reads), minlength=network.first_slots[-1]) > 1
    for layer, first in zip(network.layers, network.first_slots, strict=False):
        slots.code.label = layer.name or layer.op or layer.kind
        slots.forms += WRITERS[layer.op or layer.kind](slots, layer)
        slots.stored(first + np.flatnonzero(shared[first : first + layer.width]))
    return slots
