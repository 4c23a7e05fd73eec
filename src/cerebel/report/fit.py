"""The report on a fitted model: how good it is, how far to trust it, and what it says."""

from collections.abc import Sequence

import numpy as np

from cerebel import plots
from cerebel.logs.wording import listed
from cerebel.report.evidence import Comparison, Evidence, rms
from cerebel.report.model import add_dynamics, add_equations, add_usage
from cerebel.report.page import Page
from cerebel.support.arrays import Floats

_MOST_OUTPUTS_DRAWN = 12
_MOST_INPUTS_DRAWN = 3


def fit_page(evidence: Evidence, advice: Sequence[str]) -> Page:
    """Assemble the report."""
    model = evidence.model
    page = Page(f"Model of {listed(model.output_names)}", f"Predicted from {listed(model.input_names)}")
    _add_summary(page, evidence, advice)
    _add_predictions(page, evidence)
    shown = evidence.test or evidence.training
    if model.dynamic:
        _add_one_step(page, evidence, shown)
    if shown.in_time_order and not model.classes:
        _add_residuals(page, evidence, shown)
    _add_candidates(page, evidence)
    if model.dynamic:
        add_dynamics(page, model)
    add_equations(page, model, np.nanmedian(evidence.training.inputs, axis=0))
    add_usage(page, model, evidence.result.horizon)
    return page


def score_table(evidence: Evidence) -> tuple[list[str], list[list[object]]]:
    """Give the columns and rows of the table of scores, which has a row for each output."""
    model, test, linear = evidence.model, evidence.test, evidence.result.linear_scores
    scores = {"Held-out": (evidence.validation_scores, evidence.training.spread)}
    if test:
        scores["Test"] = evidence.test_scores, test.spread
    table: dict[str, list[object]] = {"Output": [channel.label for channel in model.outputs]}
    for data, (by_name, spreads) in scores.items():
        values = [by_name.get(name, np.nan) for name in model.output_names]
        if model.classes:
            table[f"{data} accuracy"] = [f"{value:.1%}" for value in values]
        else:
            table[f"{data} RMSE"] = list(values)
            table[f"{data} fit"] = list(map(_fit, values, spreads))
    if linear:
        values = [linear.get(name, np.nan) for name in model.output_names]
        table[f"Linear model's held-out {'accuracy' if model.classes else 'RMSE'}"] = [
            f"{value:.1%}" if model.classes else value for value in values
        ]
    return list(table), [list(row) for row in zip(*table.values(), strict=True)]


def _fit(rmse: float, spread: float) -> str:
    if not spread > 0 or np.isnan(rmse):
        return "n/a"
    return f"{1 - rmse / spread:.1%}" if rmse < 11 * spread else "below -1000%"


def _add_summary(page: Page, evidence: Evidence, advice: Sequence[str]) -> None:
    model, (columns, rows) = evidence.model, score_table(evidence)
    facts: dict[str, object] = {}
    for column, *cells in zip(columns, *rows, strict=True):
        if column.endswith((" fit", " accuracy")) and "Linear" not in column and len(cells) == 1:
            facts[column] = cells[0]
    facts |= {"Parameters": model.n_parameters, "Training rows": evidence.n_rows}
    if model.sample_time:
        facts["Sample time"] = f"{model.sample_time:.4g} s"
    if model.dynamic:
        facts["Warm-up rows"] = model.warmup
    page.facts(facts).section("Summary").text(f"Chosen model: {model.description}.").table(columns, rows)
    meaning = "Held-out scores come from stretches of the training data that were left out while fitting. "
    meaning += "The test log was scored once, after the model had been chosen. " * bool(evidence.test)
    if not model.classes:
        meaning += (
            f"RMSE is the root mean square error{f' of the {_run_name(evidence)}' * model.dynamic}, in the output's "
            "own units. Fit is 100% for a perfect model, and 0% for one no better than the output's mean."
        )
    page.text(meaning)
    if evidence.result.interrupted:
        page.notes(["The search was interrupted, so this is the best model found until then."], warning=True)
    page.heading("Advice").notes(advice, warning=True)
    if not advice:
        page.text("The checks on the data and on the errors found nothing to warn of.")
    if evidence.notes:
        page.heading("Notes").notes(evidence.notes)


def _add_predictions(page: Page, evidence: Evidence) -> None:
    model, name = evidence.model, _run_name(evidence)
    page.section("Measured against simulated" if model.dynamic else "Measured against predicted")
    if len(model.outputs) > _MOST_OUTPUTS_DRAWN:
        page.text(f"Figures show the first {_MOST_OUTPUTS_DRAWN} outputs; the tables have them all.")
    if test := evidence.test:
        page.heading("Test log").text("The model never saw this log, so it is the fairest picture.")
        _add_comparison(page, test, {name: test.predicted})
    page.heading("Training data").text(
        "The final model was fitted on all these rows, which flatters it. The held-out predictions were made by the "
        "same kind of model, fitted without the rows that it predicts."
    )
    _add_comparison(page, evidence.training, {name: evidence.training.predicted, "held out": evidence.held_out})


