"""Plain advice where the data, or the model, is too poor to trust."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cerebel.logs import Record
from cerebel.logs.wording import count, listed
from cerebel.report.evidence import Evidence, autocorrelation, centred, rms, unit_length
from cerebel.support.arrays import Floats

_POOR = 0.5  # an RMSE above this share of the output's standard deviation
_NEGLIGIBLE = 0.05  # and one too small to give advice about
_FEEDBACK_LAGS = 12
_FEEDBACK_ROWS = 20_000


def advise(evidence: Evidence) -> list[str]:
    """Say what is wrong, and what to try, most serious first. Sound data and a good model give nothing."""
    model = evidence.model
    checks = [_classes] if model.classes else [_poor_outputs, _worse_on_test]
    checks += [_few_rows, _constants]
    checks += [_excitation, _twin_inputs, _feedback, _unused_information] if model.dynamic else [_twin_inputs]
    return [advice for check in checks for advice in check(evidence)]


def _poor_outputs(evidence: Evidence) -> Iterator[str]:
    model = evidence.model
    errors = dict(zip(model.output_names, evidence.training.errors.T, strict=True))
    poor = [name for name in errors if evidence.relative_error(name) > _POOR]
    if memorised := [name for name in poor if rms(errors[name]) < evidence.validation_scores[name] / 2]:
        yield (
            f"The model fits {listed(memorised)} far better than it predicts held-out rows, so parts of the log have "
            "little in common. Record a longer log that visits each condition several times."
        )
    poor = [name for name in poor if name not in memorised]
    white = [name for name in poor if autocorrelation(errors[name], 1)[-1] < 0.3]
    if white:
        yield (
            f"Noise dominates {listed(white)}: the inputs explain little, and what is left looks random. Check that "
            "these are the right inputs, drive the system harder, or use a quieter sensor."
        )
    if rest := [name for name in poor if name not in white]:
        remedy = "try --effort thorough" if model.dynamic else "drop --static if the system has memory"
        yield (
            f"The model predicts {listed(rest)} poorly, and its errors are not random. An input, a disturbance or a "
            f"drift may be missing from the log. Add any signal that acts on the system, or {remedy}."
        )


def _worse_on_test(evidence: Evidence) -> Iterator[str]:
    spread, expected = (
        dict(zip(evidence.model.output_names, evidence.training.spread, strict=True)),
        evidence.validation_scores,
    )
    limits = {name: max(2 * expected[name], _NEGLIGIBLE * spread[name]) for name in spread}
    if worse := [name for name, score in evidence.test_scores.items() if score > limits[name] > 0]:
        yield (
            f"The error in {listed(worse)} on the test log is over twice the held-out error. The test log may cover "
            "conditions that training did not: record more like it, and fit both logs together."
        )


def _classes(evidence: Evidence) -> Iterator[str]:
    labels, classes = evidence.training.measured[:, 0], evidence.model.classes
    counts = np.bincount(labels[~np.isnan(labels)].astype(int), minlength=len(classes))
    if min(evidence.validation_scores.values()) < (guess := counts.max() / counts.sum()) + 0.1 * (1 - guess):
        yield (
            f"The model does little better than always answering {classes[counts.argmax()]}, which is right for "
            f"{guess:.0%} of the rows. Add inputs that tell the classes apart."
        )
    if rare := [str(label) for label, rows in zip(classes, counts, strict=True) if rows < 20]:
        yield f"There are fewer than 20 rows of {listed(rare)}, too few to learn or to score. Record more."


def _few_rows(evidence: Evidence) -> Iterator[str]:
    values = evidence.n_rows * len(evidence.model.outputs)
    if evidence.n_rows < 200 or values < 5 * evidence.model.n_parameters:
        yield (
            f"There are only {evidence.n_rows:,} rows for {evidence.model.n_parameters:,} parameters, so both the "
            "model and its scores are uncertain. Record a longer log."
        )


def _constants(evidence: Evidence) -> Iterator[str]:
    model = evidence.model
    if still := [channel.name for channel in model.inputs if channel.low == channel.high]:
        yield f"The log never varies {listed(still)}, so the model cannot know its effect. Vary it, or leave it out."
    if still := [channel.name for channel in model.outputs if channel.low == channel.high]:
        yield f"The log shows no change in {listed(still)}, so there is nothing to learn. Check the sensor."


def _excitation(evidence: Evidence) -> Iterator[str]:
    for name, u in zip(evidence.model.input_names, evidence.training.inputs.T, strict=True):
        levels = len(np.unique(u[~np.isnan(u)]))
        changes = int(np.sum(np.abs(np.diff(u)) > 0))
        if levels == 1:
            continue
        if changes < 6 or _share_of_one_tone(u) > 0.97:
            what = f"changes only {count(changes, 'time')}" if changes < 6 else "is one slow sweep or tone"
            yield (
                f"There is little excitation: {name} {what}, so the model may fail on other signals. Drive it with "
                "many steps of varied size and length; the command cerebel excite writes such a signal."
            )
        elif levels == 2:
            yield f"{name} takes only two values. If it can lie between them, the model's response there is a guess."


def _share_of_one_tone(values: Floats) -> float:
    power = np.abs(np.fft.rfft(unit_length(values) * np.hanning(len(values)))) ** 2
    peak = int(power.argmax())
    return float(power[max(0, peak - 2) : peak + 3].sum() / (power.sum() or 1.0))


def _twin_inputs(evidence: Evidence) -> Iterator[str]:
    columns = zip(evidence.model.input_names, map(unit_length, evidence.training.inputs.T), strict=True)
    if twins := [f"{a} with {b}" for (a, u), (b, v) in combinations(columns, 2) if abs(u @ v) > 0.97]:
        yield (
            f"Some inputs are strongly correlated ({listed(twins)}). Their effects cannot be told apart, so the model "
            "holds only while they move together. Vary them independently, or leave one of each pair out."
        )


def _feedback(evidence: Evidence) -> Iterator[str]:
    if evidence.result.horizon:
        return
    longest = max(evidence.training.records, key=lambda record: len(record.inputs))
    if steered := [
        name for name, found in zip(evidence.model.input_names, follows_outputs(longest), strict=True) if found
    ]:
        yield (
            f"The log may have been recorded in closed loop: past outputs help to predict {listed(steered)}. Feedback "
            "can bias a model. Keep the reference moving or add a test signal to the command; if the system cannot run "
            "without its controller, fit with --unstable."
        )


def follows_outputs(record: Record) -> list[bool]:
    """Granger's test: for each input, whether past outputs predict it much better than past inputs alone do."""
    n_inputs = record.inputs.shape[1]
    table = np.column_stack([centred(x, np.nan) for x in np.hstack([record.inputs, record.outputs])[:_FEEDBACK_ROWS].T])
    if len(table) < 10 * _FEEDBACK_LAGS * table.shape[1]:
        return [False] * n_inputs
    windows = sliding_window_view(
        table / np.nan_to_num(list(map(rms, table.T))).clip(1e-300), _FEEDBACK_LAGS + 1, axis=0
    )
    windows = windows[np.isfinite(windows).all(axis=(1, 2))]
    now, past = windows[:, :n_inputs, -1], windows[:, :, :-1]

    def unexplained(columns: int) -> Floats:
        regressors = past[:, :columns].reshape(len(past), columns * _FEEDBACK_LAGS)
        left = now - regressors @ np.linalg.lstsq(regressors, now)[0]
        return np.sum(left**2, axis=0) / max(1, len(past) - regressors.shape[1])

    alone, helped = unexplained(n_inputs), unexplained(table.shape[1])
    return ((helped < 0.9 * alone) & (alone > 1e-8)).tolist()


def _unused_information(evidence: Evidence) -> Iterator[str]:
    model, pairs = evidence.model, []
    for output, name in enumerate(model.output_names):
        if evidence.relative_error(name) > _NEGLIGIBLE and not evidence.result.horizon:
            index, (values, band) = (evidence.test or evidence.training).input_correlation(output)
            if np.abs(values).max() > max(1.5 * band, 0.2):
                pairs.append(f"{name} with {model.input_names[index]}")
    if pairs:
        yield (
            f"The residuals still correlate with the inputs ({listed(pairs)}), so the model misses part of the "
            "response. Try --effort thorough, a larger --max-params or, for a long delay, a longer --warmup."
        )
