"""Tune a PID, train a learned controller from it, and deliver the better."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.control import checks
from cerebel.control.plant import Plant
from cerebel.control.tuning import baseline, learning
from cerebel.control.tuning.assessment import assess, step_response
from cerebel.control.tuning.cases import GROUPS, USUAL, Case, draw_cases, run_length
from cerebel.control.tuning.cost import Cost
from cerebel.control.tuning.laws import Gains, pid_law
from cerebel.control.tuning.problem import Problem, pose
from cerebel.control.tuning.result import Tuning
from cerebel.models.model import Model
from cerebel.network import Network
from cerebel.network.objective import Free
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError
from cerebel.support.parallel import Progress, no_progress, run_tasks

MOST_PREVIEW = 200
_USUAL_PREVIEW = (8, 100)
_SEVERITIES = (1.0, 0.5, 0.0)
_WORTHWHILE = 0.9  # of the PID's squared error
_POOR = 0.5
_DRAW, _SEARCH, _TRAIN, _CHOOSE, _SCORE = range(5)


def tune(
    plant: Model | Plant,
    reference: Any,
    limits: ArrayLike,
    *,
    rate_limits: ArrayLike | None = None,
    preview: int | None = None,
    noise: ArrayLike | None = None,
    sample_time: float | None = None,
    substeps: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Tuning:
    """Tune a PID and a learned controller for a plant, and compare them on runs that neither has seen.

    Parameters
    ----------
    plant
        A fitted dynamic model, or a hand-written ``Plant``.
    reference
        An example of what the outputs must follow: a log, a path or a table with a column for each output, or an
        array (rows, n_outputs) at the plant's rate.
    limits
        (low, high) for the commands, or one pair for each.
    rate_limits
        The fastest change of the commands, in their units per second.
    preview
        How many rows of the reference the controller may read ahead; 0 where it is not known in advance. By default,
        about as many as the PID needs to follow a step, from 8 to 100.
    noise
        Each sensor's standard deviation. By default, what the model's log showed.
    sample_time, substeps
        For a continuous plant: the seconds between the controller's steps, and the Runge-Kutta steps in each.
    seed, jobs, scheduler
        The result depends on the seed alone, not on the number of cores or on a Dask scheduler's address.
    """
    seed = checks.whole("The seed", seed)
    if preview is not None and checks.whole("preview", preview) > MOST_PREVIEW:
        raise InputError(f"preview can be at most {MOST_PREVIEW} rows, not {preview}.")
    problem = pose(plant, reference, limits, rate_limits, noise, sample_time, substeps)

    def run(what: str, work: Any, tasks: list[Any]) -> list[Any]:
        progress(what, 0, len(tasks))
        results = []
        for result in run_tasks(work, tasks, jobs, scheduler):
            results.append(result)
            progress(what, len(results), len(tasks))
        return results

    setting, gains = _tune_pid(problem, seed, run)
    baseline_law = pid_law(problem, gains)
    pid, reach = problem.controller(baseline_law, 0, "PID"), setting.reach(baseline_law)
    ahead = int(np.clip(reach, *_USUAL_PREVIEW)) if preview is None else preview
    laws = run("Training the learned controller", partial(_train, setting, gains, ahead, reach), [0, 1])
    law = setting.choose([law for stages in laws for law in stages], ahead, baseline_law)
    best = problem.controller(law, ahead, "PID with learned feedforward and compensation") if law else pid

    notes = problem.notes + setting.notes
    if best is pid:
        notes.append("No learned controller beat the PID on new runs, so the controller is the PID.")
    cases = setting.cases(_SCORE)
    scores = run("Scoring on new runs", partial(assess, problem, cases=cases), [pid] if best is pid else [best, pid])
    notes += _out_of_reach(problem, scores[0].figures.rms_error)
    return Tuning(best, pid, gains.in_units(problem), scores[0], scores[-1], problem.noise, notes)


@dataclass(frozen=True)
class _Setting:
    """A problem, with the length and the severity of its runs."""

    problem: Problem
    seed: int
    rows: int
    severity: float

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def cases(self, *purpose: int) -> list[Case]:
        return draw_cases(self.problem, self.rng(_DRAW, *purpose), self.rows, self.severity)

    @property
    def notes(self) -> list[str]:
        if self.severity == 1:
            return []
        return ["No PID held this plant under the usual changes of gain and delay, so milder ones were used."]

    def trial(self, law: Network, preview: int) -> Cost:
        """A law's cost on longer runs than it was trained on, in which a slow instability shows.

        Training goes to the edge of its worst changes, so these are milder: they must be passed, not scraped through.
        """
        cases = draw_cases(self.problem, self.rng(_CHOOSE), 3 * self.rows, 0.75 * self.severity)
        return Cost(self.problem, law, preview, Free.of(law), cases)

    def choose(self, laws: list[Network], preview: int, pid: Network) -> Network | None:
        """The cheapest law, if it follows the reference clearly better than the PID and costs less too."""
        trials, rival = [self.trial(law, preview) for law in laws], self.trial(pid, 0)
        best = min(trials, key=lambda trial: trial.logarithm(trial.start))
        error, rival_error = (trial.squares(trial.start)[GROUPS.index(USUAL), 0] for trial in (best, rival))
        cheaper = best.logarithm(best.start) < rival.logarithm(rival.start)
        return best.law if cheaper and error < _WORTHWHILE * rival_error else None

    def reach(self, pid: Network) -> int:
        """About how many rows the plant takes to answer: twice as many as the PID needs for most of a step."""
        step = step_response(self.problem, self.problem.controller(pid, 0), self.rows)
        left = np.linalg.norm(step.errors[step.time >= 0] / self.problem.output_span, axis=1)
        return max(2 * int(np.argmax(np.append(left < 0.3 * left[0], True))), _USUAL_PREVIEW[0])


def _tune_pid(problem: Problem, seed: int, run: Any) -> tuple[_Setting, Gains]:
    """Keep the best of the searches. Ask less of the PID only if it cannot hold the plant at all."""
    rows = run_length(problem.reference)
    tasks = list(enumerate(baseline.searches(problem, rows)))
    for severity in _SEVERITIES:
        setting = _Setting(problem, seed, rows, severity)
        gains = min(run("Tuning the PID", partial(_search, setting), tasks), key=lambda found: found[0])[1]
        if setting.trial(pid_law(problem, gains), 0).holds():
            return setting, gains
    raise InputError(
        "No PID keeps this plant near the reference. Check that the limits are wide enough for the reference, and "
        "that the model fits its log well."
    )


def _out_of_reach(problem: Problem, errors: Floats) -> list[str]:
    spreads = np.where(np.ptp(problem.reference, axis=0) > 0, problem.reference.std(axis=0), np.inf)
    return [
        f"The error of {channel.name} is {share:.0%} of its reference's own spread. The reference may be larger or "
        "quicker than the plant can follow within the limits."
        for channel, share in zip(problem.outputs, errors / spreads, strict=True)
        if share > _POOR
    ]


def _search(setting: _Setting, task: tuple[int, baseline.Search]) -> tuple[float, Gains]:
    return baseline.tune_pid(setting.problem, setting.cases(_SEARCH), task[1], setting.rng(_SEARCH, task[0]))


def _train(setting: _Setting, gains: Gains, preview: int, reach: int, attempt: int) -> list[Network]:
    """Start once from the PID on its own runs, and once from a calmer loop on others."""
    cases, start = (setting.cases(_TRAIN), gains.softened(0.6)) if attempt else (setting.cases(_SEARCH), gains)
    return learning.train(setting.problem, cases, start, preview, reach, setting.rng(_TRAIN, attempt))
