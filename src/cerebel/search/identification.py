"""From logs to a validated model."""

from typing import Any

import numpy as np
import pandas as pd

from cerebel.logs import Dataset, gather
from cerebel.models.model import Model
from cerebel.network import chain
from cerebel.search.contest import Contest, Settings, Trial
from cerebel.search.dynamic import DynamicContest
from cerebel.search.result import Identification
from cerebel.search.static import StaticContest
from cerebel.search.tournament import Tournament
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, choose
from cerebel.support.parallel import Progress, no_progress

_EFFORTS = {"quick": 0.15, "normal": 1.0, "thorough": 5.0}
_FEWEST_ROWS = {"static": 12, "dynamic": 40}


def identify(
    logs: Any,
    inputs: Any,
    outputs: Any,
    *,
    static: bool = False,
    model: str | None = None,
    effort: str = "normal",
    max_params: int | None = None,
    warmup: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    repair: bool = False,
    sample_time: float | None = None,
    unstable: bool = False,
    horizon: int | None = None,
    progress: Progress = no_progress,
) -> Identification:
    """Search for a small model of ``outputs``, scoring each candidate on stretches held out from its fit.

    Ctrl-C ends the search early with the best model so far.

    Parameters
    ----------
    logs
        A path, ``Log``, DataFrame or mapping of arrays, or a list of them. No lag crosses from one to the next.
    inputs, outputs
        Channel names, patterns such as ``"q*"``, or derived channels such as ``"sin(angle)"``.
    static
        The outputs depend on the inputs alone, and not on their own past.
    model
        Choose from this family only. A linear model is still fitted, for comparison.
    effort : {"quick", "normal", "thorough"}
        How much work to spend. It is counted in operations, so the result does not depend on the machine's speed.
    max_params
        The most fitted numbers, over all members of an ensemble.
    warmup
        The most measured rows that the model may need to start from (default 20; it always needs one).
        This also bounds delays and lags.
    seed, jobs, scheduler
        The same seed gives the same model on any number of cores, or on the Dask cluster at ``scheduler``.
    repair, sample_time
        Mend spikes; resample to this many seconds a row.
    unstable, horizon
        For a plant that cannot run without feedback: train and score on predictions ``horizon`` rows ahead.
    progress
        Called with a stage's name, the steps done and their total.
    """
    for name, value, least in [
        ("max_params", max_params, 1),
        ("warmup", warmup, 0),
        ("seed", seed, 0),
        ("horizon", horizon, 1),
    ]:
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}; got {value}.")
    if static and (unstable or horizon):
        raise InputError("A static model has no dynamics, so it cannot be unstable or take a horizon.")
    settings = Settings(model and model.lower(), choose("effort", effort, _EFFORTS), max_params, seed)
    dataset = gather(logs, inputs, outputs, static=static, sample_time=sample_time, repair=repair)
    _check_size(dataset, "static" if static else "dynamic")
    contest: Contest = (
        StaticContest(dataset, settings) if static else DynamicContest(dataset, settings, warmup, unstable, horizon)
    )
    tournament = Tournament(contest, jobs, scheduler, progress)
    try:
        tournament.search()
        notes = contest.advice(tournament.ranked())
        finalists = tournament.finalists()
        network, interrupted = tournament.network(finalists[0], refit=True), False
    except KeyboardInterrupt:
        if not tournament.ranked():
            raise
        notes = ["The search was interrupted. This is the best model so far, not yet refitted on its held-out rows."]
        finalists = tournament.finalists()
        network, interrupted = tournament.network(finalists[0], refit=False), True

    winner, targets = finalists[0], np.vstack([record.outputs for record in dataset.records])
    baseline = next((trial for trial in tournament.ranked() if trial.candidate.family == "linear"), winner)
    if settings.model not in (None, winner.candidate.family) and winner.candidate.family == "linear":
        notes.append(f"No {model} model could be fitted within the limits, so this one is linear.")
    elif baseline.error < winner.error and model:
        notes.append(f"A linear model did better than any {model} model on the held-out rows.")
    network = chain(dataset.front, network) if dataset.front else network
    kind = "validation_accuracy" if dataset.classes else "validation_rmse"
    scores = {kind: _scores(dataset, winner.predictions, targets[contest.held_rows])}
    if not static:
        scores["noise"] = _white_noise(dataset, winner.predictions - targets[contest.held_rows])
    step = dataset.sample_time if network.n_states else None
    held_out = np.full_like(targets, np.nan)
    held_out[contest.held_rows] = winner.predictions
    return Identification(
        best=Model(network, dataset.sources, dataset.outputs, step, str(winner.candidate), scores, dataset.classes),
        table=_table(finalists, tournament.trials),
        dataset=dataset,
        records=dataset.raw_records,
        held_out=np.split(held_out, np.cumsum([len(record.outputs) for record in dataset.records])[:-1]),
        linear_scores=_scores(dataset, baseline.predictions, targets[contest.held_rows]),
        horizon=contest.horizon,
        notes=dataset.notes + notes,
        interrupted=interrupted,
    )


def _check_size(dataset: Dataset, kind: str) -> None:
    measured = sum(int((~np.isnan(record.outputs).any(axis=1)).sum()) for record in dataset.records)
    if measured < _FEWEST_ROWS[kind]:
        raise InputError(
            f"Too few rows: fitting and checking a {kind} model takes at least {_FEWEST_ROWS[kind]} "
            f"with every output measured, and there are {measured}."
        )


def _scores(dataset: Dataset, predictions: Floats, targets: Floats) -> dict[str, float]:
    scores = {}
    for channel, errors in zip(dataset.outputs, (predictions - targets).T, strict=True):
        if len(errors := errors[~np.isnan(errors)]):
            scores[channel.name] = float(np.mean(errors == 0) if dataset.classes else np.sqrt(np.mean(errors**2)))
    return scores


def _white_noise(dataset: Dataset, errors: Floats) -> dict[str, float]:
    """The deviation of each output's sensor noise. Second differences remove the model's slower errors."""
    noise = {}
    for channel, bends in zip(dataset.outputs, np.diff(errors, 2, axis=0).T, strict=True):
        if len(bends := np.abs(bends[~np.isnan(bends)])):
            noise[channel.name] = float(np.sqrt(np.mean(bends.clip(max=np.quantile(bends, 0.98)) ** 2) / 6))
    return noise


def _table(finalists: list[Trial], trials: list[Trial]) -> pd.DataFrame:
    others = sorted((trial for trial in trials if trial.fits and trial not in finalists), key=lambda trial: trial.error)
    rows = [
        (str(trial.candidate), trial.candidate.family, trial.n_parameters, trial.error, trial is finalists[0])
        for trial in finalists + others
    ]
    return pd.DataFrame(rows, columns=["model", "family", "parameters", "error", "chosen"])
