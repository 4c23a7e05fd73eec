"""The two-joint arm, its trajectory and its sensors."""

import functools
from typing import Any

import numpy as np

from cerebel.control import Plant, Scenario, helper, trace
from cerebel.network import Channel, Network
from cerebel.support.arrays import Floats

SAMPLE_TIME = 1e-3
ANGLES = (Channel("q1", "rad", -0.6, 0.6), Channel("q2", "rad", -0.6, 0.6))
TORQUES = (Channel("tau1", "N m", -100.0, 100.0), Channel("tau2", "N m", -40.0, 40.0))
LIMITS = [(torque.low, torque.high) for torque in TORQUES]
LINKS = {"p1": 2.9, "p2": 0.76, "p3": 0.87, "p4": 3.04, "p5": 0.87, "g": 9.8}
_AMPLITUDE = 0.5
_KNOWN_SHARE = 0.75


@helper
def rigid_body(q1: Any, q2: Any, p: Floats) -> tuple[Any, Any, Any, Any, Any, Any]:
    """M11, M12, M22, the factor p3 sin q2 of C, G1 and G2."""
    coupling, outer_weight = p[2] * np.cos(q2), p[4] * p[5] * np.cos(q1 + q2)
    weight = p[3] * p[5] * np.cos(q1) + outer_weight
    return p[0] + p[1] + 2 * coupling, p[1] + coupling, p[1], p[2] * np.sin(q2), weight, outer_weight


def _dynamics(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    """M q'' + C q' + G + F + d = tau."""
    v1, v2, push = x[2], x[3], p[8] * np.sin(t)
    m11, m12, m22, c, g1, g2 = rigid_body(x[0], x[1], p)
    net1 = u[0] + c * v2 * (2 * v1 + v2) - g1 - p[6] * np.tanh(v1 / 0.02) - p[7] * v1 - push
    net2 = u[1] - c * v1 * v1 - g2 - p[6] * np.tanh(v2 / 0.02) - p[7] * v2 - push
    determinant = m11 * m22 - m12 * m12
    out[0], out[1] = v1, v2
    out[2], out[3] = (m22 * net1 - m12 * net2) / determinant, (m11 * net2 - m12 * net1) / determinant


PLANT = Plant(
    _dynamics,
    states={"q1": -0.09, "q2": _AMPLITUDE + 0.09, "v1": 0.0, "v2": 0.0},
    inputs=TORQUES,
    outputs=ANGLES,
    parameters=LINKS | {"coulomb": 2.0, "viscous": 1.0, "disturbance": 1.0},
    limits=LIMITS,
)


@functools.cache
def nominal_model() -> Network:
    """The controllers' model, M a + C v + G from (q, q', v, a): three quarters of the truth, without friction."""

    def torques(q: Any, speed: Any, v: Any, a: Any) -> list[Any]:
        m11, m12, m22, c, g1, g2 = rigid_body(q[0], q[1], PLANT.values)
        first = m11 * a[0] + m12 * a[1] - c * (speed[1] * v[0] + (speed[0] + speed[1]) * v[1]) + g1
        return [_KNOWN_SHARE * first, _KNOWN_SHARE * (m12 * a[0] + m22 * a[1] + c * speed[0] * v[0] + g2)]

    return trace(torques, 2, 2, 2, 2)


def scenario(frequency: float = 0.5, seconds: float = 42.0, seed: int = 0) -> Scenario:
    """Follow (0.5 sin wt, 0.5 cos wt), with w = ``frequency`` in rad/s, reading noisy 17-bit encoders."""
    phase = frequency * SAMPLE_TIME * np.arange(round(seconds / SAMPLE_TIME))
    angles = _AMPLITUDE * np.column_stack([np.sin(phase), np.cos(phase)])
    reference = np.hstack([angles, frequency * angles[:, ::-1] * [1, -1], -(frequency**2) * angles])
    return Scenario(PLANT, reference, noise=2e-5, quantum=2 * np.pi / 2**17, seed=seed)
