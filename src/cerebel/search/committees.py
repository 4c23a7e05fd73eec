"""Medians of several trials. On short logs one lucky fit misleads, and a median is far steadier."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from cerebel.search.contest import Trial
from cerebel.support.arrays import Floats

_POOL = 16
_STEADINESS = 0.012  # for each doubling of the members: a single winner owes more of its score to luck


@dataclass(frozen=True)
class Committee:
    """A candidate that is the median of other trials."""

    members: tuple[Trial, ...]
    family: str = "ensemble"

    def __str__(self) -> str:
        return f"median of {len(self.members)}: " + "; ".join(str(member.candidate) for member in self.members)


def best_of_each_lineage(ranked: list[Trial]) -> list[Trial]:
    """Thin a ranking, so that variations on one lucky trial do not crowd out the other kinds."""
    firsts: dict[Any, Trial] = {}
    for trial in ranked:
        firsts.setdefault(trial.candidate.lineage, trial)
    return list(firsts.values())


def committees(
    trials: list[Trial], error_of: Callable[[Floats], float], most_members: int, most_parameters: float
) -> Iterator[Trial]:
    """Start from the best trial, and keep adding the pair that most lowers the median's risk."""
    steady = sorted(trials, key=lambda trial: trial.risk)
    pool = list(dict.fromkeys(steady[: _POOL // 2] + best_of_each_lineage(steady) + steady))[:_POOL]
    members = tuple(pool[:1])
    while len(members) + 2 <= most_members:
        groups = (members + pair for pair in combinations([trial for trial in pool if trial not in members], 2))
        allowed = (group for group in groups if sum(trial.n_parameters for trial in group) <= most_parameters)
        best = min((_median(group, error_of) for group in allowed), key=lambda trial: trial.risk, default=None)
        if best is None:
            return
        members = best.candidate.members
        yield best


def _median(members: tuple[Trial, ...], error_of: Callable[[Floats], float]) -> Trial:
    predictions = np.median([member.predictions for member in members], axis=0)
    return Trial(
        Committee(members),
        work=0.0,
        predictions=predictions,
        probes=np.median([member.probes for member in members], axis=0),
        error=error_of(predictions),
        n_parameters=sum(member.n_parameters for member in members),
        charge=float(np.mean([member.charge for member in members]) - _STEADINESS * np.log2(len(members))),
    )
