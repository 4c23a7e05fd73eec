"""A log's channels against time."""

from collections.abc import Sequence

import plotly.graph_objects as go

from cerebel.plots.style import BLUE, line, panels
from cerebel.support.arrays import Floats

_POINTS_IN_ALL = 400_000


def channels(signals: Sequence[tuple[str, Floats, Floats]], x_title: str) -> go.Figure:
    """Draw each (title, x, values) in a panel of its own. The panels zoom together."""
    figure = panels(len(signals), titles=[title for title, _, _ in signals], row_height=150, shared_xaxes=True)
    for row, (title, x, values) in enumerate(signals, 1):
        trace = line(x, values, title, BLUE, most_points=min(20_000, _POINTS_IN_ALL // len(signals)), showlegend=False)
        figure.add_trace(trace, row=row, col=1)
    return figure.update_xaxes(title_text=x_title, row=len(signals), col=1)
