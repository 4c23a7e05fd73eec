"""The compiled loop that every simulation runs in. Plants and laws reach it as typed function pointers."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from cerebel.control.arithmetic import INDICES, LAW, MATRIX, NETWORKS, PLANT, VECTOR, Networks, call, clip, helper
from cerebel.support.arrays import Floats, Ints
from cerebel.support.jit import inlined, kernel

CONTINUOUS, DISCRETE, FITTED = range(3)
WORK_ROWS = 5
_HANDOVER_ROWS = 16


class Process(NamedTuple):
    """A plant and the conditions that it runs in. A table with no columns stands for none.

    ``work`` is scratch: ``WORK_ROWS`` rows, each with room for the inputs and the state.
    """

    kind: int
    substeps: int
    command_delay: int
    sensor_delay: int
    sample_time: float
    bound: float
    state: Floats
    parameters: Floats
    gain: Floats
    quantum: Floats
    limits: Floats
    noise: Floats
    disturbance: Floats
    schedule: Floats
    work: Floats
    scheduled: Ints
    sensed: Ints
    networks: Networks


class Regulator(NamedTuple):
    """A law's data. ``sees`` picks its measurements among the outputs; ``drives`` picks each input's command.

    ``work`` has room for the commands and the measurements.
    """

    preview: int
    parameters: Floats
    state: Floats
    memory: Floats
    work: Floats
    reference: Floats
    limits: Floats
    largest_step: Floats
    sees: Ints
    drives: Ints
    networks: Networks


class History(NamedTuple):
    """What a run records. All but the commands have one row more than the run, for the state that it ends in."""

    states: Floats
    outputs: Floats
    measured: Floats
    commands: Floats


@helper
def restrain(command: Any, memory: Any, limits: Floats, largest_step: Floats) -> None:
    """Apply the handover, the rate limits and the limits. ``memory`` is the last command, then its weight."""
    for i in range(len(command)):
        last = memory[i]
        u = command[i] + memory[-1] * (last - command[i])
        if largest_step[i] < np.inf:
            u = clip(u, last - largest_step[i], last + largest_step[i])
        if limits[i, 0] > -np.inf:
            u = np.fmax(u, limits[i, 0])
        if limits[i, 1] < np.inf:
            u = np.fmin(u, limits[i, 1])
        command[i] = memory[i] = u
    memory[-1] = np.fmax(memory[-1] - 1 / _HANDOVER_ROWS, 0.0)


@inlined
def _within(values: Floats, bound: float) -> bool:
    inside = True
    for i in range(len(values)):
        inside &= abs(values[i]) < bound
    return inside


@inlined
def integrate(dynamics: Any, t: float, h: float, x: Floats, u: Floats, p: Floats, work: Floats) -> None:
    """Take one classical Runge-Kutta step."""
    probe, slope, total = work[0][: len(x)], work[1][: len(x)], work[2]
    for i in range(len(x)):
        probe[i], total[i] = x[i], 0.0
    for now, weight, ahead in ((0.0, 1.0, 0.5), (0.5, 2.0, 0.5), (0.5, 2.0, 1.0), (1.0, 1.0, 0.0)):
        dynamics(t + now * h, probe, u, p, slope)
        for i in range(len(x)):
            total[i] += weight * slope[i]
            probe[i] = x[i] + ahead * h * slope[i]
    for i in range(len(x)):
        x[i] += h / 6 * total[i]


@inlined
def _sense(measure: Any, plant: Process, k: int, u: Floats, history: History) -> bool:
    x, y = plant.state, history.outputs[k]
    if len(plant.sensed):
        for i in range(len(y)):
            y[i] = x[plant.sensed[i]]
    else:
        measure(k * plant.sample_time, x, u, plant.parameters, y)
    for i in range(history.states.shape[1]):
        history.states[k, i] = x[i]
    for i in range(len(y)):
        reading = y[i] + plant.noise[k, i] if plant.noise.shape[1] else y[i]
        step = plant.quantum[i]
        history.measured[k, i] = np.rint(reading / step) * step if step else reading
    return _within(x, plant.bound) and _within(y, plant.bound)


@inlined
def _actuate(plant: Process, k: int, commands: Floats, before: Floats, u: Floats) -> None:
    for i in range(len(u)):
        u[i] = plant.gain[i] * (commands[k - plant.command_delay, i] if k >= plant.command_delay else before[i])
        if plant.disturbance.shape[1]:
            u[i] += plant.disturbance[k, i]


def _without_counts(typing_context: Any, value: Any) -> Any:
    """The same arrays, in any nest of tuples, without their reference counts. The caller must keep them alive.

    Counting references as arrays pass to plants and laws would cost more than a small plant does.
    """

    def strip(context: Any, builder: Any, kind: Any, item: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, item)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        for i, member in enumerate(getattr(kind, "types", ())):
            item = builder.insert_value(item, strip(context, builder, member, builder.extract_value(item, i)), i)
        return item

    return value(value), lambda context, builder, signature, given: strip(context, builder, value, given[0])


_borrowed: Any = intrinsic(_without_counts)


@kernel
def _loop(
    dynamics: Any, measure: Any, law: Any, process: Process, regulator: Regulator, record: History, seed: int
) -> int:
    """Run until the history is full or a value blows up, and give the number of whole rows."""
    np.random.seed(seed)  # noqa: NPY002 (this is Numba's own generator, one to a thread, for plants that draw from it)
    plant, own, history = _borrowed(process), _borrowed(regulator), _borrowed(record)
    x, p, h, n_inputs, work = plant.state, plant.parameters, plant.sample_time, len(own.drives), plant.work
    reference, command, seen = own.reference, own.work[:n_inputs], own.work[n_inputs:]
    before, joined, following = work[3][:n_inputs], work[4], work[0][: len(x)]
    u = joined[:n_inputs]
    for i in range(n_inputs):
        command[i] = own.memory[i]
        u[i] = before[i] = own.memory[own.drives[i]]
    for k in range(len(history.commands)):
        for i in range(len(plant.scheduled)):
            p[plant.scheduled[i]] = plant.schedule[k, i]
        if not _sense(measure, plant, k, u, history):
            return k
        for i in range(len(seen)):
            seen[i] = history.measured[max(k - plant.sensor_delay, 0), own.sees[i]]
        law(reference[k : k + own.preview + 1], seen, own.parameters, own.state, command, own.networks)
        if not _within(command, np.inf):
            return k
        restrain(command, own.memory, own.limits, own.largest_step)
        for i in range(n_inputs):
            history.commands[k, i] = clip(command[own.drives[i]], plant.limits[i, 0], plant.limits[i, 1])
        _actuate(plant, k, history.commands, before, u)
        if plant.kind == CONTINUOUS:
            for j in range(plant.substeps):
                integrate(dynamics, (k + j / plant.substeps) * h, h / plant.substeps, x, u, p, work)
        else:
            _jump(dynamics, plant, k * h, u, joined, following)
    _sense(measure, plant, len(history.commands), u, history)
    return len(history.commands)


@helper
def _jump(dynamics: Any, plant: Process, t: float, u: Floats, joined: Floats, following: Floats) -> None:
    """Advance a discrete plant. ``joined`` starts with ``u``, and has room for the state after it."""
    x = plant.state
    for i in range(len(x)):
        following[i] = joined[len(u) + i] = x[i]
    if plant.kind == FITTED:
        following = call(plant.networks, 0, joined)
    else:
        dynamics(t, x, u, plant.parameters, following)
    for i in range(len(x)):
        x[i] = following[i]


@functools.cache
def compiled_loop() -> Any:
    """The loop with its signature fixed, so that every plant and law share one cached compilation."""
    whole, real, pointer = types.int64, types.float64, types.FunctionType
    process = types.NamedTuple(
        [*[whole] * 4, real, real, *[VECTOR] * 4, *[MATRIX] * 5, INDICES, INDICES, NETWORKS], Process
    )
    regulator = types.NamedTuple([whole, *[VECTOR] * 4, MATRIX, MATRIX, VECTOR, INDICES, INDICES, NETWORKS], Regulator)
    history = types.NamedUniTuple(MATRIX, 4, History)
    signature = whole(pointer(PLANT), pointer(PLANT), pointer(LAW), process, regulator, history, whole)
    return _loop.compile(signature)
