"""The Phantom Premium 1.5 haptic arm, with the inertias of Cavusoglu, Feygin and Tendick, and its experiment."""

import numpy as np

from cerebel.control import Plant, Run, helper, open_loop, signals, simulate
from cerebel.network import Channel
from cerebel.support.arrays import Floats

BIT = 0.0625
"""Seconds for which each torque is held. The angles are sampled as often."""

N_BITS = 381
TORQUE = 0.03
TORQUES = tuple(Channel(f"torque{joint}", "N m", -TORQUE, TORQUE) for joint in (1, 2, 3))
ANGLES = tuple(Channel(f"angle{joint}", "rad") for joint in (1, 2, 3))

_K1, _K2, _K3, _K4, _K5, _K6 = 2.83279e-3, 1.13189e-3, -3.91201e-4, 9.12299e-4, 2.42640e-3, 9.31886e-4
_K7, _K8 = -1.62980e-2, -7.37552e-2
_SLIP = 0.05  # rad/s over which dry friction changes sign
_SUBSTEPS, _ANGLE_NOISE = 100, 1e-4


@helper
def inertia(q2: float, q3: float) -> tuple[float, float, float, float]:
    """M11, M22, M23 and M33, in kg m^2. Joint 1's row has no other entry."""
    m11 = _K1 + _K2 * np.cos(2 * q2) + _K3 * np.cos(2 * q3) + _K4 * np.cos(q2) * np.sin(q3)
    return m11, _K5, -_K4 / 2 * np.sin(q2 - q3), _K6


def _dynamics(t: float, x: Floats, u: Floats, p: Floats, out: Floats) -> None:
    """M q'' + V + G + spring + friction = torque."""
    q2, q3, w1, w2, w3 = x[1], x[2], x[3], x[4], x[5]
    gravity, spring, viscous, dry = p[0], p[1], p[2], p[3]
    for i in range(3):
        out[i] = x[3 + i]
        out[3 + i] = u[i] - spring * x[i] - viscous * x[3 + i] - dry * np.tanh(x[3 + i] / _SLIP)
    along_q2 = -2 * _K2 * np.sin(2 * q2) - _K4 * np.sin(q2) * np.sin(q3)  # the slopes of M11
    along_q3 = -2 * _K3 * np.sin(2 * q3) + _K4 * np.cos(q2) * np.cos(q3)
    coupling = _K4 / 2 * np.cos(q2 - q3)
    first = out[3] - (along_q2 * w2 + along_q3 * w3) * w1
    second = out[4] + along_q2 / 2 * w1**2 - coupling * w3**2 - gravity * _K7 * np.cos(q2)
    third = out[5] + along_q3 / 2 * w1**2 + coupling * w2**2 - gravity * _K8 * np.sin(q3)
    m11, m22, m23, m33 = inertia(q2, q3)
    determinant = m22 * m33 - m23**2
    out[3], out[4] = first / m11, (m33 * second - m23 * third) / determinant
    out[5] = (m22 * third - m23 * second) / determinant


def phantom() -> Plant:
    """The arm as it is held for experiments: gravity cancelled, with a centring spring and friction at each joint.

    Its parameters are ``gravity`` (the share not cancelled), ``spring``, ``viscous`` and ``dry``, in N m and radians.
    """
    states = dict.fromkeys([*(angle.name for angle in ANGLES), "speed1", "speed2", "speed3"], 0.0)
    return Plant(_dynamics, states, TORQUES, ANGLES, {"gravity": 0.0, "spring": 0.15, "viscous": 0.005, "dry": 0.002})


def prbs_torques() -> Floats:
    """The paper's excitation, (381, 3): periods of 63 bits for joint 1, and of 127 for the other two."""
    registers = ((6, 0), (7, 0), (7, 63))
    return np.column_stack([signals.prbs(N_BITS, -TORQUE, TORQUE, order=n, shift=shift) for n, shift in registers])


def experiment(torques: Floats, seed: int) -> Run:
    """Hold each row of torques, (rows, 3), for one bit, from rest."""
    return simulate(phantom(), open_loop(TORQUES, BIT), torques, noise=_ANGLE_NOISE, substeps=_SUBSTEPS, seed=seed)
