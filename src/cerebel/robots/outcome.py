"""What running a robot gives, for ``cerebel run`` and its report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cerebel.control.controller import Controller
from cerebel.control.run import Run
from cerebel.support.arrays import Floats


@dataclass
class Trial:
    """One method on the robot.

    Attributes
    ----------
    metrics
        Its figures, by name.
    run
        The run to show and to write as a log. The report draws its commands as the control effort.
    controller
        What to save, if anything.
    path
        Where it went in that run, (rows, 2) or (rows, 3).
    errors
        For each axis label, the error in each row of that run.
    """

    description: str
    metrics: dict[str, float]
    run: Run | None = None
    controller: Controller | None = None
    path: Floats | None = None
    errors: dict[str, Floats] = field(default_factory=dict)


@dataclass
class Study:
    """A further table or Plotly figure for the report, or both, with a few words on it."""

    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    figure: Any = None


@dataclass
class Outcome:
    """The paper's recipe, the baselines and our best method, side by side on one plant.

    Attributes
    ----------
    source
        The paper, as it should be credited.
    trials
        By name: ``paper``, ``best``, and the baselines.
    metric, higher_is_better
        The metric that ranks them, and which way.
    baselines
        The trials that are classical methods. The report says so where one beats ``paper``.
    axes, wanted_path
        The labels of the paths' axes, and the path that they should follow.
    backdrop
        Plotly traces to draw under the paths, such as a floor plan.
    files
        Further things to write, by file name: a DataFrame as CSV, or a model as JSON.
    """

    title: str
    source: str
    summary: str
    trials: dict[str, Trial]
    metric: str
    higher_is_better: bool = False
    baselines: Sequence[str] = ()
    axes: Sequence[str] = ("x [m]", "y [m]")
    wanted_path: Floats | None = None
    backdrop: Sequence[Any] = ()
    studies: list[Study] = field(default_factory=list)
    files: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def results(self) -> dict[str, dict[str, float]]:
        """Each trial's metrics."""
        return {name: {k: float(v) for k, v in trial.metrics.items()} for name, trial in self.trials.items()}

    def to_frame(self) -> pd.DataFrame:
        """The metrics, with a row for each trial."""
        return pd.DataFrame.from_dict(self.results, orient="index")

    @property
    def findings(self) -> list[str]:
        """Where a baseline wins, which runs blew up, and then the robot's own notes."""
        score = {name: metrics.get(self.metric, np.nan) for name, metrics in self.results.items()}
        sign = -1 if self.higher_is_better else 1
        lines = [
            f"The {name} baseline beats {whose}: {self.metric} is {_against(score[name], score[rival])}."
            for rival, whose in (("paper", "the paper's method"), ("best", "our best method"))
            for name in self.baselines
            if sign * score[name] < sign * score[rival]
        ]
        stops = {name: trial.run.failed_at for name, trial in self.trials.items() if trial.run}
        lines += [f"The {name} run blew up at {time:g} s." for name, time in stops.items() if time is not None]
        return lines + self.notes


def _against(first: float, second: float) -> str:
    digits = next((n for n in range(3, 17) if f"{first:.{n}g}" != f"{second:.{n}g}"), 17)
    return f"{first:.{digits}g} against {second:.{digits}g}"
