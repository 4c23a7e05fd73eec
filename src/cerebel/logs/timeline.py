"""What a column of times says about its rows: their order, their rate, and where some are missing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cerebel.support.arrays import Bools, Floats, Ints

LONGEST_BRIDGE = 3
"""How many samples in a row may be missing before a record is split."""

_WINDOW = 16
_CATCH_UP = 8
_LONGEST_PAUSE = 0.25  # seconds for which a link may buffer rows


@dataclass(frozen=True)
class Timeline:
    """Rows in time order.

    Attributes
    ----------
    rows, time
        Indices of the rows that count, and their times. Repeats are left out, and coarse stamps are spread evenly.
    restarts
        Marks each row at which the clock starts again.
    missing
        How many samples were lost just before each row. A late sample is not a lost one.
    step, jitter
        Seconds between samples, and the standard deviation of that as a fraction of it.
    steady
        Whether the rows keep one rate, so that they can stand for a grid.
    """

    rows: Ints
    time: Floats
    restarts: Bools
    missing: Ints
    step: float
    jitter: float
    steady: bool
    reordered: bool

    @property
    def gaps(self) -> Bools:
        """Marks each row that follows a silence too long to bridge."""
        return self.missing > LONGEST_BRIDGE

    @property
    def tolerance(self) -> float:
        """The fraction by which another step may differ from this one and still be the same rate."""
        return 0.01 + min(self.jitter, 0.1)


def make_timeline(time: Floats, columns: Sequence[np.ndarray]) -> Timeline | None:
    """Study the times of some rows; ``columns`` tell a repeated row from a new one. Gives None if time never moves."""
    known = np.flatnonzero(np.isfinite(time))
    if len(known) < 2 or np.ptp(time[known]) == 0:
        return None
    if len(known) < len(time):
        index = np.arange(len(time))
        beyond = index - np.clip(index, known[0], known[-1])
        time = np.interp(index, known, time[known]) + beyond * np.median(np.diff(time[known]) / np.diff(known))
    rows, restarts = _order(time)
    reordered = bool((np.diff(rows) < 0).any())
    time = time[rows]
    if not (_steps(time, restarts) > 0).any():
        return None
    keep, time = _settle_repeats(time, restarts, [column[rows] for column in columns] if reordered else columns)
    run = np.cumsum(restarts)[keep]
    rows, time, restarts = rows[keep], time[keep], np.diff(run, prepend=0) > 0

    usual = _usual_step(time, restarts)
    missing = _count_missing(time, restarts, usual)
    regular = np.diff(time)[~restarts[1:] & (missing[1:] == 0)]
    step = float(regular.mean()) if regular.any() else usual
    jitter = float(regular.std() / step) if regular.any() else 0.0
    slow, fast = np.quantile(_window_means(regular), [0.98, 0.02]) if regular.any() else (step, step)
    steady = bool(slow < 1.35 * step and fast > 0.65 * step and np.mean(missing > 0) < 0.3)
    if not steady:  # long steps are then normal, and only exceptional ones are gaps
        steps = np.diff(time, prepend=time[0])
        step = _mean_step(_steps(time, restarts))
        missing = np.where(steps > max((LONGEST_BRIDGE + 1.5) * step, 3 * np.quantile(steps, 0.95)), missing, 0)
    doubt = min(0.005, max(1e-9, jitter / np.sqrt(len(time))))
    return Timeline(rows, time, restarts, missing, _shortest(step, doubt), jitter, steady, reordered)


def _order(time: Floats) -> tuple[Ints, Bools]:
    """Sort the rows within each run of the clock. A small step back is a late row, and a large one a restart."""
    steps = np.diff(time, prepend=time[0])
    restarts = np.zeros(len(time), dtype=bool)
    back, forward = steps < 0, steps > 0
    if not back.any():
        return np.arange(len(time)), restarts
    if back.sum() <= forward.sum() / 3:
        restarts = back & ((steps < -5 * _mean_step(steps[forward])) | (time <= time[0]))
        restarts[:3] = False
    return np.lexsort((time, np.cumsum(restarts))), restarts


def _steps(time: Floats, restarts: Bools) -> Floats:
    return np.diff(time)[~restarts[1:]]


def _window_means(steps: Floats) -> Floats:
    width = max(1, min(_WINDOW, len(steps) // 4))
    return steps[: len(steps) // width * width].reshape(-1, width).mean(axis=1)


def _mean_step(steps: Floats) -> float:
    """The mean step, gaps aside. The pause between two bursts of rows is no gap."""
    if median := np.median(steps):
        steps = steps[steps <= max(10 * median, _LONGEST_PAUSE)]
    return float(np.median(_window_means(steps)) or steps.mean())


def _settle_repeats(time: Floats, restarts: Bools, columns: Sequence[np.ndarray]) -> tuple[Bools, Floats]:
    """Decide about rows that share a stamp: mark those to keep, and give the times to use."""
    steps = np.where(restarts, np.inf, np.diff(time, prepend=-np.inf))
    keep = np.ones(len(time), dtype=bool)
    repeats = np.flatnonzero(steps == 0)
    copies = (pd.Series(column[repeats]).equals(pd.Series(column[repeats - 1])) for column in columns)
    if len(repeats) and all(copies):
        keep[repeats - 1] = False
        return keep, time
    step = _mean_step(_steps(time, restarts))
    ticks = np.flatnonzero(steps > 0.1 * step)
    if 2 < len(ticks) < 0.7 * len(time):  # a coarse clock, or rows that arrive in bursts
        intervals = np.diff(time[ticks])
        if np.mean(np.abs(intervals / np.median(np.abs(intervals)) - 1) < 0.25) >= 0.8:
            return keep, _spread(time, ticks, restarts)
    if len(repeats):
        # A repeat stays only where its neighbours leave room for one more sample.
        firsts = np.flatnonzero(steps != 0)
        sizes = np.diff(firsts, append=len(time))
        step = _mean_step(steps[np.isfinite(steps) & (steps > 0)])
        around = np.nan_to_num(np.append(steps[firsts], np.inf), posinf=step)
        crowded = np.repeat(around[:-1] + around[1:] < (sizes + 3) / 2 * step, sizes)
        keep[repeats - 1] = ~crowded[repeats]
    return keep, time


def _spread(time: Floats, ticks: Ints, restarts: Bools) -> Floats:
    """Space the rows of each tick evenly up to the next. The first tick of a run may have been joined part-way."""
    sizes = np.diff(ticks, append=len(time))
    intervals = np.append(np.diff(time[ticks]), np.inf)
    whole = np.abs(intervals / np.median(intervals) - 1) < 0.25
    opening = restarts[ticks] | (ticks == 0)
    typical = whole & ~opening if (whole & ~opening).any() else whole
    step = intervals[typical].sum() / sizes[typical].sum()
    spacing = np.where(whole & ~opening, intervals / sizes, step)
    starts = time[ticks] + np.where(whole & opening, intervals - sizes * step, 0)
    return np.repeat(starts, sizes) + np.repeat(spacing, sizes) * (np.arange(len(time)) - np.repeat(ticks, sizes))


def _usual_step(time: Floats, restarts: Bools) -> float:
    """The step of most rows, which lost samples do not sway; or the mean, where stamps are rounded or bunched."""
    steps = _steps(time, restarts)
    median, mean = float(np.median(steps)), _mean_step(steps)
    if median <= mean / 2 or np.mean(np.abs(steps - median) < 0.05 * median) < 0.7:
        return median if abs(median - mean) < 0.1 * mean else mean
    off_line = time - np.linspace(time[0], time[-1], len(time))
    rounded = mean > 1.03 * median and np.ptp(off_line) < 2 * median and len(time) > 100
    return mean if rounded else median


def _count_missing(time: Floats, restarts: Bools, step: float) -> Ints:
    """Count the samples lost in each long step, unless the rows around it make up the delay."""
    steps = np.diff(time, prepend=time[0])
    long = np.flatnonzero((steps > 1.5 * step) & ~restarts)
    run = np.cumsum(restarts)
    before, after = np.full(len(long), -np.inf), np.full(len(long), np.inf)
    for distance in range(_CATCH_UP):
        early, late = np.maximum(long - 1 - distance, 0), np.minimum(long + distance, len(time) - 1)
        before = np.where(run[early] == run[long], np.maximum(before, time[early] - (early - long) * step), before)
        after = np.where(run[late] == run[long], np.minimum(after, time[late] - (late - long) * step), after)
    missing = np.zeros(len(time), dtype=np.int64)
    missing[long] = np.where(after - before > 0.6 * step, np.clip(np.round(steps[long] / step) - 1, 1, 1e15), 0)
    return missing


def _shortest(value: float, doubt: float) -> float:
    """The number with the fewest digits within a fraction ``doubt`` of ``value``."""
    roundings = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return next(rounded for rounded in roundings if abs(rounded - value) <= doubt * value)
