"""From a plant and an example of its reference to a tuned, stress-tested controller."""

from cerebel.control.tuning.result import Tuning
from cerebel.control.tuning.tuner import tune

__all__ = ["Tuning", "tune"]
