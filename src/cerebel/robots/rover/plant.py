"""The differential-drive rover, and the five ways in which its parameters vary."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cerebel.control import Plant, Run, Scenario, helper
from cerebel.control.laws.guidance import pose_error
from cerebel.network import Channel
from cerebel.support.arrays import Floats

SAMPLE_TIME, MOST_TORQUE = 0.01, 0.01
POSE = (Channel("x", "m", -2.0, 2.0), Channel("y", "m", -2.0, 2.0), Channel("heading", "rad", -np.pi, np.pi))
SPEEDS = (Channel("speed", "m/s", 0.0, 0.1), Channel("turn_rate", "rad/s", -0.1, 0.1))
TORQUES = tuple(Channel(f"torque_{side}", "N m", -MOST_TORQUE, MOST_TORQUE) for side in ("right", "left"))

# From the axle to the centre of mass, half the track, the wheels' radius, and the platform's mass.
NOMINAL = {"b": 0.04, "d": 0.15, "r": 0.033, "m": 0.575}
TRAINING_RANGES = np.array([(0.03, 0.1), (0.12, 0.2), (0.03, 0.07), (0.45, 1.2)]).T
TESTING_RANGES = np.array([(0.0, 0.14), (0.1, 0.5), (0.023, 0.093), (0.25, 3.0)]).T
KINDS = ("nominal", "random", "sines", "corners", "jumps")
_WHEEL_MASS, _WHEEL_SPIN, _WHEEL_TURN, _PLATFORM_TURN = 0.03, 2e-5, 1e-5, 0.002
_ROWS_BETWEEN_JUMPS = 1000


@helper
def inertias(p: Any) -> tuple[Any, Any]:
    """The mass that resists speeding up and the inertia that resists turning, the spinning wheels included."""
    b, d, r, m = p[0], p[1], p[2], p[3]
    moving_wheels = 2 * (_WHEEL_MASS + _WHEEL_SPIN / r**2)
    return m + moving_wheels, m * b**2 + _PLATFORM_TURN + 2 * _WHEEL_TURN + moving_wheels * d**2


@helper
def accelerations(v: Any, w: Any, u: Any, p: Any) -> tuple[Any, Any]:
    """V' and w' under the torques ``u``."""
    (mass, inertia), offset = inertias(p), p[3] * p[0]
    return ((u[0] + u[1]) / p[2] + offset * w * w) / mass, (p[1] * (u[0] - u[1]) / p[2] - offset * v * w) / inertia


def _dynamics(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    out[0], out[1], out[2] = x[3] * np.cos(x[2]), x[3] * np.sin(x[2]), x[4]
    out[3], out[4] = accelerations(x[3], x[4], u, p)


PLANT = Plant(
    _dynamics,
    states={channel.name: 0.0 for channel in POSE + SPEEDS},
    inputs=TORQUES,
    outputs=POSE + SPEEDS,
    parameters=NOMINAL,
    limits=(-MOST_TORQUE, MOST_TORQUE),
)


def scenarios(kind: str, reference: Floats, draws: int, seed: int) -> Iterator[Scenario]:
    """Give runs from the reference's first pose, with parameters anywhere in the paper's testing ranges.

    They are ``nominal``; ``random``, redrawn every row; full-range ``sines`` with periods of 20 to 100 s; held at the
    16 ``corners``; or redrawn every 10 s, in ``jumps``. Each kind that is random gives ``draws`` runs.
    """
    plant = replace(PLANT, states=dict(zip(PLANT.states, reference[0], strict=True)))
    if kind in ("nominal", "corners"):
        for values in [NOMINAL.values()] if kind == "nominal" else itertools.product(*TESTING_RANGES.T):
            yield Scenario(replace(plant, parameters=dict(zip(NOMINAL, values, strict=True))), reference)
        return
    random, rows, (low, high) = (
        np.random.default_rng([seed, KINDS.index(kind)]),
        np.arange(len(reference)),
        TESTING_RANGES,
    )
    for _ in range(draws):
        if kind == "sines":
            cycles = rows[:, None] * SAMPLE_TIME / random.uniform(20, 100, 4) + random.random(4)
            shares = (1 + np.sin(2 * np.pi * cycles)) / 2
        else:
            held = rows // (_ROWS_BETWEEN_JUMPS if kind == "jumps" else 1)
            shares = random.random((held[-1] + 1, 4))[held]
        yield Scenario(plant, reference, varying=dict(zip(NOMINAL, (low + (high - low) * shares).T, strict=True)))


def tracking_errors(run: Run) -> tuple[Floats, Floats]:
    """The paper's posture and velocity errors in each row: |E| / 3 and |(vd - v, wd - w)| / 2."""
    wanted, actual = run.reference.T, run.outputs.T
    ahead, left, turn = pose_error(wanted, actual)
    speed, turn_rate = wanted[3:5] - actual[3:]
    return np.sqrt(ahead**2 + left**2 + turn**2) / 3, np.sqrt(speed**2 + turn_rate**2) / 2


def peak_error(run: Run) -> float:
    """The largest of either error; infinite if the run blew up."""
    return float(max(errors.max() for errors in tracking_errors(run))) if run.failed_at is None else np.inf
