"""Floors to clean: a grid of free cells, and perhaps a drop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from cerebel.support.arrays import Bools, Floats
from cerebel.support.errors import InputError

RADIUS = 0.17
"""The robot's, in metres."""

_CELL = 0.02
_STARTING_GAP = 0.05


@dataclass(frozen=True, eq=False)
class Room:
    """A floor plan, in metres.

    Attributes
    ----------
    free
        (rows, columns), true where no obstacle stands. Rows rise with y, and the outermost cells must be walls.
    cell
        The side of a cell.
    corner
        x and y at the centre of ``free[0, 0]``.
    drop
        The lowest x and y, then the highest x and y, of a hole in the floor. Range sensors do not see it.
    """

    free: Bools
    cell: float
    corner: tuple[float, float] = (0.0, 0.0)
    drop: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)

    @cached_property
    def clearance(self) -> Floats:
        """The distance from each cell's centre to the nearest obstacle; negative inside one."""
        return np.asarray((ndimage.distance_transform_edt(self.free) - 0.5) * self.cell)

    @property
    def axes(self) -> tuple[Floats, Floats]:
        """The x of each column, and the y of each row."""
        rows, columns = self.free.shape
        return self.corner[0] + self.cell * np.arange(columns), self.corner[1] + self.cell * np.arange(rows)

    def over_drop(self, margin: float = 0.0) -> Bools:
        """The cells of the drop, widened by ``margin``."""
        (x, y), (left, bottom, right, top) = self.axes, self.drop
        columns, rows = (left - margin < x) & (x < right + margin), (bottom - margin < y) & (y < top + margin)
        return np.outer(rows, columns) & (left < right)

    @cached_property
    def _positions(self) -> Bools:
        """The largest connected region that the robot's centre can be in."""
        regions, _ = ndimage.label((self.clearance > RADIUS - 1e-9) & ~self.over_drop())
        return np.asarray(regions == 1 + np.bincount(regions.ravel(), minlength=2)[1:].argmax())

    @cached_property
    def reachable(self) -> Bools:
        """The floor that the robot's body can pass over."""
        return self.under_robot(self._positions) & self.free & ~self.over_drop()

    def under_robot(self, centres: Bools) -> Bools:
        """The cells that the robot covers as its centre visits ``centres``."""
        return np.asarray(ndimage.distance_transform_edt(~centres) * self.cell <= RADIUS)

    def random_pose(self, random: np.random.Generator) -> tuple[float, float, float]:
        """Draw x, y and a heading, clear of obstacles and of the drop."""
        rows, columns = np.nonzero(
            self._positions & (self.clearance > RADIUS + _STARTING_GAP) & ~self.over_drop(RADIUS)
        )
        if not len(rows):
            raise InputError(
                f"The robot needs a free circle {2 * (RADIUS + _STARTING_GAP):g} m wide, and this floor has none. "
                "Check the map's resolution, negate and free_thresh."
            )
        (x, y), chosen = self.axes, random.integers(len(rows))
        return x[columns[chosen]], y[rows[chosen]], random.uniform(-np.pi, np.pi)


def random_room(random: np.random.Generator) -> Room:
    """Draw a room of 4.5-5.5 by 3.5-4.5 m, with four boxes, four posts and a drop of 1.5 by 0.6 m."""
    size = random.uniform((4.5, 3.5), (5.5, 4.5))
    x, y = (_CELL * np.arange(round(side / _CELL) + 2) for side in size)
    free = np.pad(np.ones((len(y) - 2, len(x) - 2), dtype=bool), 1)
    for sides in random.uniform(0.3, 1.2, (4, 2)):
        left, bottom = random.uniform(0, size - sides)
        free &= ~np.outer((bottom <= y) & (y <= bottom + sides[1]), (left <= x) & (x <= left + sides[0]))
    for radius in random.uniform(0.03, 0.2, 4):
        centre = random.uniform(0, size)
        free &= np.add.outer((y - centre[1]) ** 2, (x - centre[0]) ** 2) > radius**2
    sides = random.permutation([1.5, 0.6])
    left, bottom = random.uniform(0, size - sides)
    return Room(free, _CELL, drop=(left, bottom, left + sides[0], bottom + sides[1]))
