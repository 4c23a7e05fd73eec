"""Spending a budget on candidates, and choosing among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from cerebel.network import Network, ensemble
from cerebel.search.committees import Committee, by_turns, committees
from cerebel.search.contest import EXACT, Contest, Stage, Trial, in_order_of_choice
from cerebel.support.errors import InputError
from cerebel.support.parallel import Progress, run_tasks

_BATCH = 8  # fixed, so that the path of the search does not depend on the number of cores
_LEADERS = 3
_BEHIND = 0.7  # a line with twice the best one's error is given up


@dataclass
class Tournament:
    """Runs a contest. ``trials`` is valid at every moment, so an interrupted search still has a winner."""

    contest: Contest
    jobs: int | None
    scheduler: str | None
    progress: Progress
    trials: list[Trial] = field(default_factory=list)

    def search(self) -> None:
        """Run each stage until its share of the budget is spent, or its leaders have no untried neighbours."""
        limit = 0.0
        for stage in self.contest.stages():
            limit += stage.share * self.contest.budget
            self._run_stage(stage, limit)
            if self.contest.settings.model is None and any(trial.risk < EXACT for trial in self.ranked()):
                return

    def _run_stage(self, stage: Stage, limit: float) -> None:
        first, openers = len(self.trials), list(stage.openers(self.ranked()))
        self._report(stage)
        while len(self.trials) < first + min(len(openers), _BATCH) or self._spent < limit:
            batch = self._untried(openers, limit) or self._untried(self._proposals(stage, self.trials[first:]), limit)
            if not batch:
                return
            for trial in run_tasks(self.contest.attempt, batch, self.jobs, self.scheduler):
                self.trials.append(trial)
                self._report(stage)

    @staticmethod
    def _proposals(stage: Stage, trials: list[Trial]) -> Iterable[Any]:
        """The leaders' neighbours in turn, so that no one line takes the whole budget."""
        ranked = sorted((trial for trial in trials if np.isfinite(trial.error)), key=lambda trial: trial.merit)
        leaders = by_turns([trial for trial in ranked if trial.merit < ranked[0].merit + _BEHIND])[:_LEADERS]
        turns = zip_longest(*(stage.neighbours(trial.candidate) for trial in leaders))
        return (candidate for candidate in chain.from_iterable(turns) if candidate is not None)

    def _untried(self, candidates: Iterable[Any], limit: float) -> list[Any]:
        tried = {trial.candidate for trial in self.trials}
        return list(
            islice(
                (candidate for candidate in dict.fromkeys(candidates) if candidate not in tried),
                self._batch_size(limit),
            )
        )

    def _batch_size(self, limit: float) -> int:
        """Smaller batches near the end overshoot less."""
        recent = max((trial.work for trial in self.trials[-_BATCH:]), default=0.0)
        return _BATCH if _BATCH * recent <= 2 * (limit - self._spent) else _BATCH // 2

    @property
    def _spent(self) -> float:
        return sum(trial.work for trial in self.trials)

    def _report(self, stage: Stage) -> None:
        self.progress(stage.title, min(99, int(100 * self._spent / self.contest.budget)), 100)

    def ranked(self) -> list[Trial]:
        """The trials that were fitted and did not diverge, best first."""
        return sorted((trial for trial in self.trials if np.isfinite(trial.error)), key=lambda trial: trial.merit)

    def finalists(self) -> list[Trial]:
        """What may be chosen, best first: the trials of the family asked for, and medians of the best few."""
        settings, ranked = self.contest.settings, self.ranked()
        if not ranked:
            raise InputError(self._why_nothing_fits())
        if settings.model not in (None, "linear"):
            return [trial for trial in ranked if trial.candidate.family != "linear"] or ranked
        if settings.model is None and self.contest.blends:
            most_members = 3 if settings.effort < 1 else 7 if settings.effort == 1 else 9
            medians = list(committees(ranked, self.contest.error_of, most_members))
            ranked += [trial for trial in medians if trial.n_parameters <= (settings.max_params or np.inf)]
        return in_order_of_choice(ranked)

    def _why_nothing_fits(self) -> str:
        smallest = min((trial.n_parameters for trial in self.trials if trial.n_parameters), default=0)
        if (most := self.contest.settings.max_params) and smallest > most:
            return f"No model has as few as {most} parameters: the smallest tried has {smallest}."
        return "No model could be fitted: the log has too few unbroken rows in which every output was measured."

    def network(self, winner: Trial, refit: bool) -> Network:
        """The winner's network: fitted on all the data, or else as it was scored."""
        members = winner.candidate.members if isinstance(winner.candidate, Committee) else (winner,)
        networks = [] if refit else [self.contest.as_fitted(member) for member in members]
        if refit:
            self.progress("Refitting on all the data", 0, len(members))
            for network in run_tasks(self.contest.refit, members, self.jobs, self.scheduler):
                networks.append(network)
                self.progress("Refitting on all the data", len(networks), len(members))
        return ensemble(networks) if len(networks) > 1 else networks[0]
