"""References for the rover: rows of (x, y, heading, speed, turn rate) that a wheeled robot can follow exactly."""

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d

from cerebel.robots.rover.plant import SAMPLE_TIME
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

# A user's path is driven no harder than the paper's: in m and rad, per second and per second squared.
_TOP_SPEED, _TOP_ACCELERATION = 0.1, 0.005
_EASING_ROWS = 200
_LONGEST_SECONDS = 10_000


def paper_reference(seconds: float = 300.0, reversal: float = 50 * np.pi) -> Floats:
    """Vd = 0.05 (1 - cos 0.2 t), turning left at wd = vd until the ``reversal``, and then right."""
    t = np.arange(round(seconds / SAMPLE_TIME)) * SAMPLE_TIME
    speed = 0.05 * (1 - np.cos(0.2 * t))
    turn_rate = np.where(t < reversal, speed, -speed)
    heading = _integral(turn_rate)
    x, y = _integral(speed * np.cos(heading)), _integral(speed * np.sin(heading))
    return np.column_stack([x, y, heading, speed, turn_rate])


def _integral(rate: Floats) -> Floats:
    return np.asarray(cumulative_simpson(rate, dx=SAMPLE_TIME, initial=0.0))


def through(points: Floats) -> Floats:
    """Drive a spline through (n, 2) points in metres, from rest to rest, slowing for its bends."""
    knots = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    spline = CubicSpline(knots, points @ [1, 1j], bc_type="natural")
    places = np.interp(np.linspace(0, 1, 20 * len(knots) + 2000), np.linspace(0, 1, len(knots)), knots)
    times = _timetable(spline, places)
    if not times[-1] <= _LONGEST_SECONDS:
        raise InputError(
            f"This path is {knots[-1]:,.4g} m long, and at up to {_TOP_SPEED} m/s and {_TOP_SPEED} rad/s it would take "
            f"more than the limit of {_LONGEST_SECONDS:,} s. Check that it is in metres, shorten it, or smooth it."
        )
    rows = np.arange(-_EASING_ROWS, times[-1] / SAMPLE_TIME + _EASING_ROWS)
    place = np.interp(rows * SAMPLE_TIME, times, places)
    for _ in range(2):
        place = uniform_filter1d(place, _EASING_ROWS, mode="nearest")
    position, tangent, pace = spline(place), spline(place, 1), np.gradient(place, SAMPLE_TIME)
    heading, turn_rate = np.unwrap(np.angle(tangent)), (spline(place, 2) / tangent).imag * pace
    return np.column_stack([position.real, position.imag, heading, np.abs(tangent) * pace, turn_rate])


def _timetable(spline: CubicSpline, places: Floats) -> Floats:
    """When to pass each place, at the greatest speed that the bends and the accelerations allow."""
    tangent = spline(places, 1)
    if (np.abs(np.diff(np.unwrap(np.angle(tangent)))) > np.pi / 2).any() or not tangent.all():
        raise InputError("This path doubles back on itself, but the rover only drives forwards. Round off the turn.")
    lengths = np.abs(np.diff(spline(places)))
    travelled = np.concatenate([[0.0], np.cumsum(lengths)])
    curvature = (spline(places, 2) / tangent).imag / np.abs(tangent)
    sharpness = np.maximum(np.abs(curvature), 1.0)
    twist = np.maximum(np.abs(np.gradient(curvature, travelled)), 1e-9)
    squared = np.minimum((_TOP_SPEED / sharpness) ** 2, _TOP_ACCELERATION / twist)
    squared[[0, -1]] = 0.0
    # The squared speed may change by this much from the start, which bounds both accelerations.
    room = np.concatenate([[0.0], np.cumsum(2 * _TOP_ACCELERATION * lengths / sharpness[1:])])
    rising = room + np.minimum.accumulate(squared - room)
    falling = np.minimum.accumulate((squared + room)[::-1])[::-1] - room
    speed = np.sqrt(np.minimum(rising, falling).clip(0))
    return np.concatenate([[0.0], np.cumsum(2 * lengths / (speed[1:] + speed[:-1]))])
