"""The policies that are written by hand."""

import functools
from typing import Any

import numpy as np

from cerebel.control import clip, trace
from cerebel.network import Graph, Network
from cerebel.robots.vacuum.driving import INPUTS, positive
from cerebel.robots.vacuum.robot import TOP_SPEED

SPINNING = 0.2
"""A turn faster than this is a spin on the spot, in m/s at each wheel."""

# Gaps from the rim, in metres.
_SLOW_AHEAD, _STOP_AHEAD, _FREE_AHEAD = 0.16, 0.08, 0.14
_STOP_AT_45, _STOP_AT_65, _STOP_AT_90 = 0.05, 0.035, 0.025
_STEERING_BAND = 0.06

# Wheel speeds, in m/s.
_CREEP, _WANDERING, _HARDEST_STEER = 0.12, 0.05, 0.12
_STEER_PER_METRE = 1.5


@functools.cache
def teacher() -> Network:
    """The policy that labels the training data.

    It slows as the gap ahead closes, and steers away from a near side. At a bump, a drop or too small a gap it spins
    away, and keeps spinning the same way until the way ahead is free.
    """
    return trace(_teach, len(INPUTS))


def straight_on() -> Network:
    """Full speed ahead, whatever the sensors say."""
    graph = Graph(len(INPUTS))
    return graph.build(graph.constant([TOP_SPEED, TOP_SPEED]))


def _teach(inputs: Any) -> tuple[Any, Any]:
    seen = {channel.name: value for channel, value in zip(INPUTS, inputs, strict=True)}
    left, right = _spare_gap(seen, "left"), _spare_gap(seen, "right")
    ahead = np.fmin(seen["sonar_front"], np.fmin(seen["infrared_left_22"], seen["infrared_right_22"]))

    steer = _STEER_PER_METRE * (np.fmin(left, _STEERING_BAND) - np.fmin(right, _STEERING_BAND))
    turn = clip(steer + _WANDERING * seen["wander"], -_HARDEST_STEER, _HARDEST_STEER)
    speed = clip(TOP_SPEED * (ahead - _STOP_AHEAD) / (_SLOW_AHEAD - _STOP_AHEAD), _CREEP, TOP_SPEED - np.abs(turn))

    was_spinning = positive(np.abs(seen["last_turn"]) - SPINNING)
    needed = _STOP_AHEAD + was_spinning * (_FREE_AHEAD - _STOP_AHEAD)
    alarm_left, alarm_right = (seen[f"drop_{side}"] + seen[f"bump_{side}"] for side in ("left", "right"))
    spins = positive(alarm_left + alarm_right + positive(-np.fmin(ahead - needed, np.fmin(left, right))))
    room_left = np.fmin(left, seen["infrared_left_22"] - _STOP_AHEAD) - alarm_left
    room_right = np.fmin(right, seen["infrared_right_22"] - _STOP_AHEAD) - alarm_right
    leftwards = positive(was_spinning * seen["last_turn"] + (1 - was_spinning) * (room_left - room_right))

    speed, turn = (1 - spins) * speed, (1 - spins) * turn + spins * TOP_SPEED * (2 * leftwards - 1)
    return speed - turn, speed + turn


def _spare_gap(seen: dict[str, Any], side: str) -> Any:
    """How much nearer one side may come before the robot must spin."""
    flank = np.fmin(seen[f"infrared_{side}_65"] - _STOP_AT_65, seen[f"sonar_{side}_90"] - _STOP_AT_90)
    return np.fmin(seen[f"sonar_{side}_45"] - _STOP_AT_45, flank)
