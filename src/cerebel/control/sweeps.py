"""Monte Carlo sweeps of a scenario over parameter ranges and seeds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cerebel.control import checks
from cerebel.control.controller import Controller
from cerebel.control.run import Run
from cerebel.control.simulation import Scenario
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, unknown_name
from cerebel.support.parallel import Progress, no_progress, run_tasks

MOST_RUNS = 10_000_000
_CONDITIONS = ("gain", "noise", "quantum", "delay", "sensor_delay")
_RUNS_PER_TASK = 16


def rms_error(run: Run) -> float:
    """The root mean square of a run's errors, over all rows and outputs."""
    return float(np.sqrt(np.mean(run.errors**2)))


@dataclass(frozen=True, eq=False)
class _Experiment:
    """Run i depends on the seed and on i alone, so it can be made anywhere, and again."""

    scenario: Scenario
    controller: Controller
    ranges: Mapping[str, tuple[float, float]]
    metric: Callable[[Run], float]
    seed: int

    def draw(self, index: int) -> dict[str, float]:
        rng = np.random.default_rng([self.seed, index])
        values: dict[str, float] = {}
        for name, (low, high) in self.ranges.items():
            whole = _counts_rows(self.scenario, name)
            values[name] = int(rng.integers(int(low), int(high) + 1)) if whole else float(rng.uniform(low, high))
        return values | {"seed": int(rng.integers(2**32))}

    def run(self, index: int) -> Run:
        values, plant = self.draw(index), self.scenario.plant
        parameters, states = (
            {name: values.pop(name) if name in self.ranges and name in values else old for name, old in group.items()}
            for group in (plant.parameters or {}, plant.states)
        )
        plant = replace(plant, parameters=parameters, states=states)
        return replace(self.scenario, plant=plant, **values).run(self.controller)  # type: ignore[arg-type]

    def score(self, indices: range) -> list[float]:
        runs = map(self.run, indices)
        return [self.metric(run) if run.failed_at is None else np.inf for run in runs]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The score of every run, (runs,), infinite where it blew up. Runs themselves are not kept: ``replay`` one."""

    scores: Floats
    fail_above: float
    _experiment: _Experiment

    def __repr__(self) -> str:
        spread = ", ".join(f"{name} {value:.4g}" for name, value in self.spread.items())
        drawn = ", ".join(f"{name}={value:.10g}" for name, value in self.values(self.worst).items())
        return (
            f"{len(self.scores):,} runs, {self.failure_rate:.2%} failed\n{spread or 'No run reached the end.'}\n"
            f"Worst: run {self.worst}, scoring {self.scores[self.worst]:.4g}, with {drawn}"
        )

    @property
    def failure_rate(self) -> float:
        """The share of runs that blew up, or scored above ``fail_above``."""
        return float(np.mean(np.isposinf(self.scores) | (self.scores > self.fail_above)))

    @property
    def spread(self) -> dict[str, float]:
        """The mean, standard deviation and percentiles of the scores of the runs that reached the end."""
        finished = self.scores[np.isfinite(self.scores)]
        if not len(finished):
            return {}
        values = [finished.mean(), finished.std(), *np.percentile(finished, [0, 5, 50, 95, 100])]
        return dict(zip(["mean", "std", "min", "5%", "median", "95%", "max"], map(float, values), strict=True))

    @property
    def worst(self) -> int:
        """The number of the run with the highest score."""
        return int(self.scores.argmax())

    def values(self, index: int) -> dict[str, float]:
        """What was drawn for one run, its ``seed`` included."""
        return self._experiment.draw(range(len(self.scores))[index])

    def replay(self, index: int | None = None) -> Run:
        """Make one run again, by default the worst."""
        return self._experiment.run(self.worst if index is None else range(len(self.scores))[index])


def sweep(
    scenario: Scenario,
    controller: Controller,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    runs: int = 1000,
    *,
    metric: Callable[[Run], float] = rms_error,
    fail_above: float = np.inf,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Sweep:
    """Run a controller many times, each with its own noise and with values drawn evenly from ``ranges``.

    Parameters
    ----------
    ranges
        (low, high) for any of the plant's parameters, its starting states, and the scenario's ``gain``, ``noise``,
        ``quantum``, ``delay`` and ``sensor_delay``. Delays are whole rows, both ends included.
    metric
        Scores a run that reached the end; higher is worse, and NaN counts as a blow-up.
    fail_above
        A higher score counts as a failure, as a blow-up does.
    seed, jobs, scheduler
        The result depends on the seed alone, not on the number of cores or on a Dask scheduler's address.
    """
    if checks.whole("runs", runs, 1) > MOST_RUNS:
        raise InputError(f"A sweep takes at most {MOST_RUNS:,} runs, not {runs:,}.")
    _check_ranges(scenario, ranges or {})
    experiment = _Experiment(scenario, controller, dict(ranges or {}), metric, checks.whole("The seed", seed))
    tasks = (range(first, min(first + _RUNS_PER_TASK, runs)) for first in range(0, runs, _RUNS_PER_TASK))
    scores, done = np.empty(runs), 0
    for part in run_tasks(experiment.score, tasks, jobs, scheduler):
        scores[done : done + len(part)] = np.where(np.isnan(part), np.inf, part)
        done += len(part)
        progress("Sweeping", done, runs)
    return Sweep(scores, fail_above, experiment)


def _counts_rows(scenario: Scenario, name: str) -> bool:
    """A name that the plant uses too means the plant's own value."""
    return name in ("delay", "sensor_delay") and name not in {
        **(scenario.plant.parameters or {}),
        **scenario.plant.states,
    }


def _check_ranges(scenario: Scenario, ranges: Mapping[str, tuple[float, float]]) -> None:
    parameters = scenario.plant.parameters or {}
    known = [*(name for name in parameters if not np.ndim(parameters[name])), *scenario.plant.states, *_CONDITIONS]
    for name, pair in ranges.items():
        if name not in known:
            raise unknown_name("value to sweep", name, known)
        if np.shape(pair) != (2,) or not -np.inf < pair[0] <= pair[1] < np.inf:
            raise InputError(f"The range of {name} must be (low, high), not {pair!r}.")
        for end in pair if _counts_rows(scenario, name) else ():
            checks.whole(f"Each end of the range of {name}", end)  # type: ignore[arg-type]