def _add_comparison(page: Page, data: Comparison, predictions: dict[str, Floats]) -> None:
    model = data.model
    *_, (name, fairest) = predictions.items()
    if model.classes:
        page.text(f"Rows counted by true and predicted class ({name}). Those on the diagonal are right.")
        page.figures(plots.confusion(data.measured[:, 0], fairest[:, 0], model.classes))
        return
    outputs = model.outputs[:_MOST_OUTPUTS_DRAWN]
    if data.in_time_order:
        rows = {
            channel.label: {"measured": data.measured[:, n]} | {key: run[:, n] for key, run in predictions.items()}
            for n, channel in enumerate(outputs)
        }
        if len(model.inputs) <= _MOST_INPUTS_DRAWN:
            rows |= {f"Input: {c.label}": {"measured": u} for c, u in zip(model.inputs, data.inputs.T, strict=True)}
        time, time_title = _time_axis(data)
        page.figures(plots.signals(time, rows, time_title))
    if not model.dynamic:
        page.text(f"Each dot is a row ({name}). A perfect model puts every dot on the line.")
        drawn = slice(len(outputs))
        page.figures(plots.parity(data.measured[:, drawn], fairest[:, drawn], [channel.label for channel in outputs]))


def _add_one_step(page: Page, evidence: Evidence, data: Comparison) -> None:
    name, horizon, outputs = _run_name(evidence), evidence.result.horizon, evidence.model.outputs
    page.section("Free-run and one-step error").text(
        "In a free run the model gets the first few measured outputs and then only the inputs, so its errors can build "
        "up, as they would in a simulation. One step ahead, it is given the latest measurements at every row. That is "
        "far easier: on a smooth signal, just repeating the last value does well. So a small one-step error proves "
        "little, and with a noisy sensor it can even be the larger of the two."
    )
    page.text(
        f"This model is meant to run under feedback, so it was chosen on its error {horizon} rows ahead."
        if horizon
        else "This model was chosen on its free-run error."
    )
    rows = [
        [channel.label, title, *(rms(errors[:, n]) for errors in (each.errors, each.one_step_errors, _changes(each)))]
        for title, each in [("training", evidence.training), ("test", evidence.test)]
        if each
        for n, channel in enumerate(outputs)
    ]
    page.table(["Output", "Data", f"RMSE, {name}", "RMSE, one step", "RMSE, repeating the last value"], rows)
    time, time_title = _time_axis(data)
    drawn = list(enumerate(outputs[:_MOST_OUTPUTS_DRAWN]))
    errors = {name: data.errors, "one step": data.one_step_errors}
    figures = [
        plots.signals(time, {f"{channel.label}, {kind}": {"error": each[:, n]} for n, channel in drawn}, time_title)
        for kind, each in errors.items()
    ]
    for n, _ in drawn:
        reach = 1.05 * max(np.abs(np.nan_to_num(each[:, n])).max() for each in errors.values())
        for figure in figures:
            figure.update_yaxes(range=[-reach, reach], row=n + 1).update_layout(showlegend=False)
    page.text(f"Both errors on the {_data_name(evidence)}, at the same scale:").figures(*figures)


def _add_residuals(page: Page, evidence: Evidence, data: Comparison) -> None:
    model, curves = evidence.model, {}
    for output, name in enumerate(model.output_names[:_MOST_OUTPUTS_DRAWN]):
        index, correlation = data.input_correlation(output)
        curves[f"Error in {name} with its own past"] = data.own_correlation(output)
        curves[f"Error in {name} with past {model.input_names[index]}"] = correlation
    page.section("Residual correlations").text(
        f"Residuals are the model's errors, here on the {_data_name(evidence)}. Chance alone keeps 99% of bars within "
        "the shaded band. On the left, bars outside it after lag 0 show errors that persist from row to row, which "
        "slow disturbances cause even in a good model. On the right is the input that each error follows most: bars "
        "well outside the band mean that the model has missed some of that input's effect."
    )
    page.figures(plots.correlations(curves))


def _add_candidates(page: Page, evidence: Evidence) -> None:
    table = evidence.result.table
    diverged = int((~np.isfinite(table["error"])).sum())
    error = "the share of wrong labels" if evidence.model.classes else "the RMSE over the output's standard deviation"
    page.section("Error against size").text(
        f"Each mark is a candidate that the search tried. Its error is {error}, on held-out rows. Lower and further "
        "left is better: where errors are close, the smaller model is chosen."
        + f" {diverged} diverged, and cannot be drawn."
        * bool(diverged)
    )
    rows = [
        [row.model, row.family, row.parameters, row.error if np.isfinite(row.error) else "diverged"]
        for row in table.itertuples()
    ]
    columns, chosen = ["Model", "Family", "Parameters", "Held-out error"], np.flatnonzero(table["chosen"]).tolist()
    page.figures(evidence.result.plot()).table(columns, rows, chosen, fold=f"All {len(table)} candidates")


def _changes(data: Comparison) -> Floats:
    return np.diff(data.measured, axis=0)


def _time_axis(data: Comparison) -> tuple[Floats, str]:
    rows, first = np.arange(len(data.measured), dtype=np.float64), data.records[0].time
    several = ", records laid end to end" * (len(data.records) > 1)
    if first is not None and not several:
        return (first - first[0], "Time from the start [s]") if first[0] > 1e6 else (first, "Time [s]")
    step = data.model.sample_time
    return (rows * step, f"Time [s]{several}") if step else (rows, f"Row{several}")


def _run_name(evidence: Evidence) -> str:
    horizon = evidence.result.horizon
    return f"{horizon}-step prediction" if horizon else "free run" if evidence.model.dynamic else "final model"


def _data_name(evidence: Evidence) -> str:
    return "test log" if evidence.test else "training data"
