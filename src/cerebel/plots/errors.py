"""Figures that compare predictions with measurements."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from cerebel.plots.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    MOST_POINTS,
    RED,
    grid,
    label,
    line,
    log_axis,
    panels,
    tidy_legend,
)
from cerebel.support.arrays import Floats

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_POINTS_IN_FIGURE = 150_000
_MOST_MARKERS_IN_FIGURE = 6_000
_SYMBOLS = ["circle", "square", "diamond"]


def signals(time: Floats, rows: Mapping[str, Mapping[str, Floats]], time_title: str = "Time [s]") -> go.Figure:
    """Stack panels that zoom together. ``rows`` maps each panel's title to its named signals, (n,) each.

    A signal named "measured" is grey. Each other name keeps one colour in all panels.
    """
    heights = [150 if list(drawn) == ["measured"] else 280 if len(rows) < 6 else 200 for drawn in rows.values()]
    row_height = sum(heights) // len(rows)
    figure = panels(len(rows), titles=list(rows), row_height=row_height, row_heights=heights, shared_xaxes=True)
    names = dict.fromkeys(name for drawn in rows.values() for name in drawn if name != "measured")
    colours = {"measured": GREY} | dict(zip(names, cycle(COLOURS)))
    most = min(MOST_POINTS, _MOST_POINTS_IN_FIGURE // sum(map(len, rows.values())))
    for row, drawn in enumerate(rows.values(), 1):
        for name, values in drawn.items():
            # Wide and faint, a measurement still shows behind a close prediction.
            style: dict[str, Any] = {"width": 3, "opacity": 0.55} if name == "measured" and len(drawn) > 1 else {}
            figure.add_trace(line(time, values, name, colours[name], most_points=most, **style), row, 1)
    figure.update_xaxes(title_text=label(time_title), row=len(rows), col=1)
    return tidy_legend(figure).update_layout(hovermode="x")


def correlations(curves: Mapping[str, tuple[Floats, float]]) -> go.Figure:
    """Draw each named correlation at lags 0, 1, 2 and so on, over the band of the given half-width around zero."""
    figure, places = grid(list(curves), most_columns=2 if len(curves) % 2 == 0 else 3, row_height=200)
    for place, (values, band) in zip(places, curves.values(), strict=True):
        colours = np.where(np.isclose(values, 1), GREY, np.where(np.abs(values) > band, RED, BLUE))
        figure.add_bar(y=values, marker_color=colours, hovertemplate="lag %{x}: %{y:.2f}<extra></extra>", **place)
        figure.add_hrect(-band, band, fillcolor=BLUE, opacity=0.12, line_width=0, layer="below", **place)
    figure.update_xaxes(title_text="Lag [rows]")
    return figure.update_yaxes(title_text="Correlation", col=1).update_layout(showlegend=False)


def parity(measured: Floats, predicted: Floats, names: Sequence[str]) -> go.Figure:
    """Scatter predicted against measured, (n, n_outputs) each. Of many rows, the worst and an even sample are drawn."""
    figure, places = grid(names, row_height=320)
    most = _MOST_MARKERS_IN_FIGURE // len(names)
    for place, x, y in zip(places, measured.T, predicted.T, strict=True):
        known = np.flatnonzero(np.isfinite(x - y))
        worst = known[np.argsort(np.abs(x - y)[known])[-10:]]
        kept = np.union1d(known[:: len(known) // most + 1], worst)
        ends = np.sort(x[known])[[0, -1]] if len(known) else x[:0]
        figure.add_scatter(x=x[kept], y=y[kept], mode="markers", marker={"color": BLUE, "size": 4}, **place)
        figure.add_scatter(x=ends, y=ends, mode="lines", line={"color": INK, "width": 1}, hoverinfo="skip", **place)
    figure.update_traces(opacity=0.55, hovertemplate="measured %{x}<br>predicted %{y}<extra></extra>")
    figure.update_xaxes(title_text="Measured")
    return figure.update_yaxes(title_text="Predicted", col=1).update_layout(showlegend=False)


def confusion(measured: Floats, predicted: Floats, classes: Sequence[object]) -> go.Figure:
    """Count the rows of each true class by the class predicted. Both are indices into ``classes``, (n,), or NaN."""
    known, places = np.isfinite(measured - predicted), np.arange(len(classes))
    counts = np.zeros((len(classes), len(classes)), dtype=np.int64)
    np.add.at(counts, (measured[known].astype(int), predicted[known].astype(int)), 1)
    figure = panels(row_height=200 + 30 * min(len(classes), 20)).add_heatmap(
        z=counts / counts.sum(axis=1, keepdims=True).clip(1),
        text=counts.tolist(),
        texttemplate="%{text}",
        hovertemplate="%{text} rows, %{z:.1%} of the true class<extra></extra>",
        colorscale=["white", BLUE],
        zmin=0,
        zmax=1,
        showscale=False,
    )
    ticks = {"tickvals": places, "ticktext": [label(name) for name in classes], "showgrid": False, "zeroline": False}
    figure.update_xaxes(title_text="Predicted class", **ticks)
    return figure.update_yaxes(title_text="True class", autorange="reversed", **ticks)


def error_against_size(table: "DataFrame") -> go.Figure:
    """Plot a search's candidates from their model, family, parameters, error and chosen. Diverged ones are left out."""
    figure, drawn = panels(row_height=330), table[np.isfinite(table["error"])]
    drawn = drawn.assign(error=drawn["error"].clip(lower=1e-16), parameters=drawn["parameters"].clip(lower=1))
    groups = [
        (family, rows, {"color": COLOURS[n % len(COLOURS)], "symbol": _SYMBOLS[n // len(COLOURS) % 3], "size": 9})
        for n, (family, rows) in enumerate(drawn.groupby("family", sort=False))
    ]
    ring = {"color": INK, "symbol": "circle-open", "size": 20, "line": {"width": 2}}
    for name, rows, marker in [*groups, ("chosen", drawn[drawn["chosen"].astype(bool)], ring)]:
        text = [label(model) for model in rows["model"]]
        figure.add_scatter(x=rows["parameters"], y=rows["error"], text=text, name=label(name), marker=marker)
    figure.update_traces(mode="markers", hovertemplate="%{text}<br>%{x} parameters, error %{y:.3g}<extra></extra>")
    figure.update_xaxes(title_text="Parameters", **log_axis(drawn["parameters"]))
    return figure.update_yaxes(title_text="Held-out error", **log_axis(drawn["error"]))
