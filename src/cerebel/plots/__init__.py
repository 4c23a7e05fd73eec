"""Plotly figures from arrays and networks."""

from cerebel.plots.errors import confusion, correlations, error_against_size, parity, signals
from cerebel.plots.shapes import memberships, surface
from cerebel.plots.systems import bode, poles

__all__ = [
    "bode",
    "confusion",
    "correlations",
    "error_against_size",
    "memberships",
    "parity",
    "poles",
    "signals",
    "surface",
]
