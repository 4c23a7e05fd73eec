"""Checks on the signals themselves: spikes, and sampling far faster than they move."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cerebel.support.arrays import Floats, Ints

_OVERSAMPLED = 40
_SAMPLES_KEPT = 5


def find_spikes(values: Floats, is_input: bool) -> Ints:
    """Find the rows at which a signal leaps away for one or two samples and comes back.

    A spike is far larger than the signal's usual steps and than its movement nearby. A short pulse in an input may be
    meant, so there it must also lie well outside the range of the rest.
    """
    known = np.flatnonzero(~np.isnan(values))
    signal = values[known]
    if len(signal) < 20:
        return known[:0]
    smooth = ndimage.median_filter(signal, 5, mode="mirror")
    low, high = smooth.min(), smooth.max()
    leap = np.abs(signal - smooth)
    nearby = ndimage.maximum_filter1d(smooth, 7) - ndimage.minimum_filter1d(smooth, 7)
    usual = np.quantile(np.abs(np.diff(signal)), 0.9)
    spikes = (leap > 6 * usual) & (leap > 2 * nearby) & (leap > 0.2 * (high - low)) & (high > low)
    if is_input:
        spikes &= (signal > high + 1.5 * (high - low)) | (signal < low - 1.5 * (high - low))
    return known[spikes]


def mend_spikes(values: Floats, spikes: Ints, is_input: bool) -> Floats:
    """Replace spikes: in an input by the value before, so that no future leaks in, and in an output by a line."""
    good = np.setdiff1d(np.flatnonzero(~np.isnan(values)), spikes, assume_unique=True)
    mended = values.copy()
    before = good[np.maximum(np.searchsorted(good, spikes) - 1, 0)]
    mended[spikes] = values[before] if is_input else np.interp(spikes, good, values[good])
    return mended


def suggest_sample_time(signals: Sequence[Floats], sample_time: float) -> float | None:
    """Suggest a longer sample time if every signal takes dozens of rows to move by half its standard deviation."""
    lag = min(map(_rows_to_move, signals))
    if not _OVERSAMPLED <= lag < np.inf:
        return None
    factor = max(factor for factor in (5, 10, 20, 50, 100) if factor <= lag / _SAMPLES_KEPT)
    return float(f"{factor * sample_time:.6g}")


def _rows_to_move(values: Floats) -> float:
    values = values[~np.isnan(values)][:1_000_000]
    if len(values) < 1000 or np.ptp(values) == 0:
        return np.inf
    enough = values.var() / 4
    lags = np.unique(np.geomspace(1, len(values) // 40, 20).astype(int))
    return float(next((lag for lag in lags if np.mean((values[lag:] - values[:-lag]) ** 2) > enough), lags[-1]))
