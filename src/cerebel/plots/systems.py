"""Figures of linearised dynamics."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from cerebel.network.linearisation import Linearisation
from cerebel.plots.style import COLOURS, GREY, label, line, log_axis, panels, tidy_legend
from cerebel.support.arrays import Floats

# Systems often coincide, so colour alone would hide all but the last.
_SYMBOLS, _DASHES = ["x-thin", "cross-thin", "diamond-open"], ["solid", "solid", "dash"]


def poles(systems: Mapping[str, Linearisation]) -> go.Figure:
    """Mark each named system's poles against the unit circle."""
    turn = np.linspace(0, 2 * np.pi, 361)
    circle = line(np.cos(turn), np.sin(turn), "unit circle", GREY, width=1, showlegend=False, hoverinfo="skip")
    figure = panels(row_height=360).add_trace(circle)
    for (name, system), colour, symbol in zip(systems.items(), cycle(COLOURS), cycle(_SYMBOLS)):
        marker = {"symbol": symbol, "size": 11, "color": colour, "line": {"width": 2, "color": colour}}
        figure.add_scatter(x=system.poles.real, y=system.poles.imag, mode="markers", marker=marker, name=label(name))
    figure.update_xaxes(title_text="Real part")
    return figure.update_yaxes(title_text="Imaginary part", scaleanchor="x").update_layout(showlegend=len(systems) > 1)


def bode(
    systems: Mapping[str, Linearisation], inputs: Sequence[str], outputs: Sequence[str], unit: str = "Hz"
) -> go.Figure:
    """Draw gain and phase up to half the sample rate: a column for each input, and a colour for each named system.

    There is a pair of rows for each output. ``inputs`` and ``outputs`` name the first few, which are those drawn.
    """
    frequencies = _frequencies(list(systems.values()))
    titles = [
        text for y in outputs for text in [*(f"{u} \N{RIGHTWARDS ARROW} {y}" for u in inputs), *[""] * len(inputs)]
    ]
    figure = panels(2 * len(outputs), len(inputs), titles=titles, row_height=180, shared_xaxes=True)
    for (name, system), colour, dash in zip(systems.items(), cycle(COLOURS), cycle(_DASHES)):
        responses = system.response(frequencies)
        for y, u in np.ndindex(len(outputs), len(inputs)):
            response = responses[:, y, u]
            gain = 20 * np.log10(np.where(response == 0, np.nan, np.abs(response)))
            phase = np.degrees(np.unwrap(np.angle(response)))
            phase -= 360 * (phase[0] > 135)  # a reversed sign starts at -180 degrees, whichever way it rounds
            figure.add_trace(line(frequencies, gain, name, colour, dash=dash, width=2), 2 * y + 1, u + 1)
            figure.add_trace(line(frequencies, phase, name, colour, dash=dash, width=2), 2 * y + 2, u + 1)
    for row in range(2 * len(outputs)):
        figure.update_yaxes(title_text="Phase [degrees]" if row % 2 else "Gain [dB]", row=row + 1, col=1)
    figure.update_xaxes(**log_axis(frequencies))
    figure.update_xaxes(title_text=f"Frequency [{unit}]", row=2 * len(outputs))
    return tidy_legend(figure).update_layout(showlegend=len(systems) > 1)


def _frequencies(systems: list[Linearisation]) -> Floats:
    """Start well below the slowest pole that is not an integrator, and stop just short of half the sample rate."""
    gaps = np.abs(np.concatenate([system.poles for system in systems]) - 1)
    slowest = gaps[gaps > 1e-7].min(initial=1.0) / (2 * np.pi)
    return np.geomspace(min(slowest / 20, 4e-4), 0.495, 400) / systems[0].dt
