import numpy as np
import pytest
import scipy.signal

from cerebel import InputError
from cerebel.control import signals


@pytest.mark.parametrize("order", range(2, 17))
def test_prbs_has_the_autocorrelation_of_a_maximal_sequence(order):
    period = signals.prbs(2**order - 1, order=order)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(period)) ** 2, len(period))
    assert period.sum() == 1
    assert np.allclose(correlation[1:], -1)


def test_prbs_holds_shifts_and_repeats():
    bits = signals.prbs(63, 0, 5, order=6)
    assert np.array_equal(signals.prbs(252, 0, 5, order=6, hold=2, shift=3), np.tile(np.roll(bits, -3), 2).repeat(2))


def test_multisine_is_flat_within_its_band_and_silent_outside():
    spectrum = np.abs(np.fft.rfft(signals.multisine(1000, band=(0.01, 0.05))))
    assert spectrum[10:51] == pytest.approx(spectrum[10])
    assert np.delete(spectrum, [0, *range(10, 51)]).max() < 1e-9


@pytest.mark.parametrize(("first", "method"), [(0.0, "linear"), (0.001, "logarithmic")])
def test_chirp_matches_scipy(first, method):
    expected = scipy.signal.chirp(np.arange(2000), first, 2000, 0.2, method, phi=-90)
    assert signals.chirp(2000, band=(first, 0.2)) == pytest.approx(expected, abs=1e-9)


def test_random_steps_hold_for_the_given_times():
    holds = np.diff(np.flatnonzero(np.diff(signals.random_steps(5000, hold=(3, 6)))))
    assert set(holds) == {3, 4, 5, 6}


@pytest.mark.parametrize("signal", [signals.prbs, signals.multisine, signals.chirp, signals.random_steps])
def test_signals_keep_their_limits(signal):
    values = signal(1000, 0.1, 0.3)
    assert values.shape == (1000,)
    assert 0.1 <= values.min() < 0.12 < 0.28 < values.max() <= 0.3
    with pytest.raises(InputError, match="low below high"):
        signal(1000, 1, 1)
