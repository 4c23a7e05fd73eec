"""Fuzzy membership functions, with MATLAB's names and parameter order.

Each is plain arithmetic with no branch on data, so the same lines are compiled into the kernels and traced into
simpler layers for export. The two ``_distance`` shapes give -log(membership), which cannot underflow.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

PARAMETER_COUNTS = {
    "gaussmf_distance": 2,
    "gbellmf_distance": 3,
    "gaussmf": 2,
    "gbellmf": 3,
    "gauss2mf": 4,
    "sigmf": 2,
    "dsigmf": 4,
    "psigmf": 4,
    "linsmf": 2,
    "linzmf": 2,
    "trimf": 3,
    "trapmf": 4,
    "smf": 2,
    "zmf": 2,
    "pimf": 4,
}
(
    GAUSSMF_DISTANCE, GBELLMF_DISTANCE, _GAUSSMF, _GBELLMF, _GAUSS2MF, _SIGMF, _DSIGMF, _PSIGMF,
    _LINSMF, _LINZMF, _TRIMF, _TRAPMF, _SMF, _ZMF, _PIMF,
) = range(len(PARAMETER_COUNTS))  # fmt: skip

_VERTICAL = 1e-30  # the width given to an edge that has none
_HUGE = 1e30  # fits a C float


@register_jitable
def _half_square(offset: Any, sigma: Any) -> Any:
    ratio = offset / sigma
    return 0.5 * (ratio * ratio)


@register_jitable
def _bell_power(x: Any, width: Any, slope: Any, centre: Any) -> Any:
    return np.fmin(np.power(np.abs((x - centre) / width), 2.0 * slope), _HUGE)


@register_jitable
def _sigmoid(x: Any, slope: Any, centre: Any) -> Any:
    return 1.0 / (1.0 + np.exp(np.fmin((centre - x) * slope, 700.0)))


@register_jitable
def _ramp(past_top: Any, width: Any) -> Any:
    return np.fmax(np.fmin(1.0 + past_top / np.fmax(width, _VERTICAL), 1.0), 0.0)


@register_jitable
def _smooth(ramp: Any) -> Any:
    second_half = np.fmax(ramp - 0.5, 0.0)
    return 2.0 * (ramp * ramp) - 4.0 * (second_half * second_half)


@register_jitable
def membership(shape: int, x: Any, a: Any, b: Any, c: Any, d: Any) -> Any:  # noqa: C901 (one line for each shape)
    """Evaluate shape number ``shape`` of ``PARAMETER_COUNTS`` at ``x``; unused parameters are ignored."""
    if shape == GAUSSMF_DISTANCE:
        return _half_square(x - b, a)
    if shape == GBELLMF_DISTANCE:
        return np.log(1.0 + _bell_power(x, a, b, c))
    if shape == _GAUSSMF:
        return np.exp(-_half_square(x - b, a))
    if shape == _GBELLMF:
        return 1.0 / (1.0 + _bell_power(x, a, b, c))
    if shape == _GAUSS2MF:
        return np.exp(-_half_square(np.fmin(x - b, 0.0), a) - _half_square(np.fmax(x - d, 0.0), c))
    if shape == _SIGMF:
        return _sigmoid(x, a, b)
    if shape == _DSIGMF:
        return np.abs(_sigmoid(x, a, b) - _sigmoid(x, c, d))
    if shape == _PSIGMF:
        return _sigmoid(x, a, b) * _sigmoid(x, c, d)
    if shape == _LINSMF:
        return _ramp(x - b, b - a)
    if shape == _LINZMF:
        return _ramp(a - x, b - a)
    if shape == _TRIMF:
        return np.fmin(_ramp(x - b, b - a), _ramp(b - x, c - b))
    if shape == _TRAPMF:
        return np.fmin(_ramp(x - b, b - a), _ramp(c - x, d - c))
    if shape == _SMF:
        return _smooth(_ramp(x - b, b - a))
    if shape == _ZMF:
        return _smooth(_ramp(a - x, b - a))
    return _smooth(_ramp(x - b, b - a)) * _smooth(_ramp(c - x, d - c))
