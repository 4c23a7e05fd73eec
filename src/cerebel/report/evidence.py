"""The numbers behind a fit's report: the chosen model set against each log."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import signal

from cerebel.logs import Record
from cerebel.models.model import Model
from cerebel.models.prediction import Prediction, predict_records
from cerebel.search.result import Identification
from cerebel.support.arrays import Floats

_LAGS = 30
_CONFIDENCE = 2.58  # standard deviations that hold 99% of chance correlations
_DIVERGED = 1e100  # larger errors are cut to this, so that their squares stay finite


class Correlation(NamedTuple):
    """Correlations at lags 0, 1, 2 and so on, and the size that chance alone seldom exceeds."""

    values: Floats
    band: float


class _Trace(NamedTuple):
    """A signal of unit length, and its autocorrelation."""

    values: Floats
    memory: Floats

    @classmethod
    def of(cls, values: Floats) -> "_Trace":
        return cls(unit_length(values), autocorrelation(values, len(values) // 10).copy())

    def correlate(self, earlier: "_Trace") -> Correlation:
        n = len(self.values)
        values = np.array([self.values[lag:] @ earlier.values[: n - lag] for lag in range(min(_LAGS + 1, n))])
        # Bartlett's formula: two slow signals correlate by chance far more than two white ones.
        inflation = max(1.0, 2 * float(self.memory @ earlier.memory) - 1)
        return Correlation(values, min(1.0, _CONFIDENCE * np.sqrt(inflation / n)))


@dataclass(frozen=True)
class Comparison:
    """A model's run over some records. Arrays hold the records end to end, with a row of NaN between each pair."""

    model: Model
    records: list[Record]
    runs: list[Floats]
    warmup: int

    @cached_property
    def inputs(self) -> Floats:
        """(n, n_inputs)."""
        return end_to_end([record.inputs for record in self.records])

    @cached_property
    def measured(self) -> Floats:
        """(n, n_outputs)."""
        return end_to_end([record.outputs for record in self.records])

    @cached_property
    def predicted(self) -> Floats:
        """(n, n_outputs), with NaN in the warm-up rows."""
        return self._after_warmup(self.runs)

    @cached_property
    def errors(self) -> Floats:
        """Predicted minus measured."""
        return self.predicted - self.measured

    @cached_property
    def one_step_errors(self) -> Floats:
        """The errors when each row is predicted from the measurements before it."""
        return self._after_warmup(predict_records(self.model, self.records, self.warmup, 1)[0]) - self.measured

    @cached_property
    def spread(self) -> Floats:
        """Each measured output's standard deviation."""
        return np.array([rms(centred(column, fill=np.nan)) for column in self.measured.T])

    @cached_property
    def in_time_order(self) -> bool:
        """Whether neighbouring rows are related, so that plots against time and lag mean something."""
        return bool(self.model.network.n_states) or all(autocorrelation(y, 1)[-1] > 0.5 for y in self.measured.T)

    def input_correlation(self, output: int) -> tuple[int, Correlation]:
        """Find the input whose past the output's error follows most, giving its number and the correlation."""
        errors = _Trace.of(self.errors[:, output])
        found = [errors.correlate(trace) for trace in self._input_traces]
        strongest = int(np.argmax([np.abs(values).max() / band for values, band in found]))
        return strongest, found[strongest]

    def own_correlation(self, output: int) -> Correlation:
        """Correlate the output's error with its own past."""
        errors = self.errors[:, output]
        return Correlation(autocorrelation(errors, _LAGS), _CONFIDENCE / np.sqrt(max(1, np.isfinite(errors).sum())))

    @cached_property
    def _input_traces(self) -> list[_Trace]:
        return list(map(_Trace.of, self.inputs.T))

    def _after_warmup(self, runs: list[Floats]) -> Floats:
        bounded = [np.nan_to_num(run, nan=_DIVERGED).clip(-_DIVERGED, _DIVERGED) for run in runs]
        for run in bounded:
            run[: self.warmup] = np.nan
        return end_to_end(bounded)


class Evidence:
    """A search's result, with the chosen model run over the training data and, if there is one, the test log."""

    def __init__(self, result: Identification, test: Prediction | None = None) -> None:
        self.result, self.model = result, result.best
        runs, warmup, _ = predict_records(self.model, result.records, None, result.horizon)
        self.training = Comparison(self.model, result.records, runs, warmup)
        self.test = test and Comparison(self.model, test.records, test.predicted, test.warmup)
        self.held_out = end_to_end(result.held_out)
        self.score_name = "accuracy" if self.model.classes else "rmse"
        unscored = dict.fromkeys(self.model.output_names, np.nan)
        self.validation_scores = unscored | self.model.scores[f"validation_{self.score_name}"]
        self.test_scores = test.scores if test else {}
        self.notes = result.notes + [f"Test log: {note}" for note in (test.notes if test else [])]
        self.n_rows = sum(len(record.inputs) for record in result.records)

    def relative_error(self, name: str) -> float:
        """Give an output's held-out RMSE over its standard deviation; 0 for a constant output."""
        spread = self.training.spread[self.model.output_names.index(name)]
        return self.validation_scores[name] / spread if spread else 0.0


def end_to_end(arrays: list[Floats]) -> Floats:
    """Stack arrays shaped (n, k) with a row of NaN between each pair."""
    return np.vstack([part for array in arrays for part in (np.full((1, array.shape[1]), np.nan), array)][1:])


def rms(values: Floats) -> float:
    """Give the root mean square of the values that are not NaN."""
    known = values[~np.isnan(values)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else np.nan


def centred(values: Floats, fill: float = 0.0) -> Floats:
    """Remove the mean of (n,), exactly so for a constant, and put ``fill`` in place of NaN."""
    known = ~np.isnan(values)
    offsets = values - values[known.argmax()]
    return np.where(known, offsets - (offsets[known].mean() if known.any() else 0.0), fill)


def unit_length(values: Floats) -> Floats:
    """Centre (n,) and scale it so that dot products are correlations. A constant becomes zero."""
    offsets = centred(values)
    return offsets / (np.linalg.norm(offsets) or 1.0)


def autocorrelation(values: Floats, lags: int) -> Floats:
    """Correlate (n,) with itself at lags 0 to ``lags``, or as far as it goes."""
    x = unit_length(values)
    return signal.correlate(x, x)[len(x) - 1 :][: lags + 1]
