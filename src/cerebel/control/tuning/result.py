"""What tuning returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cerebel.control.controller import Controller
from cerebel.control.tuning.assessment import Assessment
from cerebel.support.arrays import Floats

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """The controller to use, the PID that it was compared with, and the evidence.

    Attributes
    ----------
    controller, pid
        They are the same object if nothing beat the PID.
    gains
        A row for each of the PID's loops: its ``command`` and ``measured`` output, and the arguments of
        ``cerebel.control.pid`` that give it.
    assessment, pid_assessment
        Their figures and runs, on the model.
    noise
        The standard deviation of each sensor in those runs.
    """

    controller: Controller
    pid: Controller
    gains: pd.DataFrame
    assessment: Assessment
    pid_assessment: Assessment
    noise: Floats
    notes: list[str]

    def __repr__(self) -> str:
        return f"{self.controller}\n{self.table.to_string(index=False, float_format='{:.4g}'.format)}"

    @property
    def learned(self) -> bool:
        """Whether the learned controller beat the PID."""
        return self.controller is not self.pid

    @property
    def timing(self) -> str:
        """What the firmware must give the controller, in words."""
        controller = self.controller
        reading = "the previous row's" if controller.lag else "that row's"
        ahead = f" and its next {controller.preview} rows" if controller.preview else ""
        return f"Every {controller.sample_time:g} s it takes {reading} measurements, and the reference{ahead}."

    @property
    def table(self) -> pd.DataFrame:
        """The two side by side, in columns ``figure``, ``controller`` and ``PID``."""
        outputs, commands = ([c.label for c in group] for group in (self.pid.measured, self.pid.commands))
        names = [c.name for c in self.pid.measured]
        captions = {
            "rms_error": [f"RMS error of {label}" for label in outputs],
            "worst_error": [f"Worst error of {label}" for label in outputs],
            "varied_error": [f"RMS error of {label} on variations" for label in outputs],
            "stressed_error": [f"RMS error of {label} under stress" for label in outputs],
            "effort": [f"Effort of {label}" for label in commands],
            "chatter": [f"Chatter of {label}" for label in commands],
            "overshoot_percent": [f"Overshoot of {name} [%]" for name in names],
            "settling_time": [f"Settling time of {name} [s]" for name in names],
            "lowest_gain": ["Lowest gain tolerated"],
            "highest_gain": ["Highest gain tolerated"],
            "most_delay": ["Added delay tolerated [s]"],
        }
        sides = self.assessment.figures, self.pid_assessment.figures
        rows = [
            row
            for key, lines in captions.items()
            for row in zip(lines, *(pd.Series(getattr(side, key)) for side in sides), strict=True)
        ]
        return pd.DataFrame(rows, columns=["figure", "controller", "PID"])

    def plot(self, step: bool = False) -> "Figure":
        """Plot both controllers' outputs, errors and commands along the reference, or through a step."""
        from cerebel.plots import signals

        sides = {"PID": self.pid_assessment} | ({"learned": self.assessment} if self.learned else {})
        traces = {name: side.step if step else side.tracking for name, side in sides.items()}
        panels = {}
        for j, channel in enumerate(self.pid.measured):
            panels[channel.label] = {"reference": traces["PID"].reference[:, j]}
            panels[channel.label] |= {name: trace.outputs[:, j] for name, trace in traces.items()}
            if not step:
                panels[f"error of {channel.label}"] = {name: trace.errors[:, j] for name, trace in traces.items()}
        for i, channel in enumerate(self.pid.commands):
            panels[channel.label] = {name: trace.commands[:, i] for name, trace in traces.items()}
        figure = signals(traces["PID"].time, panels)
        slowest = np.max([side.figures.settling_time for side in sides.values()])
        if step and slowest > 0:
            figure.update_xaxes(
                range=[-1.5 * self.controller.preview * self.pid.sample_time - slowest / 5, 2 * slowest]
            )
        return figure
