"""Medians of several trials. On short logs one lucky fit misleads, and a median is far steadier."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cerebel.search.contest import Trial
from cerebel.support.arrays import Floats

_GOOD_ENOUGH = 2.0  # times the least risk
_LARGE_ERROR = 0.2
_CREDIT = 0.1  # at most, for each doubling of the members


@dataclass(frozen=True)
class Committee:
    """A candidate that is the median of other trials."""

    members: tuple[Trial, ...]
    family: str = "ensemble"

    def __str__(self) -> str:
        return f"median of {len(self.members)}: " + "; ".join(str(member.candidate) for member in self.members)


def by_turns(ranked: list[Trial]) -> list[Trial]:
    """Reorder a ranking so that the best of every lineage comes before the second best of any."""
    seen: Counter[Any] = Counter()
    turns = {}
    for trial in ranked:
        turns[trial] = seen[trial.candidate.lineage]
        seen[trial.candidate.lineage] += 1
    return sorted(ranked, key=turns.__getitem__)


def committees(trials: list[Trial], error_of: Callable[[Floats], float], most_members: int) -> Iterator[Trial]:
    """Give medians of 3, 5, ... good trials, as unlike as can be. Picking by the joint score would overfit."""
    steady = sorted(trials, key=lambda trial: trial.risk)
    # Linear models all err alike, so a second one would only help the first to outvote the rest.
    spare = [trial for trial in steady if trial.candidate.family == "linear"][1:]
    pool = by_turns([trial for trial in steady if trial.risk <= _GOOD_ENOUGH * steady[0].risk and trial not in spare])
    best = min(trials, key=lambda trial: trial.merit)
    # A nonlinear winner with a large error owes much of its rank to luck.
    doubt = 0.0 if best.candidate.family == "linear" else min(1.0, best.risk / _LARGE_ERROR)
    for size in range(3, min(most_members, len(pool)) + 1, 2):
        members = tuple(pool[:size])
        predictions = np.median([member.predictions for member in members], axis=0)
        probes = np.array([member.probes for member in members])
        disagreement = min(1.0, float(np.sqrt(probes.var(axis=0).mean())) / max(best.risk, 1e-300))
        credit = _CREDIT * doubt * disagreement * np.log2(size)
        yield Trial(
            Committee(members),
            work=0.0,
            predictions=predictions,
            probes=np.median(probes, axis=0),
            error=error_of(predictions),
            n_parameters=sum(member.n_parameters for member in members),
            charge=float(np.mean([member.charge for member in members]) - credit),
        )
