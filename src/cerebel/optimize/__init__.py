"""Population optimisers for any objective, in SciPy's conventions."""

from cerebel.optimize.frogs import sfla
from cerebel.optimize.grass import gro

__all__ = ["gro", "sfla"]
