"""The report of one robot's run."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from cerebel.plots.runs import animated_paths
from cerebel.plots.style import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, SKY, label, line, panels, tidy_legend
from cerebel.report.page import Page
from cerebel.robots import Outcome
from cerebel.support.arrays import Floats

_POINTS_PER_LINE = 3000
_MAIN = {"paper": RED, "best": BLUE}
Signals = dict[str, dict[str, tuple[Floats, Floats]]]


def run_report(outcome: Outcome) -> str:
    """Give the HTML page: the metrics, an animated path, errors, control effort and the robot's studies."""
    table, trials = outcome.to_frame(), outcome.trials
    page = Page(outcome.title, f"After {outcome.source}")
    ranked = table[outcome.metric].dropna()
    strongest = ranked.filter(outcome.baselines).sort_values(ascending=not outcome.higher_is_better).index[:1]
    page.facts({f"{name}: {outcome.metric}": ranked[name] for name in ("paper", *strongest, "best") if name in ranked})
    page.text(outcome.summary).notes(outcome.findings)
    page.section("Results")
    page.table(
        ["Metric", *table.index], ([metric, *table[metric]] for metric in table), [list(table).index(outcome.metric)]
    )
    page.table(["Name", "Method"], ([name, trial.description] for name, trial in trials.items()))
    colours = _MAIN | dict(zip((n for n in trials if n not in _MAIN), cycle([GREEN, ORANGE, PINK, SKY, INK, GREY])))
    paths = {name: (t.run.time, t.path) for name, t in trials.items() if t.run and t.path is not None and len(t.path)}
    if paths:
        page.section("Path").figures(
            animated_paths(paths, colours, outcome.axes, outcome.wanted_path, outcome.backdrop)
        )
    for heading, signals in zip(("Errors", "Control effort"), _signals(outcome), strict=True):
        if signals:
            page.section(heading).figures(_over_time(signals, colours))
    for study in outcome.studies:
        page.section(study.title).text(study.text)
        if study.table is not None:
            page.table(list(study.table), study.table.itertuples(index=False))
        if study.figure is not None:
            page.figures(study.figure)
    return page.html()


def _signals(outcome: Outcome) -> tuple[Signals, Signals]:
    """The errors and the commands, by axis label and then by trial."""
    errors: Signals = {}
    effort: Signals = {}
    for name, trial in outcome.trials.items():
        if run := trial.run:
            for title, values in trial.errors.items():
                errors.setdefault(title, {})[name] = run.time, values
            for channel, values in zip(run.plant.inputs, run.commands.T, strict=True):
                effort.setdefault(channel.label, {})[name] = run.time, values
    return errors, effort


def _over_time(signals: Signals, colours: Mapping[str, str]) -> go.Figure:
    figure = panels(len(signals), shared_xaxes=True, row_height=230 if len(signals) < 4 else 140)
    for row, (title, lines) in enumerate(signals.items(), 1):
        for name, (time, values) in lines.items():
            figure.add_trace(line(time, values, name, colours[name], width=1.1, most_points=_POINTS_PER_LINE), row, 1)
        figure.update_yaxes(title_text=label(title), range=_close_range(lines), row=row)
    return tidy_legend(figure.update_xaxes(title_text="Time [s]", row=len(signals)))


def _close_range(lines: Mapping[str, tuple[Floats, Floats]]) -> list[float] | None:
    """Zoom in on the paper's method and ours where a first transient or a poor baseline would flatten both."""
    main = np.concatenate([[], *(values for name, (_, values) in lines.items() if name in _MAIN)])
    if np.isnan(main).all():
        return None
    low, high = np.nanpercentile(main, [1, 99])
    everything = np.concatenate([values for _, values in lines.values()])
    flattened = 0 < 20 * (high - low) < np.nanmax(everything) - np.nanmin(everything)
    return [2 * low - high, 2 * high - low] if flattened else None
