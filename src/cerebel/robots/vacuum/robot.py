"""The robot as a plant: a disc on two wheels, with its sensors."""

from typing import Any

import numpy as np
from scipy import ndimage

from cerebel.control import Plant, clip, helper
from cerebel.network import Channel
from cerebel.robots.vacuum.rooms import RADIUS, Room
from cerebel.support.arrays import Floats

SAMPLE_TIME = 0.1
TRACK = 0.23
TOP_SPEED = 0.3
TOUCH = 0.002
"""A gap this small is a contact, in metres."""

_SONARS = {"front": 0, "left_45": 45, "right_45": -45, "left_90": 90, "right_90": -90}
_INFRAREDS = {"left_22": 22, "right_22": -22, "left_65": 65, "right_65": -65}
_SONAR_RANGE, _INFRARED_RANGE = 1.0, 0.5

RANGES = (
    *(Channel(f"sonar_{name}", "m", 0.0, _SONAR_RANGE) for name in _SONARS),
    *(Channel(f"infrared_{name}", "m", 0.0, _INFRARED_RANGE) for name in _INFRAREDS),
)
SWITCHES = tuple(Channel(name, "", 0.0, 1.0) for name in ("drop_left", "drop_right", "bump_left", "bump_right"))
SENSORS = (*RANGES, *SWITCHES, Channel("compass_sin"), Channel("compass_cos"))
WHEELS = tuple(Channel(name, "m/s", -TOP_SPEED, TOP_SPEED) for name in ("wheel_left", "wheel_right"))
DROP_LEFT, DROP_RIGHT, BUMP_LEFT, BUMP_RIGHT, _COMPASS = range(len(RANGES), len(RANGES) + 5)

# Directions are complex numbers of length 1, so that turning one is a product.
_SONAR_AXES = np.exp(1j * np.radians([*_SONARS.values()]))
_INFRARED_AXES = np.exp(1j * np.radians([*_INFRAREDS.values()]))
_CONE = np.exp(1j * np.radians([-15, 15, 0, -7.5, 7.5]))
_FLOOR_AXES = np.exp(1j * np.radians([[25, 70], [-25, -70]]))
_BUMPER_OVERLAP = np.sin(np.radians(10))
_DROP, _CELL, _CORNER, _SHAPE, _GRID = 0, 4, 5, 7, 9


def robot_in(room: Room, pose: tuple[float, float, float]) -> Plant:
    """Place the robot at x, y and a heading. ``gap`` is from its rim to the nearest obstacle."""
    cells = np.subtract(pose[:2], room.corner)[::-1, None] / room.cell
    gap = ndimage.map_coordinates(room.clearance, cells, order=1)[0] - RADIUS
    states = dict(zip(("x", "y", "heading", "gap", "fallen"), (*pose, gap, 0.0), strict=True))
    plan: dict[str, Any] = {"drop": room.drop, "cell": room.cell, "corner": room.corner, "shape": room.free.shape}
    return Plant(
        _move,
        states,
        WHEELS,
        SENSORS,
        parameters={**plan, "clearance": room.clearance},
        measure=_sense,
        limits=(-TOP_SPEED, TOP_SPEED),
        discrete=True,
        sample_time=SAMPLE_TIME,
    )


@helper
def _clearance(p: Floats, point: complex) -> float:
    """Interpolate the distance to the nearest obstacle."""
    scale, width = 1.0 / p[_CELL], int(p[_SHAPE + 1])
    across = min(max((point.real - p[_CORNER]) * scale, 0.0), p[_SHAPE + 1] - 1.001)
    up = min(max((point.imag - p[_CORNER + 1]) * scale, 0.0), p[_SHAPE] - 1.001)
    column, row = int(across), int(up)
    at = _GRID + row * width + column
    below = p[at] + (across - column) * (p[at + 1] - p[at])
    above = p[at + width] + (across - column) * (p[at + width + 1] - p[at + width])
    return float(below + (up - row) * (above - below))


@helper
def _cast(p: Floats, start: complex, direction: complex, reach: float) -> float:
    """Follow a ray to the first obstacle, in strides as long as the clearance."""
    travelled = 0.0
    while travelled < reach:
        stride = _clearance(p, start + travelled * direction)
        travelled += stride
        if stride < TOUCH:
            break
    return min(travelled, reach)


@helper
def _over_drop(p: Floats, point: complex) -> bool:
    return bool(p[_DROP] < point.real < p[_DROP + 2] and p[_DROP + 1] < point.imag < p[_DROP + 3])


@helper
def _noise(deviation: float) -> float:
    return deviation * np.random.standard_normal()  # noqa: NPY002 (Numba's generator, which each run seeds)


def _move(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    """Roll along an arc, as far as the obstacles allow. A robot whose centre has left the floor stays there."""
    left, right = u[0] * (1 + _noise(0.02)), u[1] * (1 + _noise(0.02))
    if x[4]:
        return
    here, turn = complex(x[0], x[1]), (right - left) / TRACK * SAMPLE_TIME
    chord = (left + right) / 2 * SAMPLE_TIME * np.sinc(turn / (2 * np.pi)) * np.exp(1j * (x[2] + turn / 2))
    before, gap = _clearance(p, here) - RADIUS, _clearance(p, here + chord) - RADIUS
    if gap < min(before, 0.0):
        chord, gap = chord * max(before, 0.0) / (before - gap), 0.0
    here += chord
    out[0], out[1], out[2], out[3], out[4] = here.real, here.imag, x[2] + turn, gap, _over_drop(p, here)


def _sense(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    """Read every sensor, with its noise. Ranges run from the rim, and a lost echo reads as the full range."""
    here, heading = complex(x[0], x[1]), np.exp(1j * x[2])
    for i in range(len(_SONAR_AXES)):
        axis, echo = heading * _SONAR_AXES[i], _SONAR_RANGE
        for ray in _CONE:
            echo = _cast(p, here + RADIUS * axis, axis * ray, echo)
        heard = clip(echo + _noise(0.01), 0.0, _SONAR_RANGE)
        out[i] = _SONAR_RANGE if np.random.random() < 0.02 else heard  # noqa: NPY002
    for i in range(len(_INFRARED_AXES)):
        axis = heading * _INFRARED_AXES[i]
        seen = _cast(p, here + RADIUS * axis, axis, _INFRARED_RANGE)
        out[len(_SONAR_AXES) + i] = clip(seen + _noise(0.005 + 0.03 * seen), 0.0, _INFRARED_RANGE)
    for side in range(2):
        inner, outer = here + RADIUS * heading * _FLOOR_AXES[side, 0], here + RADIUS * heading * _FLOOR_AXES[side, 1]
        out[DROP_LEFT + side] = _over_drop(p, inner) or _over_drop(p, outer)
    out[BUMP_LEFT] = out[BUMP_RIGHT] = 0.0
    if x[3] < TOUCH:
        step = p[_CELL] * heading
        ahead = _clearance(p, here - step) - _clearance(p, here + step)
        aside = _clearance(p, here - 1j * step) - _clearance(p, here + 1j * step)
        overlap = _BUMPER_OVERLAP * np.hypot(ahead, aside)
        out[BUMP_LEFT], out[BUMP_RIGHT] = ahead > 0 and aside > -overlap, ahead > 0 and aside < overlap
    bearing = x[2] + _noise(np.radians(2.0))
    out[_COMPASS], out[_COMPASS + 1] = np.sin(bearing), np.cos(bearing)
