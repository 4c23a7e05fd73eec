"""The report of one robot's run."""

from collections.abc import Mapping
from itertools import cycle

import plotly.graph_objects as go

from cerebel.plots.runs import animated_paths
from cerebel.plots.style import BLUE, GREEN, INK, ORANGE, PINK, RED, SKY, label, line, panels, tidy_legend
from cerebel.report.page import Page
from cerebel.robots import Outcome
from cerebel.support.arrays import Floats

_POINTS_PER_LINE = 3000
Signals = dict[str, dict[str, tuple[Floats, Floats]]]


def run_report(outcome: Outcome) -> str:
    """Give the HTML page: the metrics, an animated path, errors, control effort and the robot's studies."""
    table, trials = outcome.to_frame(), outcome.trials
    page = Page(outcome.title, f"After {outcome.source}")
    ranked = table[outcome.metric].dropna()
    page.facts(
        {f"{name}: {outcome.metric}": ranked[name] for name in ("paper", *outcome.baselines, "best") if name in ranked}
    )
    page.text(outcome.summary).notes(outcome.findings)
    page.section("Results")
    page.table(
        ["Metric", *table.index], ([metric, *table[metric]] for metric in table), [list(table).index(outcome.metric)]
    )
    page.table(["Name", "Method"], ([name, trial.description] for name, trial in trials.items()))
    colours = dict(zip(trials, cycle([GREEN, ORANGE, PINK, SKY, INK]), strict=False)) | {"paper": RED, "best": BLUE}
    paths = {name: (t.run.time, t.path) for name, t in trials.items() if t.run and t.path is not None and len(t.path)}
    if paths:
        page.section("Path").figures(
            animated_paths(paths, colours, outcome.axes, outcome.wanted_path, outcome.backdrop)
        )
    for heading, signals in zip(("Errors", "Control effort"), _signals(outcome), strict=True):
        if signals:
            page.section(heading).text("Click a name to hide it, and drag to zoom.").figures(
                _over_time(signals, colours)
            )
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
        figure.update_yaxes(title_text=label(title), row=row)
    return tidy_legend(figure.update_xaxes(title_text="Time [s]", row=len(signals)))
