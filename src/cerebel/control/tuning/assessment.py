"""What a tuned controller does on runs that tuning never saw, and how much change it tolerates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from cerebel.control.controller import Controller
from cerebel.control.run import Run
from cerebel.control.tuning.cases import STRESSED, USUAL, Case, led_in, scenario
from cerebel.control.tuning.problem import Problem
from cerebel.support.arrays import Floats

MOST_ROWS = 20_000
GAINS_TRIED, DELAYS_TRIED = 1.1 ** np.arange(1, 25), np.arange(1, 31)
_BAND = 0.05
_RINGING = 0.1  # of an output's range, or of a command's between rows


@dataclass(frozen=True)
class Figures:
    """One controller's scores. Arrays have a value for each output or each command, in its units.

    Attributes
    ----------
    rms_error, worst_error
        Along the reference as it was given.
    varied_error, stressed_error
        RMS errors along new variations of it: with small changes of gain, and with large ones, delay and loads.
    effort, chatter
        Along the reference: each command's standard deviation, and its RMS change between rows.
    overshoot_percent, settling_time
        For a step in the reference: the percentage of it, and the seconds after it until the output stays within 5%.
        The time is NaN if it never does.
    lowest_gain, highest_gain, most_delay
        The factors on the commands, and the added seconds of delay, up to which that step still comes to rest.
        They are NaN if it does not even without a change.
    """

    rms_error: Floats
    worst_error: Floats
    varied_error: Floats
    stressed_error: Floats
    effort: Floats
    chatter: Floats
    overshoot_percent: Floats
    settling_time: Floats
    lowest_gain: float
    highest_gain: float
    most_delay: float


@dataclass(frozen=True)
class Trace:
    """The scored rows of a run: ``time`` (rows,), and the others (rows, channels). NaN follows a blow-up."""

    time: Floats
    reference: Floats
    outputs: Floats
    commands: Floats

    @classmethod
    def of(cls, run: Run, reference: Floats, first: int, zero: int) -> "Trace":
        """Keep a run from row ``first``, counting time from row ``zero``."""
        missing = ((0, len(reference) - len(run.outputs)), (0, 0))
        outputs, commands = (np.pad(x, missing, constant_values=np.nan)[first:] for x in (run.outputs, run.commands))
        time = (np.arange(first, len(reference), dtype=np.float64) - zero) * run.controller.sample_time
        return cls(time, reference[first:], outputs, commands)

    @property
    def errors(self) -> Floats:
        """Reference minus output."""
        return self.reference - self.outputs


@dataclass(frozen=True)
class Assessment:
    """A controller's figures, and its runs along the reference and through a step."""

    figures: Figures
    tracking: Trace
    step: Trace


def assess(problem: Problem, controller: Controller, cases: list[Case]) -> Assessment:
    """Score a controller on the best guess at the plant, and on fresh ``cases``."""
    rows = len(cases[0].scenario.reference)
    tracking = _follow(problem, controller, problem.reference[:MOST_ROWS], rows // 2)
    step = step_response(problem, controller, rows)

    def rests(gain: float = 1.0, delay: int = 0) -> bool:
        return comes_to_rest(problem, step_response(problem, controller, rows, gain, int(delay)))

    unchanged = 1.0 if comes_to_rest(problem, step) else np.nan
    figures = Figures(
        _rms(tracking.errors),
        np.abs(tracking.errors).max(axis=0),
        _rms(np.vstack([_errors(case, controller) for case in cases if case.group == USUAL])),
        _rms(np.vstack([_errors(case, controller) for case in cases if case.group == STRESSED])),
        tracking.commands.std(axis=0),
        _rms(np.diff(tracking.commands, axis=0, prepend=tracking.commands[:1])),
        *_overshoot_and_settling(step),
        unchanged * _last_allowed(rests, 1 / GAINS_TRIED, 1.0),
        unchanged * _last_allowed(rests, GAINS_TRIED, 1.0),
        unchanged * _last_allowed(lambda delay: rests(delay=delay), DELAYS_TRIED, 0) * problem.sample_time,
    )
    return Assessment(figures, tracking, step)


def step_response(problem: Problem, controller: Controller, rows: int, gain: float = 1.0, delay: int = 0) -> Trace:
    """Step the reference from 30% to 70% of the way up its range."""
    levels = problem.levels(np.array([[0.3], [0.7]]))
    before = rows // 4
    return _follow(problem, controller, np.repeat(levels, [before, rows], axis=0), rows, before, gain, delay)


def comes_to_rest(problem: Problem, step: Trace) -> bool:
    """Whether the last third of a step response is near its target, with neither outputs nor commands ringing."""
    tail = slice(-len(step.time) // 3, None)
    allowed = np.maximum(_RINGING * np.ptp(step.reference, axis=0), 0.02 * problem.output_span + 3 * problem.noise)
    calm = step.commands[tail].std(axis=0) < _RINGING * problem.command_span
    return bool((_rms(step.errors[tail]) < allowed).all() and calm.all())


def _follow(
    problem: Problem,
    controller: Controller,
    wanted: Floats,
    lead_in: int,
    zero: int = 0,
    gain: float = 1.0,
    delay: int = 0,
) -> Trace:
    """Bring the plant from rest to the start of ``wanted``, and follow it. Time counts from its row ``zero``."""
    reference = led_in(
        np.pad(wanted, ((lead_in, 0), (0, 0)), mode="edge"), problem.at_rest(problem.plant), lead_in // 4
    )
    run = scenario(problem, problem.plant, reference, gain, delay, 0.0, seed=0).run(controller)
    return Trace.of(run, reference, lead_in, lead_in + zero)


def _errors(case: Case, controller: Controller) -> Floats:
    return Trace.of(case.scenario.run(controller), case.scenario.reference, case.lead_in, 0).errors


def _overshoot_and_settling(step: Trace) -> tuple[Floats, Floats]:
    """An output that the step hardly moves has neither."""
    size = step.reference[-1] - step.reference[0]
    beyond = np.divide(-step.errors, size, out=np.full_like(step.errors, np.nan), where=size != 0)[step.time >= 0]
    unsettled = np.array([np.flatnonzero(np.r_[True, ~(np.abs(column) <= _BAND)])[-1] for column in beyond.T])
    return 100 * np.maximum(beyond.max(axis=0), 0.0), np.append(step.time[step.time >= 0], np.nan)[unsettled]


def _last_allowed(allows: Callable[..., bool], values: Iterable[float], last: float) -> float:
    for value in values:
        if not allows(value):
            break
        last = value
    return float(last)


def _rms(values: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))
