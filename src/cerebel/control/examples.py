"""A plant to try things on."""

import numpy as np

from cerebel.control.plant import Plant
from cerebel.network import Channel
from cerebel.support.arrays import Floats

_STUCK = 0.01  # rad/s


def loaded_motor() -> Plant:
    """A geared motor that lifts an arm against gravity and stiction, from ``voltage`` to ``angle``.

    ``drive`` is in rad/s^2 per volt. The other parameters are the volts that balance the back EMF at 1 rad/s, the
    level arm, sliding friction and breakaway friction. Simulate it in Runge-Kutta steps of 2 ms or less.
    """
    return Plant(
        _loaded_motor,
        {"angle": 0.0, "speed": 0.0},
        [Channel("voltage", "V")],
        [Channel("angle", "rad")],
        {"drive": 6.0, "back_emf": 0.9, "gravity": 5.0, "sliding": 0.6, "breakaway": 1.0},
    )


def _loaded_motor(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    angle, speed = x[0], x[1]
    drive, back_emf, gravity, sliding, breakaway = p[0], p[1], p[2], p[3], p[4]
    push = u[0] - gravity * np.sin(angle)
    out[0] = speed
    if abs(speed) < _STUCK and abs(push) <= breakaway:
        out[1] = -400.0 * speed
    else:
        friction = sliding + (breakaway - sliding) * np.exp(-((speed / 0.15) ** 2))
        out[1] = drive * (push - back_emf * speed - friction * np.sign(push if abs(speed) < _STUCK else speed))
