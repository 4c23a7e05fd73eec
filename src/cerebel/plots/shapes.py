"""Figures of what a static network computes."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cerebel.network import Channel, Network
from cerebel.network.rule_finder import find_rules
from cerebel.plots.style import BLUE, COLOURS, grid, label, line, panels
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, choose


def memberships(network: Network, inputs: Sequence[Channel], outputs: Sequence[Channel]) -> go.Figure:
    """Draw each input's fuzzy sets over its range."""
    rules = find_rules(network, inputs, outputs)
    if rules is None or not any(rule.terms for rule in rules.rules):
        raise InputError("Only a static Sugeno system, with fuzzy sets on single inputs, has memberships to plot.")
    used = [index for index in range(len(inputs)) if rules.sets(index)]
    figure, places = grid([inputs[index].label for index in used], row_height=200)
    curves, where = [], []
    for index, place in zip(used, places, strict=True):
        x = np.linspace(inputs[index].low, inputs[index].high, 150)
        for n, fuzzy_set in enumerate(rules.sets(index)):
            curves.append(line(x, fuzzy_set(x), str(fuzzy_set), COLOURS[n % len(COLOURS)]))
            where.append(place)
    figure.add_traces(curves, [place["row"] for place in where], [place["col"] for place in where])
    return figure.update_yaxes(range=[0, 1.05]).update_yaxes(title_text="Degree", col=1).update_layout(showlegend=False)


def surface(
    network: Network,
    inputs: Sequence[Channel],
    outputs: Sequence[Channel],
    across: Sequence[str] | None = None,
    output: str | None = None,
    at: Floats | None = None,
) -> go.Figure:
    """Draw one output of a static network over one or two inputs.

    Parameters
    ----------
    across
        The inputs' names. The default is the two that move the output most.
    output
        The output's name; by default the first.
    at
        Where the other inputs are held, (n_inputs,); by default in the middle of their ranges.
    """
    if network.n_states:
        raise InputError("Only a model without state has a surface.")
    if across is not None and len(across) not in (1, 2):
        raise InputError(f"A surface runs across one or two inputs, not {len(across)}.")
    shown = 0 if output is None else choose("output", output, _places(outputs))
    held = np.array([(channel.low + channel.high) / 2 for channel in inputs]) if at is None else at

    def sweep(*moved: int, points: int) -> tuple[list[Floats], Floats]:
        axes = [np.linspace(inputs[index].low, inputs[index].high, points) for index in moved]
        rows = np.tile(np.asarray(held, dtype=np.float64), (points ** len(moved), 1))
        rows[:, moved] = np.column_stack([values.ravel() for values in np.meshgrid(*axes)])
        return axes, network.evaluate(rows)[:, shown].reshape([points] * len(moved))

    if across is None:
        moved = sorted(np.argsort(-_influences(network, inputs)[:, shown], kind="stable")[:2].tolist())
    else:
        moved = [choose("input", name, _places(inputs)) for name in across]
    titles = [label(channel.label) for channel in [*(inputs[index] for index in moved), outputs[shown]]]
    if len(moved) == 1:
        (x,), y = sweep(*moved, points=400)
        figure = panels(row_height=280).add_trace(line(x, y, outputs[shown].name, BLUE))
        return figure.update_xaxes(title_text=titles[0]).update_yaxes(title_text=titles[1])
    (x, y), z = sweep(*moved, points=50)
    figure = panels(row_height=420).add_surface(x=x, y=y, z=z, colorscale="Viridis", showscale=False)
    scene = {f"{axis}axis": {"title": title, "gridcolor": "#c9d1da"} for axis, title in zip("xyz", titles, strict=True)}
    camera = {"eye": {"x": -1.5, "y": -1.5, "z": 0.8}, "center": {"z": -0.15}}
    return figure.update_layout(scene=scene | {"camera": camera}, margin=dict.fromkeys("lrtb", 0))


def _influences(network: Network, inputs: Sequence[Channel]) -> Floats:
    """Measure how far each output moves when one input is drawn anew at random points, (n_inputs, n_outputs)."""
    low, high = np.array([(channel.low, channel.high) for channel in inputs]).T
    points, others = np.random.default_rng(0).uniform(low, high, (2, 200, len(inputs)))
    moved = [network.evaluate(np.where(one, others, points)) for one in np.eye(len(inputs), dtype=bool)]
    return np.abs(np.array(moved) - network.evaluate(points)).mean(axis=1)


def _places(channels: Sequence[Channel]) -> dict[str, int]:
    return {channel.name: index for index, channel in enumerate(channels)}
