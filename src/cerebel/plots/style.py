"""The look that all figures share, and the pieces that they are built from."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.subplots import make_subplots

from cerebel.support.arrays import Floats, Ints

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = BLUE, RED, GREEN, ORANGE, PINK, SKY = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"]
INK, GREY, PALE = "#1f2933", "#8793a1", "#e6eaef"
MOST_POINTS = 20_000

_AXIS = {
    "gridcolor": PALE,
    "zerolinecolor": "#c9d1da",
    "linecolor": "#c9d1da",
    "showline": True,
    "automargin": True,
    "exponentformat": "e",
    "title": {"standoff": 8, "font": {"size": 13}},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "colorway": COLOURS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 60, "r": 20, "t": 50, "b": 50},
        "legend": {"orientation": "h", "x": 0, "yref": "container", "y": 1, "yanchor": "top"},
        "hoverlabel": {"namelength": -1},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def label(text: object) -> str:
    """Make a user's text safe wherever Plotly reads markup: titles, legends, ticks and hover text."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def panels(
    rows: int = 1, columns: int = 1, *, titles: Sequence[str] = (), row_height: int = 230, **options: Any
) -> go.Figure:
    """Start a figure with a grid of panels. ``titles`` go through ``label``, and ``options`` to ``make_subplots``."""
    options.setdefault("vertical_spacing", (40 if options.get("shared_xaxes") else 90) / (rows * row_height))
    figure = make_subplots(rows, columns, subplot_titles=[label(title) for title in titles], **options)
    return figure.update_annotations(font_size=13).update_layout(template=_TEMPLATE, height=rows * row_height + 100)


def grid(titles: Sequence[str], most_columns: int = 3, row_height: int = 230) -> tuple[go.Figure, list[dict[str, int]]]:
    """Start a figure with one panel for each title, also giving the ``row`` and ``col`` of each."""
    columns = min(len(titles), most_columns)
    places = [{"row": n // columns + 1, "col": n % columns + 1} for n in range(len(titles))]
    return panels(places[-1]["row"], columns, titles=titles, row_height=row_height), places


def line(
    x: ArrayLike,
    y: ArrayLike,
    name: str,
    colour: str | None = None,
    *,
    dash: str = "solid",
    width: float = 1.4,
    most_points: int = MOST_POINTS,
    **options: Any,
) -> go.Scatter:
    """Draw a signal, thinned if it is long. NaN breaks the line. Lines of one ``name`` are hidden together."""
    values = np.asarray(y, dtype=np.float64)
    kept = thin(values, most_points)
    style = {"color": colour, "dash": dash, "width": width}
    options = {"mode": "lines", "name": label(name), "legendgroup": label(name), "line": style} | options
    return go.Scatter(x=np.asarray(x)[kept], y=values[kept], **options)


def thin(values: Floats, most_points: int = MOST_POINTS) -> Ints:
    """Choose rows of a signal that keep its outline: both ends, and each stretch's lowest, highest and first NaN."""
    if len(values) <= most_points:
        return np.arange(len(values))
    size = -(-2 * len(values) // most_points)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    missing, first = np.isnan(stretches), np.arange(len(stretches)) * size
    lowest = first + np.where(missing, np.inf, stretches).argmin(axis=1)
    highest = first + np.where(missing, -np.inf, stretches).argmax(axis=1)
    breaks = (first + missing.argmax(axis=1))[missing.any(axis=1)]
    return np.unique(np.concatenate([[0, len(values) - 1], lowest, highest, breaks]))


def log_axis(values: ArrayLike) -> dict[str, Any]:
    """Give the options for a logarithmic axis over positive ``values``, with every tick written in full."""
    decades = np.log10(values) if np.size(values) else np.zeros(1)
    low, high = int(np.floor(decades.min())), int(np.ceil(decades.max()))
    steps = [1] if np.ptp(decades) > 3 else [1, 2, 5] if np.ptp(decades) > 0.8 else [1, 1.2, 1.5, 2, 3, 4, 5, 6, 8]
    ticks = [step * 10.0**power for power in range(low - 1, high + 1) for step in steps]
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


def tidy_legend(figure: go.Figure) -> go.Figure:
    """List each name once, however many panels draw it."""
    seen = set()
    for trace in figure.data:
        if trace.showlegend is not False:
            trace.showlegend = trace.name not in seen
            seen.add(trace.name)
    return figure
