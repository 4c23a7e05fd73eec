"""A named signal."""

import re
from dataclasses import dataclass

import numpy as np

from cerebel.support.arrays import Floats


@dataclass(frozen=True)
class Channel:
    """One input or output: its name, its unit, and the range that the training data covered."""

    name: str
    unit: str = ""
    low: float = -1.0
    high: float = 1.0

    @classmethod
    def covering(cls, name: str, values: Floats, unit: str = "") -> "Channel":
        """Describe a signal from its samples, ignoring missing ones."""
        return cls(name, unit, float(np.nanmin(values)), float(np.nanmax(values)))

    @property
    def label(self) -> str:
        """The name with its unit, for an axis or a table."""
        name, unit = (re.findall(r"[^\W_]+", text) for text in (self.name, self.unit))
        repeated = len(name) > len(unit) > 0 and name[-len(unit) :] == unit
        return f"{self.name} [{self.unit}]" if self.unit and not repeated else self.name
