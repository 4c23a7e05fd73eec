"""The rover's controllers: the paper's two networks, a PI baseline, and an inner loop that learns as it drives."""

from typing import Any

import numpy as np

from cerebel.control import Controller, Law, call, cascade, clip, kanayama
from cerebel.control.laws.guidance import kanayama_speeds
from cerebel.control.laws.pid import PID_STATES, pid_parameters, pid_step
from cerebel.network import Network
from cerebel.robots.rover.plant import MOST_TORQUE, POSE, SAMPLE_TIME, SPEEDS, TORQUES
from cerebel.support.arrays import Floats

POSE_GAINS = np.array([2.0, 100.0, 2.0])
_LIMITS = (-MOST_TORQUE, MOST_TORQUE)
# Each axis of the adaptive law keeps its three weights, and then these.
_WEIGHTS, _ROUGHNESS, _LAST_ERROR, _AXIS_STATES = 3, 3, 4, 5
# For v and for w: kp, each weight's rate, and the forgetting. These and the softer pose gains were searched for the
# least peak error, on separate draws from the testing ranges.
_ADAPTIVE_GAINS = np.array([[0.7, 6.0, 0.25, 0.25, 0.0], [0.057, 16.0, 0.25, 0.25, 8000.0]])
_SOFT_POSE_GAINS = np.array([2.0, 35.0, 0.5])
_USUAL = 0.01  # the size of accelerations and couplings on the paper's path
_ROUGHNESS_SECONDS, _SMOOTH = 0.5, 5e-5


def _two_loops(law: Law, description: str, kinematic: Network | None = None) -> Controller:
    outer = kanayama(*POSE_GAINS, sample_time=SAMPLE_TIME, measured=POSE, commands=SPEEDS, network=kinematic)
    return cascade(outer, Controller(law, SPEEDS, SPEEDS, TORQUES, SAMPLE_TIME, _LIMITS), description)


def two_networks(kinematic: Network, dynamic: Network) -> Controller:
    """The paper's controller. The dynamic network's torques are halved, or light robots oscillate."""
    return _two_loops(Law(_dynamic_network, [0.5], networks=[dynamic]), "kinematic and dynamic networks", kinematic)


def _dynamic_network(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    torque = call(networks, 0, (reference[0, 0] - measured[0], reference[0, 1] - measured[1], measured[0], measured[1]))
    command[0], command[1] = p[0] * torque[0], p[0] * torque[1]


def pi() -> Controller:
    """The baseline: Kanayama's law over PI loops on the half sum and half difference of the torques."""
    proportional = np.array([0.7, 0.045])
    gains = pid_parameters(2, SAMPLE_TIME, proportional, 6 * proportional)
    return _two_loops(Law(_wheel_pi, gains, np.zeros(2 * PID_STATES)), "Kanayama's law over PI loops")


def _wheel_pi(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    push = pid_step(0, reference[0, 0], measured[0], 0.0, (command[0] + command[1]) / 2, p, state)
    twist = pid_step(1, reference[0, 1], measured[1], 0.0, (command[0] - command[1]) / 2, p, state)
    command[0], command[1] = push + twist, push - twist


def adaptive() -> Controller:
    """Ours: Kanayama's law over an inverse model that is learned as the robot drives, from its sensors alone.

    For each of v and w, a linear unit gives half the sum or difference of the torques from the wanted acceleration and
    the coupling (w^2 or v w), and learns from the speed's error e:

        u = kp e + W . H;   W <- (W + h kp rates e H) / (1 + forgetting roughness);   H = (1, acceleration, coupling)

    The roughness is the recent mean of |change in e|, beyond what smooth driving gives. It appears where the robot
    changes from one row to the next. The weights would then only add noise, so the unit forgets them.
    """
    law = Law(_adaptive, np.concatenate([_SOFT_POSE_GAINS, _ADAPTIVE_GAINS.ravel()]), np.zeros(2 * _AXIS_STATES))
    description, signals = "Kanayama's law over an adapting inverse model", POSE + SPEEDS
    return Controller(law, signals, signals, TORQUES, SAMPLE_TIME, _LIMITS, preview=1, description=description)


def _adaptive(reference: Any, measured: Any, p: Floats, state: Any, command: Any, networks: Any) -> None:
    targets = kanayama_speeds(reference[0], measured, p)
    for i in range(2):
        own, gains = state[i * _AXIS_STATES :], p[3 + 5 * i :]
        error, wanted = targets[i] - measured[3 + i], reference[1, 3 + i] - reference[0, 3 + i]
        features = 1.0, wanted / (SAMPLE_TIME * _USUAL), reference[0, 4 - i] * reference[0, 4] / _USUAL
        own[_ROUGHNESS] += SAMPLE_TIME / _ROUGHNESS_SECONDS * (abs(error - own[_LAST_ERROR]) - own[_ROUGHNESS])
        own[_LAST_ERROR], command[i] = error, gains[0] * error
        for j in range(_WEIGHTS):
            learned = own[j] + SAMPLE_TIME * gains[0] * gains[1 + j] * error * features[j]
            own[j] = clip(learned / (1 + gains[4] * np.fmax(own[_ROUGHNESS] - _SMOOTH, 0.0)), -MOST_TORQUE, MOST_TORQUE)
            command[i] += own[j] * features[j]
    command[0], command[1] = command[0] + command[1], command[0] - command[1]
