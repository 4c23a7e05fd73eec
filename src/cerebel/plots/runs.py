"""Figures of closed-loop runs: paths that replay, and the progress of a search."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from cerebel.plots.style import COLOURS, GREY, label, line, log_axis, panels
from cerebel.support.arrays import Floats

_FRAMES, _FRAME_MILLISECONDS = 200, 50
_MOST_PATH_POINTS = 6000


def animated_paths(
    paths: Mapping[str, tuple[Floats, Floats]],
    colours: Mapping[str, str],
    axes: Sequence[str],
    wanted: Floats | None = None,
    backdrop: Sequence[Any] = (),
) -> go.Figure:
    """Draw each named (time, path) in 2-D or 3-D, with markers that a button and a slider move along them."""
    solid = len(axes) == 3
    figure = panels(row_height=520, specs=[[{"type": "scene" if solid else "xy"}]]).add_traces(list(backdrop))
    if wanted is not None:
        figure.add_trace(_trace(wanted, "wanted", mode="lines", line={"color": GREY, "dash": "dash", "width": 3}))
    for name, (_, path) in paths.items():
        figure.add_trace(_trace(path, name, mode="lines", line={"color": colours[name], "width": 3 if solid else 1.3}))
    first_marker = len(figure.data)
    for name, (_, path) in paths.items():
        marker = {"color": colours[name], "size": 6 if solid else 12}
        figure.add_trace(_trace(path[:1], name, mode="markers", marker=marker, showlegend=False))
    longest = max((time for time, _ in paths.values()), key=lambda time: time[-1])
    moments = longest[_spread(len(longest), _FRAMES)]
    figure.frames = [
        go.Frame(
            name=str(n),
            data=[_trace(path[[time.searchsorted(t, "right") - 1]], name) for name, (time, path) in paths.items()],
            traces=list(range(first_marker, len(figure.data))),
        )
        for n, t in enumerate(moments)
    ]
    titles = {f"{axis}axis": {"title": {"text": label(text)}} for axis, text in zip("xyz", axes, strict=False)}
    if solid:
        figure.update_layout(scene={**titles, "aspectmode": "data", "camera": {"eye": {"x": 1.5, "y": 1.9, "z": 1.1}}})
    else:
        figure.update_layout(titles).update_yaxes(scaleanchor="x")
    return figure.update_layout(_controls(moments, solid), uirevision="kept")


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _trace(points: Floats, name: str, **style: Any) -> dict[str, Any]:
    kept = points[_spread(len(points), _MOST_PATH_POINTS)]
    kind = "scatter3d" if points.shape[1] == 3 else "scatter"
    # Plotly's packed arrays cannot be animated, so single points go as lists.
    columns = dict(zip("xyz", kept.T.tolist() if len(kept) == 1 else kept.T, strict=False))
    return {"type": kind, "name": label(name), "legendgroup": label(name), **columns, **style}


def _controls(moments: Floats, solid: bool) -> dict[str, Any]:
    pace = max(_FRAME_MILLISECONDS, 5000 // len(moments))
    motion = {"frame": {"duration": pace, "redraw": solid}, "transition": {"duration": 0}, "mode": "immediate"}
    buttons = [
        {"label": "Play", "method": "animate", "args": [None, motion | {"fromcurrent": True}]},
        {"label": "Pause", "method": "animate", "args": [[None], motion]},
    ]
    steps = [{"label": f"{t:.1f}", "method": "animate", "args": [[str(n)], motion]} for n, t in enumerate(moments)]
    place = {"y": 0, "yanchor": "top", "xanchor": "left"}
    slider = {"steps": steps, "currentvalue": {"suffix": " s"}, "minorticklen": 0, "x": 0.14, "len": 0.86}
    return {
        "updatemenus": [{"type": "buttons", "direction": "left", "buttons": buttons, "x": 0, "pad": {"t": 65}} | place],
        "sliders": [slider | place | {"pad": {"t": 40}}],
    }


def convergence(histories: Mapping[str, Floats], step: str, cost: str) -> go.Figure:
    """Draw the best cost after each step of some searches, on a logarithmic axis."""
    figure = panels(row_height=240)
    for (name, history), colour in zip(histories.items(), COLOURS, strict=False):
        figure.add_trace(line(np.arange(1, len(history) + 1), history, name, colour))
    figure.update_yaxes(title_text=label(cost), **log_axis(np.concatenate(list(histories.values()))))
    return figure.update_xaxes(title_text=label(step))
