"""The C helpers for integer arithmetic, and the tables that they look up."""

from collections.abc import Callable

import numpy as np

from cerebel.export.c.code import braces, template

Curve = Callable[[np.ndarray], np.ndarray]


def library() -> str:
    """Every table and helper, set apart by blank lines."""
    tables = [
        _points("tanh", lambda x: 65536 * np.tanh(x), 1 / 64, 385),
        _points("decay", lambda x: 2**17 * np.exp2(-x) - 65535.4, 1 / 128, 129),
        _cubics("tanh", np.tanh, 1 / 8, 64),
        _cubics("decay", lambda x: np.exp2(-x), 1 / 16, 16),
        _cubics("log", lambda x: np.log2(1 + x), 1 / 32, 32),
        _cubics("sin", lambda x: np.sin(np.pi * x), 1 / 32, 32),
        _cubics("atan", lambda x: np.arctan(x) / (2 * np.pi), 1 / 16, 17),
    ]
    return "\n\n".join([*tables, template("fixed.c")])


def _points(name: str, curve: Curve, spacing: float, count: int) -> str:
    """Points for linear interpolation, moved so that each chord lies as much above the curve as below it."""
    x = spacing * np.arange(count)
    bend = curve(x - spacing) - 2 * curve(x) + curve(x + spacing)
    points = np.rint(curve(x) - bend / 12).clip(0, 65535).astype(int)
    return f"static const uint16_t ${name}_points[{count}] = {braces(list(map(str, points)))};"


def _cubics(name: str, curve: Curve, spacing: float, count: int) -> str:
    """For each piece, the Q30 cubic in the way along it, from 0 to 1, that meets the curve at Chebyshev points."""
    nodes = np.array([0.0, 0.25, 0.75, 1.0])
    values = curve(spacing * (np.arange(count) + nodes[:, None]))
    cubics = np.rint(2**30 * np.linalg.solve(np.vander(nodes, increasing=True), values)).astype(int).T
    return f"static const int32_t ${name}_cubics[{count}][4] = {braces([braces(list(map(str, c))) for c in cubics])};"
