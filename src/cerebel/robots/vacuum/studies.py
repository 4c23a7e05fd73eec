"""The vacuum's further tables, and its floor plan."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cerebel.models.model import Model
from cerebel.models.screening import CorrelationScreen
from cerebel.plots.style import GREY, ORANGE
from cerebel.robots.outcome import Study
from cerebel.robots.vacuum.chip import FLASH_BYTES, RAM_BYTES, try_on_chip
from cerebel.robots.vacuum.driving import INPUTS
from cerebel.robots.vacuum.learning import modes
from cerebel.robots.vacuum.missions import Mission
from cerebel.robots.vacuum.rooms import Room
from cerebel.robots.vacuum.teacher import teacher
from cerebel.support.arrays import Floats

_SHOWN_AROUND = 4.0  # metres


def screening_study(screen: CorrelationScreen) -> Study:
    """Which inputs the paper's screening keeps."""
    table = pd.DataFrame(
        {
            "input": [channel.name for channel in INPUTS],
            "correlation with a wheel": screen.relevance_,
            "screening": np.where(screen.get_support(), "kept", "dropped"),
        }
    )
    text = (
        f"The paper's pipeline drops an input whose correlation with both wheels is below {screen.relevance:g}, or "
        f"with a better input above {screen.redundancy:g}. A good teacher seldom bumps, so that can lose a bumper."
    )
    return Study("Correlation screening", text, table)


def imitation_study(policies: Mapping[str, Model], rows: Floats) -> Study:
    """How closely each policy follows the teacher, on the teacher's own driving in unseen rooms."""
    wheels, chosen = teacher().evaluate(rows), modes(teacher(), rows)
    table = pd.DataFrame(
        {
            "policy": name,
            "parameters": policy.n_parameters,
            "mean wheel error [m/s]": np.abs(policy.predict(rows) - wheels).mean(),
            "share of spins copied": np.mean((modes(policy.network, rows) == chosen)[chosen != 0]),
        }
        for name, policy in policies.items()
    )
    text = "Measured on the teacher's driving in unseen rooms. The spins are few, but they are what avoids a contact."
    return Study("Copying the teacher", text, table)


def chip_study(
    policies: Mapping[str, Model], results: Mapping[str, dict[str, float]], missions: Sequence[Mission]
) -> Study:
    """Each policy's cost in fixed point, and how its C drives beside the Python ``results``."""
    rows = []
    for name, policy in policies.items():
        rows.append({"policy": name, "arithmetic": "Python", **results[name]})
        rows.append({"policy": name, **try_on_chip(policy, missions)})
    text = (
        "Each whole policy is exported as integer-only C, which then drives the same missions. Flash and stack are in "
        f"bytes on a Cortex-M0; the paper's LPC1114 has {FLASH_BYTES:,} of flash and {RAM_BYTES:,} of RAM."
    )
    return Study("On the chip", text, pd.DataFrame(rows, dtype=object).drop(columns=["stuck", "encounters"]))


def floor_plan(room: Room, paths: Sequence[Floats]) -> list[Any]:
    """Plotly traces of the obstacles and the drop, around some paths."""
    points = np.vstack(paths)
    low, high = points.min(axis=0) - _SHOWN_AROUND, points.max(axis=0) + _SHOWN_AROUND
    x, y = room.axes
    columns, rows = (low[0] <= x) & (x <= high[0]), (low[1] <= y) & (y <= high[1])
    kinds = np.where(room.free, room.over_drop(), 2).astype(np.uint8)[np.ix_(rows, columns)]
    colours = [[0, "rgba(0,0,0,0)"], [0.5, ORANGE], [1, GREY]]
    style = {"zmin": 0, "zmax": 2, "colorscale": colours, "opacity": 0.5, "showscale": False, "hoverinfo": "skip"}
    return [go.Heatmap(x=x[columns], y=y[rows], z=kinds, **style)]
