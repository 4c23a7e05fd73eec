"""A helical swimmer in a distorted field and a drift. Each row is one straight step."""

from dataclasses import replace
from typing import Any

import numpy as np

from cerebel.control import Plant, Scenario, helper
from cerebel.network import Channel
from cerebel.robots.microrobot.coils import AMPLITUDES, DISTANCE, STEP
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

POSITION = tuple(Channel(axis, "mm", -5.0, 5.0) for axis in "xyz")
NOISE = 0.002
_MOST_STEPS = 20_000


@helper
def travel(sine: Any, cosine: Any, p: Floats) -> tuple[Any, Any, Any]:
    """The direction travelled: the axis of the real field, which is G times the commanded one, plus the drift."""
    a = _distort(0, sine, p), _distort(3, sine, p), _distort(6, sine, p)
    b = _distort(0, cosine, p), _distort(3, cosine, p), _distort(6, cosine, p)
    x, y, z = _unit(b[1] * a[2] - b[2] * a[1], b[2] * a[0] - b[0] * a[2], b[0] * a[1] - b[1] * a[0])
    return _unit(x + p[9], y + p[10], z + p[11])


@helper
def _distort(row: int, field: Any, p: Floats) -> Any:
    return p[row] * field[0] + p[row + 1] * field[1] + p[row + 2] * field[2]


@helper
def _unit(x: Any, y: Any, z: Any) -> tuple[Any, Any, Any]:
    length = np.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length


def _swim(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    for i, share in enumerate(travel(u[:3], u[3:6], p)):
        out[i] += u[6] * share


PLANT = Plant(
    _swim,
    states=dict.fromkeys("xyz", 0.0),
    inputs=[*AMPLITUDES, DISTANCE],
    outputs=POSITION,
    parameters={
        "field": [[1.10, 0.06, -0.03], [-0.04, 0.88, 0.05], [0.02, -0.05, 1.04]],
        "drift": [0.05, -0.03, -0.12],
    },
    discrete=True,
)


def helix() -> Floats:
    """The paper's path: half a turn of (4 cos t, 4 sin t, 3 t / pi) mm, in 30 steps."""
    t = np.linspace(0, np.pi, 31)
    return np.column_stack([4 * np.cos(t), 4 * np.sin(t), 3 * t / np.pi])


def subdivide(points: Floats) -> Floats:
    """Add waypoints until no step is much longer than the paper's."""
    parts = np.maximum(np.rint(np.linalg.norm(np.diff(points, axis=0), axis=1) / STEP), 1)
    if parts.sum() > _MOST_STEPS:
        raise InputError(
            f"This path takes {parts.sum():,.0f} steps of up to about {STEP} mm, and the limit is {_MOST_STEPS:,}. "
            "Check that it is in millimetres, or shorten it."
        )
    given = np.concatenate([[0], np.cumsum(parts)])
    return np.column_stack([np.interp(np.arange(given[-1] + 1), given, axis) for axis in points.T])


def scenario(plant: Plant, waypoints: Floats, seed: int) -> Scenario:
    """Start at the first waypoint and visit the rest. The last is repeated, so that the run shows the arrival."""
    started = replace(plant, states=dict(zip("xyz", waypoints[0], strict=True)))
    return Scenario(started, np.vstack([waypoints[1:], waypoints[-1]]), noise=NOISE, seed=seed)
