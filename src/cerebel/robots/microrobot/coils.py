"""Three Helmholtz pairs that turn a field about the direction in which the swimmer should go.

With mu0 N K = 1 on each axis, the currents equal the field: I = sine sin(wt) + cosine cos(wt).
"""

from typing import Any

import numpy as np
import pandas as pd

from cerebel.control import Controller, Law, Run, helper
from cerebel.network import Channel
from cerebel.support.arrays import Floats

SAMPLE_TIME = 1.0
STEP = 0.4305  # mm: the length of the paper's steps, each of which is taken to need one turn of the field
DIRECTION = tuple(Channel(f"direction_{axis}") for axis in "xyz")
DISTANCE = Channel("distance", "mm", 0.0, 2 * STEP)
AMPLITUDES = tuple(Channel(f"{phase}_{axis}", "A") for phase in ("sine", "cosine") for axis in "xyz")
_FREQUENCY, _ROWS_PER_TURN = 1.0, 50


@helper
def to_angles(direction: Any) -> tuple[Any, Any]:
    """The polar angle, and the azimuth from 0 to 2 pi. An arc cosine, as in the paper, would stop at pi."""
    x, y, z = direction[0], direction[1], direction[2]
    return np.arctan2(np.sqrt(x * x + y * y), z), np.pi + np.arctan2(-y, -x)


@helper
def from_angles(polar: Any, azimuth: Any) -> tuple[Any, Any, Any]:
    """The unit vector."""
    return np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)


@helper
def amplitudes(polar: Any, azimuth: Any) -> tuple[Any, Any, Any, Any, Any, Any]:
    """The sine parts of (Ix, Iy, Iz), then the cosine parts, for a unit field that turns about this direction."""
    cos, sin = np.cos(azimuth), np.sin(azimuth)
    return np.cos(polar) * cos, np.cos(polar) * sin, -np.sin(polar), sin, -cos, 0.0


def driver() -> Controller:
    """The inner stage of every controller: from a direction and a distance to the currents' amplitudes."""
    return Controller(Law(_drive), [*DIRECTION, DISTANCE], (), [*AMPLITUDES, DISTANCE], SAMPLE_TIME)


def _drive(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    polar, azimuth = to_angles(reference[0])
    command[0], command[1], command[2], command[3], command[4], command[5] = amplitudes(polar, azimuth)
    command[6] = reference[0, 3]


def currents(run: Run) -> pd.DataFrame:
    """The coil currents through a run, at 1 Hz and 50 rows a turn. Each step lasts in proportion to its distance."""
    ends = np.cumsum(run.commands[:, 6]) / (STEP * _FREQUENCY)
    time = np.arange(np.ceil(ends[-1] * _FREQUENCY * _ROWS_PER_TURN)) / (_FREQUENCY * _ROWS_PER_TURN)
    step, phase = np.searchsorted(ends[:-1], time, side="right"), 2 * np.pi * _FREQUENCY * time[:, None]
    values = run.commands[step, :3] * np.sin(phase) + run.commands[step, 3:6] * np.cos(phase)
    return pd.DataFrame({"time": time, "step": step + 1, **dict(zip(("Ix", "Iy", "Iz"), values.T, strict=True))})
