"""Designing the input of an identification experiment."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cerebel.control import checks, signals
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError, choose

MOST_ROWS = 5_000_000
_USUAL_ROWS, _USUAL_RESPONSE = 4000, 50


def excite(
    limits: ArrayLike,
    sample_time: float,
    *,
    names: Sequence[str] | None = None,
    duration: float | None = None,
    signal: str = "steps",
    response_time: float | None = None,
    rate_limits: ArrayLike | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A table of ``time`` and one test signal for each input, unlike each other and within the limits.

    Parameters
    ----------
    limits
        (low, high), or one pair for each input.
    sample_time, duration, response_time
        Seconds between rows, in all (default 4,000 rows), and that the plant takes to answer a step (50 rows).
    signal
        "steps", "prbs", "multisine" or "chirp".
    rate_limits
        The fastest change per second. Such a signal starts from zero, or from the limit nearest to it.
    """
    make, h = choose("signal", signal, _SIGNALS), checks.positive("The sample time", sample_time)
    count = len(np.atleast_2d(limits))
    names = names or (["u"] if count == 1 else [f"u{i + 1}" for i in range(count)])
    if not all(names):
        raise InputError("An input's name is empty.")
    checks.channels(["time", *names])
    bounds = checks.bounds(limits, len(names))
    rates = checks.each("A rate limit", np.inf if rate_limits is None else rate_limits, len(names), endless=True)
    if not (rates > 0).all():
        raise InputError(f"A rate limit must be positive, not {rates.tolist()}.")
    rows = _USUAL_ROWS if duration is None else checks.positive("The duration", duration) / h
    if not 2 <= rows <= MOST_ROWS:
        raise InputError(f"A signal has from 2 to {MOST_ROWS:,} rows, but the duration makes {rows:,.0f}.")
    rows = round(rows)
    response = _USUAL_RESPONSE if response_time is None else checks.positive("The response time", response_time) / h
    rng, table = np.random.default_rng(checks.whole("The seed", seed)), {"time": (np.arange(rows) * h).round(12)}
    for name, (low, high), rate in zip(names, bounds, rates, strict=True):
        values = make(rows, low, high, float(np.clip(response, 2, rows)), int(rng.integers(2**31)))
        table[name] = values if rate == np.inf else _slewed(values, float(np.clip(0.0, low, high)), rate * h)
    return pd.DataFrame(table)


def _steps(rows: int, low: float, high: float, response: float, seed: int) -> Floats:
    """Short holds show the fast dynamics, and long ones the steady state."""
    return signals.random_steps(rows, low, high, hold=(int(response / 10) + 1, int(1.5 * response)), seed=seed)


def _prbs(rows: int, low: float, high: float, response: float, seed: int) -> Floats:
    hold = int(response / 8) + 1
    order = int(np.clip(np.log2(rows / hold) + 2, 5, 16))
    return signals.prbs(rows, low, high, order=order, hold=hold, shift=seed % 2**order)


def _multisine(rows: int, low: float, high: float, response: float, seed: int) -> Floats:
    return signals.multisine(rows, low, high, band=(0.0, min(3 / response, 0.5)), seed=seed)


def _chirp(rows: int, low: float, high: float, response: float, seed: int) -> Floats:
    """Each seed sweeps a slightly different band, so that several inputs do not move together."""
    top = min(4 / response, 0.5) * np.random.default_rng(seed).uniform(0.6, 1.0)
    return signals.chirp(rows, low, high, band=(top / 50, top))


_SIGNALS = {"steps": _steps, "prbs": _prbs, "multisine": _multisine, "chirp": _chirp}


def _slewed(values: Floats, last: float, largest_step: float) -> Floats:
    slewed = [last]
    for value in values[1:].tolist():
        slewed.append(min(max(value, slewed[-1] - largest_step), slewed[-1] + largest_step))
    return np.array(slewed)
