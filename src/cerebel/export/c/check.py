"""Running compiled C against Python."""

from dataclasses import dataclass

import numpy as np

from cerebel.export.c.fixed.formats import Formats
from cerebel.export.c.host import Compiled
from cerebel.export.c.subject import Subject, middles, spans
from cerebel.export.c.trials import Trial
from cerebel.network import Network
from cerebel.support.arrays import Floats

_JUMPING = {"argmax", "sign", "round", "atan2"}
_MOST_AT_JUMPS = 0.005  # of all rows


@dataclass(frozen=True)
class Check:
    """How the C compared with Python. Errors are shares of each output's range.

    Attributes
    ----------
    error
        The worst error, from inputs to outputs in users' units.
    rounding
        The worst change that rounding the inputs makes in Python itself, which no arithmetic can undo.
    rows, longest_run
        How many rows were compared, in all and in the longest free run (0 for a static model).
    at_jumps
        Rows left out of ``error`` because the model jumps, as between classes, and rounding chose the other side.
    saturated
        Rows in which Python's output lay beyond the 16-bit format, so that the C was held to the format's end.
    """

    error: float
    rounding: float
    rows: int
    longest_run: int
    at_jumps: int
    saturated: int


def compare(subject: Subject, compiled: Compiled, trials: list[Trial], formats: Formats | None, limit: float) -> Check:
    """Run every trial in C and in Python. Only errors above ``limit`` can count as jumps."""
    network = subject.network
    found = np.vstack([compiled.runner(*np.hsplit(t.history, [network.n_inputs]))(t.inputs) for t in trials])
    exact = np.vstack([trial.outputs(network) for trial in trials])
    rounded = np.vstack([_as_given(trial, formats).outputs(network) for trial in trials])
    defined = np.isfinite(exact).all(axis=1) & np.isfinite(rounded).all(axis=1)
    found, exact, rounded = found[defined], exact[defined], rounded[defined]
    unbounded = exact
    if formats:
        exact, rounded = formats.outputs.saturated(exact), formats.outputs.saturated(rounded)
    errors = _errors(subject, found, exact)
    if not formats:  # The caller's own floats are not the export's error.
        errors = np.minimum(errors, _errors(subject, found, rounded))
    missed = errors > limit
    at_jumps = missed & (_jumps(network) and missed.mean() <= _MOST_AT_JUMPS)
    return Check(
        error=float(errors[~at_jumps].max(initial=0.0)),
        rounding=float(_errors(subject, rounded, exact)[~at_jumps].max(initial=0.0)),
        rows=len(errors),
        longest_run=max(len(trial.inputs) for trial in trials) if network.n_states else 0,
        at_jumps=int(at_jumps.sum()),
        saturated=int((exact != unbounded).any(axis=1).sum()),
    )


def _as_given(trial: Trial, formats: Formats | None) -> Trial:
    """The trial as the C receives it."""
    if formats is None:
        return Trial(*(rows.astype(np.float32).astype(np.float64) for rows in (trial.inputs, trial.history)))
    return Trial(formats.inputs.rounded(trial.inputs), formats.history(1).rounded(trial.history))


def _errors(subject: Subject, found: Floats, wanted: Floats) -> Floats:
    """Each row's worst error, beyond the half step in which a float holds the result.

    Where the model leaves its range by far, the distance from that range's middle takes the range's place.
    """
    size = np.maximum(spans(subject.outputs), np.abs(wanted - middles(subject.outputs)) / 2)
    return (np.maximum(np.abs(found - wanted) - 2.0**-24 * np.abs(wanted), 0) / size).max(axis=1)


def _jumps(network: Network) -> bool:
    return any({layer.kind, layer.op} & _JUMPING for layer in network.layers)
