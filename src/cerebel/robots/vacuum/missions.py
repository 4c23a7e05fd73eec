"""Sending the robot into rooms, and scoring what it did."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cerebel.control import Controller, Run, simulate
from cerebel.robots.vacuum.robot import SAMPLE_TIME, TOUCH, robot_in
from cerebel.robots.vacuum.rooms import RADIUS, Room, random_room
from cerebel.support.arrays import Floats
from cerebel.support.parallel import run_tasks

_WANDER_ROWS = round(2 / SAMPLE_TIME)
_WINDOW_ROWS = round(10 / SAMPLE_TIME)
_ENCOUNTER_STARTS, _ENCOUNTER_ENDS = 0.15, 0.2
_STUCK_WITHIN = 0.2


@dataclass(frozen=True)
class Mission:
    """A room, a starting pose, the wandering numbers and the seed of the noise: the same for every controller."""

    room: Room
    pose: tuple[float, float, float]
    wander: Floats
    seed: int

    @classmethod
    def draw(cls, random: np.random.Generator, room: Room | None = None, seconds: float = 600.0) -> "Mission":
        """Draw one, in a new random room unless one is given."""
        room, rows = room or random_room(random), round(seconds / SAMPLE_TIME)
        wander = random.uniform(-1, 1, rows // _WANDER_ROWS + 1).repeat(_WANDER_ROWS)[:rows]
        return cls(room, room.random_pose(random), wander, int(random.integers(2**32)))

    def run(self, controller: Controller) -> Run:
        """Drive it."""
        return simulate(robot_in(self.room, self.pose), controller, self.wander, seed=self.seed)


def score(controller: Controller, missions: Sequence[Mission]) -> dict[str, float]:
    """Drive every mission, and give the metrics over them all.

    ``avoidance_rate`` is the share of encounters without a contact, ``coverage`` the mean share of reachable floor
    swept, ``falls`` the number of missions that ended over the drop, and ``stuck`` the share of 10 s windows spent
    within 0.2 m of one spot.
    """

    def tally(mission: Mission) -> tuple[float, ...]:
        run = mission.run(controller)
        path = path_of(run)
        return (*count_encounters(run["gap"]), coverage(mission.room, path), run["fallen"][-1], stuck_share(path))

    encounters, contacts, swept, falls, stuck = np.sum(list(run_tasks(tally, missions)), axis=0).tolist()
    return {
        "avoidance_rate": 1 - contacts / max(encounters, 1),
        "coverage": swept / len(missions),
        "falls": falls,
        "stuck": stuck / len(missions),
        "encounters": encounters,
    }


def path_of(run: Run) -> Floats:
    """The positions, (rows, 2)."""
    return np.column_stack([run["x"], run["y"]])


def count_encounters(gaps: Floats) -> tuple[int, int]:
    """Count encounters, and those with a contact. One starts at a gap below 0.15 m and ends above 0.2 m."""
    spells = np.cumsum(gaps > _ENCOUNTER_ENDS)
    return len(np.unique(spells[gaps < _ENCOUNTER_STARTS])), len(np.unique(spells[gaps < TOUCH]))


def coverage(room: Room, path: Floats) -> float:
    """The share of the reachable floor that the robot's body passed over."""
    cells = np.rint((path - room.corner) / room.cell).astype(int)[:, ::-1]
    margin = int(RADIUS / room.cell) + 1
    visited = np.zeros_like(room.free)
    visited[tuple(cells.T)] = True
    window = tuple(map(slice, (cells.min(axis=0) - margin).clip(0), cells.max(axis=0) + margin + 1))
    return np.count_nonzero(room.under_robot(visited[window]) & room.reachable[window]) / room.reachable.sum()


def stuck_share(path: Floats) -> float:
    """The share of 10 s windows spent within 0.2 m of one spot."""
    windows = path[: len(path) // _WINDOW_ROWS * _WINDOW_ROWS].reshape(-1, _WINDOW_ROWS, 2)
    return float(
        np.mean(np.linalg.norm(windows - windows.mean(axis=1, keepdims=True), axis=2).max(axis=1) < _STUCK_WITHIN)
    )
