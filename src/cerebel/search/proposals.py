"""Which dynamic structures are worth trying."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cerebel.models.dynamics.regressor_term import Regressor
from cerebel.models.dynamics.signals import Signals
from cerebel.models.dynamics.structure import Structure
from cerebel.models.dynamics.terms import Cubic, Friction, Knots, Rules, Tanh
from cerebel.models.lssvr import LSSVR
from cerebel.models.rbf import RBFNetwork
from cerebel.models.sfcm import SFCMNetwork
from cerebel.search.contest import Trial
from cerebel.search.delays import estimate_delays

_WRAPPED = {"rbf": (RBFNetwork, "n_units"), "sfcm": (SFCMNetwork, "n_clusters"), "lssvr": (LSSVR, "")}
MODELS = ("linear", "narx", "statespace", "mlp", "anfis", *_WRAPPED)
_DELAY_SLACK = 3
_SLOW = 0.25  # an output that changes by less than this share of its spread in one row may integrate


@dataclass(frozen=True)
class Entry:
    """A structure, how cautiously to fit it, and which random start to take."""

    structure: Structure
    cautious: bool = False
    restart: int = 0

    @property
    def family(self) -> str:
        """Its kind, in a word or two."""
        return self.structure.family

    @property
    def lineage(self) -> Hashable:
        """Its kinds of backbone and of correction."""
        s = self.structure
        if s.linear:
            return s.integrating, s.delays
        return s.integrating, bool(s.states), frozenset(map(type, s.terms)), s.saturating, bool(s.sensor_units)

    def changed(self, **changes: Any) -> "Entry":
        """The same, with some of the structure changed."""
        return replace(self, structure=replace(self.structure, **changes))

    def __str__(self) -> str:
        return (
            str(self.structure) + ", cautious fit" * self.cautious + f", start {self.restart + 1}" * bool(self.restart)
        )


@dataclass(frozen=True)
class Proposals:
    """Suggests entries for some data, none of which needs more than ``warmup`` rows to start."""

    signals: Signals
    warmup: int
    model: str | None
    unstable: bool

    def _allowed(self, entry: Entry) -> bool:
        s, n_outputs = entry.structure, self.signals.outputs.shape[1]
        lags = min(s.delays) >= 0 and s.output_lags >= 1 and s.input_lags >= 1 and s.warmup <= self.warmup
        states = not s.states or n_outputs <= s.states <= n_outputs * s.output_lags
        # One-step error shows a delay clearly. Free-run error hardly does, and would let it wander.
        lags &= all(delay <= found + _DELAY_SLACK for delay, found in zip(s.delays, self._delays, strict=True))
        return lags and states and (self.model != "statespace" or s.linear or s.states > 0)

    @cached_property
    def _delays(self) -> tuple[int, ...]:
        return estimate_delays(self.signals, self.warmup)

    def _slow_outputs(self) -> tuple[bool, ...]:
        varies = self.signals.output_scaling.spread > 0
        return tuple(((self.signals.step_spread < _SLOW) & varies & (not self.unstable)).tolist())

    def _history(self) -> int:
        return min(self.warmup, 20 if self.unstable or self.signals.step_spread.min() < 0.05 else 10)

    def linear_openers(self, _: list[Trial]) -> Iterator[Entry]:
        """Low and high orders at the estimated delay, at none, and as an integrator."""
        found, slow = self._delays, self._slow_outputs()
        none, ones, zeros = (False,) * len(slow), (1,) * len(found), (0,) * len(found)
        structures = [
            Structure(found, none, 2, 2),
            Structure(ones, slow, 1, 1),
            Structure(found, slow, 1, 1),
            Structure(zeros, none, 1, 1),
            Structure(ones, none, 1, 1),
            Structure(zeros, none, 3, 4),
            Structure(ones, none, 2, max(6, max(found) + 1)),
            Structure(found, none, 4, 4),
            Structure(found, slow, 2, 2, history=self._history()),
            Structure(found, none, 1, 1),
            Structure(zeros, none, 6, 7),
            Structure(zeros, none, 10, 11),
        ]
        if self.unstable:  # it magnifies any error in the first state
            structures[:0] = [Structure(ones, none, order, order, history=self._history()) for order in (2, 1, 3, 4)]
        return filter(self._allowed, map(Entry, structures))

    def _reshaped(self, entry: Entry) -> Iterator[Entry]:
        """One change to the lags or delays."""
        s = entry.structure
        more = {"states": s.states + 1, "output_lags": s.output_lags + 1, "input_lags": s.input_lags + 1}
        less = {"states": s.states - 1, "output_lags": s.output_lags - 1, "input_lags": max(1, s.input_lags - 1)}
        if s.states:
            yield from (entry.changed(**more), entry.changed(**less))[: 1 + (s.states > 1)]
        else:
            yield entry.changed(**more | {"states": 0})
            yield entry.changed(delays=tuple(max(0, d - 1) for d in s.delays), input_lags=s.input_lags + 1)
            yield entry.changed(input_lags=2 * s.input_lags)
            yield entry.changed(delays=tuple(d + 1 for d in s.delays), input_lags=less["input_lags"])
            yield entry.changed(output_lags=s.output_lags - 1)
            yield entry.changed(input_lags=s.input_lags - 1)
            yield entry.changed(history=0 if s.history else self._history())
            yield entry.changed(output_lags=s.output_lags + 1)
        for step in (1, -1):
            yield entry.changed(delays=tuple(d + step for d in s.delays))
        for i in range(len(s.delays) if 1 < len(s.delays) <= 4 else 0):
            for step in (1, -1):
                yield entry.changed(delays=tuple(d + step * (j == i) for j, d in enumerate(s.delays)))

    def linear_neighbours(self, entry: Entry) -> Iterator[Entry]:
        """Other lags and delays, and each slow output modelled the other way."""
        s = entry.structure
        flipped = [
            entry.changed(
                integrating=tuple(was != (j == i) for j, was in enumerate(s.integrating)),
                output_lags=max(1, s.output_lags + (1 if s.integrating[i] else -1)),
            )
            for i in np.flatnonzero(self._slow_outputs())
        ]
        longer = entry.changed(output_lags=s.output_lags + 2, input_lags=s.input_lags + 2)
        return filter(self._allowed, [*flipped, *self._reshaped(entry), longer])

    def nonlinear_openers(self, linear_trials: list[Trial]) -> Iterator[Entry]:
        """Each kind of correction, on the best linear model and on a small one that is nearly as good."""
        if not linear_trials:
            return iter([])
        best = linear_trials[0].candidate.structure
        # A nonlinearity hides what extra lags would gain, and makes each one cost more.
        small = min(
            linear_trials, key=lambda t: t.merit + 0.2 * np.log2(_size(t.candidate.structure))
        ).candidate.structure
        cautious, n_outputs = self.signals.n_rows < 3000, len(best.integrating)
        first = Entry(small, cautious)
        order = max(small.output_lags, 2 - any(small.integrating))
        wide = first.changed(output_lags=order, input_lags=max(small.input_lags, 2))
        state = wide.changed(states=min(order, 4) + n_outputs - 1, history=self._history())
        larger = state.changed(
            states=state.structure.states + 1, output_lags=order + 1, input_lags=wide.structure.input_lags + 1
        )
        if self.model in _WRAPPED:
            terms = [Regressor.sized(*_WRAPPED[self.model], size) for size in (4, 8)]
            return filter(self._allowed, [entry.changed(terms=(term,)) for term in terms for entry in (first, wide)])
        if self.model in ("mlp", "anfis"):
            kind = Tanh if self.model == "mlp" else Rules
            return filter(self._allowed, [entry.changed(terms=(kind(n),)) for n in (3, 5) for entry in (first, wide)])
        entries = [
            *self._integrators(linear_trials),
            wide.changed(terms=(Tanh(4),)),
            state.changed(terms=(Tanh(4),)),
            first.changed(terms=(Friction(),)),
            wide.changed(terms=(Cubic(2),)),
            first.changed(terms=(Knots(),)),
            wide.changed(terms=(Tanh(4),), saturating=True),
            wide.changed(terms=(Tanh(3), Friction())),
            state.changed(sensor_units=3),
            wide.changed(terms=(Cubic(2), Tanh(3))),
            wide.changed(terms=(Cubic(2), Tanh(3)), saturating=True),
            wide.changed(terms=(Rules(3),)),
            Entry(best, cautious).changed(terms=(Tanh(4),)),
            state.changed(terms=(Tanh(3),), saturating=True),
            larger.changed(terms=(Tanh(4),)),
            wide.changed(terms=(Tanh(2), Friction()), history=self._history()),
            state.changed(terms=(Tanh(2), Knots())),
            larger.changed(terms=(Cubic(3),)),
            larger.changed(sensor_units=3),
        ]
        return (
            entry for entry in entries if self._allowed(entry) and (self.model != "narx" or not entry.structure.states)
        )

    def _integrators(self, linear_trials: list[Trial]) -> Iterator[Entry]:
        """Friction can make a linear integrator drift so badly that it loses, though the plant does integrate."""
        for trial in linear_trials:
            s = trial.candidate.structure
            if any(s.integrating) and s.output_lags == s.input_lags == 1 and trial.error < 3 * linear_trials[0].error:
                for terms in [(Friction(),), (Friction(2),), (Friction(), Knots())]:
                    yield trial.candidate.changed(terms=terms)
                return

    def nonlinear_neighbours(self, entry: Entry) -> Iterator[Entry]:
        """Larger terms, further kinds of term, other lags and another random start."""
        s = entry.structure
        kinds = {type(term) for term in s.terms}
        grown = entry.changed(terms=tuple(term.resized(2.0) for term in s.terms), sensor_units=2 * s.sensor_units)
        reshaped, added = list(self._reshaped(entry)), []
        if self.model in (None, "narx", "statespace"):
            added = [
                entry.changed(terms=tuple(sorted((*s.terms, term), key=str)))
                for term in (Tanh(3), Friction(), Knots())
                if type(term) not in kinds
            ]
            added += [entry.changed(saturating=True), entry.changed(sensor_units=s.sensor_units or 3)]
        shrunk = entry.changed(terms=tuple(term.resized(0.6) for term in s.terms))
        random = bool(s.sensor_units or kinds & {Tanh, Cubic, Rules})
        others = [replace(entry, cautious=not entry.cautious), replace(entry, restart=entry.restart + random), shrunk]
        return filter(
            self._allowed, [grown, *reshaped[:3], *added[:1], *others[:2], *added[1:], *reshaped[3:], others[2]]
        )


def _size(structure: Structure) -> float:
    return (
        structure.output_lags * len(structure.integrating)
        + structure.input_lags * len(structure.delays)
        + max(structure.delays) / 2
    )
