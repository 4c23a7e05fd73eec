"""The search for a dynamic model."""

import zlib
from dataclasses import replace

import numpy as np

from cerebel.logs import Dataset
from cerebel.models.dynamics import fitting
from cerebel.models.dynamics.fitting import Fit
from cerebel.models.dynamics.plan import Plan
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure
from cerebel.network import Network
from cerebel.network.free_run import Segments
from cerebel.search import folds
from cerebel.search.contest import Settings, Stage, Trial, relative_error
from cerebel.search.instability import growth_rate
from cerebel.search.proposals import MODELS, Entry, Proposals
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError, unknown_name

_DEFAULT_WARMUP = 20
_SEARCH_ROWS = 25_000
_REFIT_ROWS = 200_000
_MOST_PARAMETERS = 1500
_WORK_FOR_EACH_PRODUCT = 1.2e-8  # of the normal equations; about ten fits' worth, so that several fit the budget
_RUNAWAY = 4.0  # a nonlinear model has diverged once it goes this many times farther than the log ever did


class DynamicContest:
    """Fits structures on free-run error, and scores them on stretches whose outputs they never saw.

    Each stretch is scored twice. One run starts where its record does, so that slow drift counts in full; the other
    starts just before the stretch, so that a model which magnifies the noise in its first rows is found out.
    """

    blends = True

    def __init__(
        self, dataset: Dataset, settings: Settings, warmup: int | None, unstable: bool, horizon: int | None
    ) -> None:
        self.settings = settings = replace(
            settings, model=settings.model and settings.model.replace("_", "").replace("-", "")
        )
        if settings.model not in (None, *MODELS):
            raise unknown_name("dynamic model", settings.model, MODELS)
        whole = Signals.of([r.inputs for r in dataset.records], [r.outputs for r in dataset.records])
        self.whole = whole.within(folds.thinned(whole.pieces, _REFIT_ROWS))
        self.signals = signals = whole.within(folds.thinned(whole.pieces, _SEARCH_ROWS))
        asked = _DEFAULT_WARMUP if warmup is None else warmup
        if warmup is None and dataset.front:
            asked -= dataset.front.warmup
        self.warmup = max(1, min(asked, signals.longest // 3, signals.n_rows // 10))
        while self.warmup > 1 and len(signals.regression_rows(self.warmup)) < len(signals.regression_rows(1)) // 3:
            self.warmup -= 1
        if len(signals.regression_rows(1)) < 20:
            raise InputError(
                "Too few rows: a dynamic model needs stretches of consecutive rows with every output measured."
            )
        self.unstable, self.horizon = unstable, horizon or (_horizon_for(growth_rate(signals)) if unstable else None)
        self.proposals = Proposals(signals, self.warmup, settings.model, unstable)
        held_out = folds.held_out(signals.pieces, folds.folds_for(signals.n_rows * len(dataset.outputs)))
        self.runs = self._runs_ahead(self.horizon) if self.horizon else self._free_runs(held_out)
        scored = self.runs.rows[self.runs.bounds[1:] - 1] if self.horizon else self.runs.rows
        self.kept = [signals.hiding(np.intersect1d(rows, self.runs.rows)) for rows in held_out]
        self._held = [np.flatnonzero(np.isin(scored, rows)) for rows in held_out]
        self.held_rows = np.concatenate([scored[held] for held in self._held])
        self.probe = self._probe()
        self.budget = settings.budget(signals.n_rows)

    def _free_runs(self, held_out: list[Ints]) -> Segments:
        whole, startable = (
            self.signals.segments(self.warmup, self.signals.longest),
            self.signals.rows_with_history(self.warmup),
        )
        folds_rows = [np.intersect1d(rows, startable) for rows in held_out]
        stretches = [
            part for rows in folds_rows for part in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(part)
        ]
        starts, lengths = [part[0] for part in stretches], [len(part) for part in stretches]
        return replace(whole, starts=np.array([*starts, *whole.starts]), lengths=np.array([*lengths, *whole.lengths]))

    def _runs_ahead(self, horizon: int) -> Segments:
        runs = self.signals.segments(self.warmup, horizon, stride=1 + horizon * self.signals.n_rows // 500_000)
        full = runs.lengths == horizon
        if full.sum() < 10:
            raise InputError(f"The log's unbroken stretches are too short for a horizon of {horizon} rows.")
        return replace(runs, starts=runs.starts[full], lengths=runs.lengths[full])

    def _probe(self) -> Segments:
        """A run for each fold on new inputs of the same kind: the log's own, backwards, after its first few rows.

        On a short log each run starts a row later than the last. A model can fit slow drift through a hidden state
        that it reads from the noise of its first rows, and only then do its runs disagree.
        """
        signals, startable = self.signals, self.signals.rows_with_history(self.warmup)
        short = len(self.kept) == folds.N_FOLDS and (np.diff(startable[: folds.N_FOLDS]) == 1).all()
        late = np.arange(len(self.kept)) * short
        lead_in = np.arange(startable[0] - self.warmup, startable[0] + late[-1])
        rows = np.concatenate([lead_in, signals.rows[::-1][: signals.longest]])
        return Segments(signals.inputs[rows], signals.outputs[rows], self.warmup + late, len(rows) - self.warmup - late)

    def stages(self) -> list[Stage]:  # noqa: D102
        proposals = self.proposals
        stages = [Stage("Linear models", 0.15, proposals.linear_openers, proposals.linear_neighbours)]
        if self.settings.model == "linear":
            return [replace(stages[0], share=1.0)]
        return [*stages, Stage("Nonlinear models", 0.85, proposals.nonlinear_openers, proposals.nonlinear_neighbours)]

    def _plan(self, entry: Entry) -> Plan:
        return Plan(
            max_iter=60 if self.settings.effort <= 1 else 100,
            horizon=self.horizon,
            unstable=self.unstable,
            cautious=entry.cautious,
        )

    def attempt(self, candidate: Entry) -> Trial:  # noqa: D102
        structure, plan, fits = candidate.structure, self._plan(candidate), []
        if self._unaffordable(structure):
            return Trial(candidate, 0.0)
        for fold, kept in enumerate(self.kept):
            if len(kept.regression_rows(structure.warmup + 1)) < 10:
                return Trial(candidate, 0.0)
            rng = np.random.default_rng([self.settings.seed, fold, zlib.crc32(str(candidate).encode())])
            start = fitting.untrained(structure, kept, plan, rng)
            size = start.finished(kept).n_parameters
            if size > (self.settings.max_params or _MOST_PARAMETERS):
                return Trial(candidate, start.work, n_parameters=size)
            # One large candidate must not use up the budget.
            affordable = self.budget / 8 / len(self.kept) / fitting.iteration_work(start.network, kept.n_rows)
            fits.append(fitting.train(start, kept, replace(plan, max_iter=int(np.clip(affordable, 8, plan.max_iter)))))
        predictions = np.vstack([self._predict(fit.network)[held] for fit, held in zip(fits, self._held, strict=True)])
        probes = np.array([self._probe_response(fit, fold) for fold, fit in enumerate(fits)])
        error = np.inf if any(map(self._runs_away, fits)) else self.error_of(predictions)
        work = sum(fit.work for fit in fits)
        extras = len(structure.terms) + structure.saturating + bool(structure.sensor_units)
        # Under feedback, lag 0 would let a model learn the controller backwards.
        charge = 0.015 * extras + (0.15 if self.unstable else 0.03) * fits[0].network.feedthrough
        return Trial(candidate, work, fits, predictions, probes, error, size, charge)

    def _unaffordable(self, structure: Structure) -> bool:
        """With many channels, long lags would take hours. The simplest model is always allowed."""
        products = self.signals.n_rows * len(structure.integrating) * structure.backbone_size**2
        simplest = structure.output_lags == structure.input_lags == 1 and not structure.history
        return not simplest and _WORK_FOR_EACH_PRODUCT * products * len(self.kept) > self.budget

    def _predict(self, network: Network) -> Floats:
        outputs, scaling = self.runs.simulate(network), self.signals.output_scaling
        with np.errstate(over="ignore", invalid="ignore"):
            return scaling.centre + scaling.spread * (outputs[self.runs.bounds[1:] - 1] if self.horizon else outputs)

    def _probe_response(self, fit: Fit, fold: int) -> Floats:
        if self.horizon:
            return np.zeros((1, 1))
        end, shared = self.probe.bounds[fold + 1], self.probe.lengths[-1]
        response = self.probe.simulate(fit.network)[end - shared : end : 1 + shared // 2000]
        return np.nan_to_num(response, nan=1e6).clip(-1e6, 1e6)

    def _runs_away(self, fit: Fit) -> bool:
        """A stable linear model cannot diverge, and an integrating output may rightly go anywhere."""
        if fit.structure.linear or self.horizon:
            return False
        settles = ~np.array(fit.structure.integrating)
        farthest = np.nanmax(np.abs(self.whole.outputs[self.signals.rows]), axis=0).clip(1.0)
        reached = np.abs(np.vstack([self.probe.simulate(fit.network), self.runs.simulate(fit.network)])).max(axis=0)
        return not (np.isfinite(reached).all() and (reached <= _RUNAWAY * farthest)[settles].all())

    def error_of(self, predictions: Floats) -> float:  # noqa: D102
        scaling = self.signals.output_scaling
        targets = scaling.centre + scaling.spread * self.signals.outputs[self.held_rows]
        return relative_error(predictions, targets, scaling.spread)

    def _most_typical(self, trial: Trial) -> Fit:
        """The fold's fit that does best on all the data while straying least from the other folds."""
        strays = np.mean((trial.probes - np.median(trial.probes, axis=0)) ** 2, axis=(1, 2))
        measured = self.signals.outputs[self.runs.rows]
        errors = [np.nanmean((self.runs.simulate(fit.network) - measured) ** 2) for fit in trial.fits]
        return trial.fits[int(np.argmin(strays + errors))]

    def as_fitted(self, trial: Trial) -> Network:  # noqa: D102
        return self._most_typical(trial).finished(self.signals)

    def refit(self, trial: Trial) -> Network:  # noqa: D102
        start, plan = self._most_typical(trial), self._plan(trial.candidate)
        affordable = self.budget / 6 / fitting.iteration_work(start.network, self.whole.n_rows)
        # Only new data earns more training than was validated.
        most = plan.max_iter * self.whole.n_rows / (3 * self.signals.n_rows if plan.cautious else self.signals.n_rows)
        plan = replace(plan, max_iter=int(np.clip(affordable, 8, most)))
        fit = fitting.refine_initialiser(fitting.refine(start, self.whole, plan), self.whole, plan)
        return (start if self._runs_away(fit) else fit).finished(self.whole)

    def advice(self, trials: list[Trial]) -> list[str]:  # noqa: D102
        baseline = next((trial.candidate.structure for trial in trials if trial.candidate.structure.linear), None)
        notes = []
        if baseline and max(baseline.delays) >= max(self.warmup - 1, 8):
            notes.append(
                f"The delay may be longer than the {self.warmup} rows searched. "
                "Raise --warmup, or lower the rate with --sample-time."
            )
        if not self.unstable and growth_rate(self.signals):
            notes.append(
                "This plant looks unstable, as when a balancing robot is logged under feedback: no free run can "
                "follow it, so do not trust this model. Fit again with --unstable."
            )
        return notes


def _horizon_for(growth: float) -> int:
    """About the rows in which an error grows fivefold. Far beyond that, the first state's error hides the model's."""
    return int(np.clip(1.5 / growth, 5, 60)) if growth else 10
