"""Test signals. Each gives (rows,) values from ``low`` to ``high``; frequencies are in cycles per row."""

import numpy as np

from cerebel.control import checks
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

# For each register length, the lags whose exclusive or gives a sequence of maximal length.
_TAPS = {2: (1,), 3: (2,), 4: (3,), 5: (3,), 6: (5,), 7: (6,), 8: (6, 5, 4), 9: (5,), 10: (7,), 11: (9,)}
_TAPS |= {12: (11, 10, 4), 13: (12, 11, 8), 14: (13, 12, 2), 15: (14,), 16: (15, 13, 4)}


def prbs(rows: int, low: float = -1.0, high: float = 1.0, *, order: int = 7, hold: int = 1, shift: int = 0) -> Floats:
    """A pseudo-random binary sequence with a period of 2^order - 1 bits, each held for ``hold`` rows.

    The register starts as all ones, and the first ``shift`` bits are skipped.
    """
    if order not in _TAPS:
        raise InputError(f"The order of a PRBS runs from {min(_TAPS)} to {max(_TAPS)}, not {order}.")
    bits = [1] * order
    while len(bits) < 2**order - 1:
        bits.append(sum(bits[-lag] for lag in (order, *_TAPS[order])) % 2)
    places = _count(rows) // checks.whole("hold", hold, 1) + checks.whole("shift", shift)
    return _between(np.take(bits, places, mode="wrap"), low, high)


def multisine(
    rows: int, low: float = -1.0, high: float = 1.0, *, band: tuple[float, float] = (0.0, 0.1), seed: int = 0
) -> Floats:
    """One period of equally strong sines, at every frequency k / rows within ``band``.

    Of 20 draws of random phases it keeps the one with the most power between the limits.
    """
    frequencies = np.fft.rfftfreq(len(_count(rows)))
    used = (frequencies > 0) & (frequencies >= _band(band)[0]) & (frequencies <= band[1]) & (frequencies < 0.5)
    if not used.any():
        raise InputError(f"No sine within {band} cycles per row fits {rows} rows. Widen the band or add rows.")
    generator = np.random.default_rng(seed)
    draws = (np.fft.irfft(used * np.exp(2j * np.pi * generator.random(len(used))), rows) for _ in range(20))
    flattest = min(draws, key=np.ptp)
    return _between((flattest - flattest.min()) / np.ptp(flattest), low, high)


def chirp(rows: int, low: float = -1.0, high: float = 1.0, *, band: tuple[float, float] = (0.0, 0.1)) -> Floats:
    """A sine whose frequency sweeps through ``band``: by equal ratios, or evenly if the band starts at zero."""
    k, (first, last) = _count(rows), _band(band)
    if first:
        growth = np.log(last / first) / rows
        cycles = first * np.expm1(growth * k) / growth
    else:
        cycles = last * k**2 / (2 * rows)
    return _between((1 + np.sin(2 * np.pi * cycles)) / 2, low, high)


def random_steps(
    rows: int, low: float = -1.0, high: float = 1.0, *, hold: tuple[int, int] = (10, 50), seed: int = 0
) -> Floats:
    """Uniformly random levels, each held for between ``hold[0]`` and ``hold[1]`` rows."""
    shortest = checks.whole("The shortest hold", hold[0], 1)
    longest, generator = checks.whole("The longest hold", hold[1], shortest), np.random.default_rng(seed)
    ends = np.cumsum(generator.integers(shortest, longest + 1, len(_count(rows)) // shortest + 1))
    return _between(generator.random(len(ends))[np.searchsorted(ends, _count(rows), side="right")], low, high)


def _count(rows: int) -> np.ndarray:
    return np.arange(checks.whole("The number of rows", rows, 1))


def _band(band: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= band[0] < band[1] <= 0.5:
        raise InputError(f"A band must rise within 0 to 0.5 cycles per row, not {band}.")
    return band


def _between(shares: np.ndarray, low: float, high: float) -> Floats:
    if not -np.inf < low < high < np.inf:
        raise InputError(f"A signal needs finite limits with low below high, not {low} and {high}.")
    return np.asarray(np.clip(low * (1.0 - shares) + high * shares, low, high))
