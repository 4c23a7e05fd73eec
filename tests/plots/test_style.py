import numpy as np

from cerebel.plots.style import MOST_POINTS, line, panels, tidy_legend


def test_a_long_signal_keeps_its_spikes_gaps_and_ends():
    signal = np.random.default_rng(0).normal(size=1_000_003)
    signal[[123_457, 765_431, 500_001]] = 50, -60, np.nan
    trace = line(np.arange(len(signal)), signal, "noise")
    assert MOST_POINTS / 2 < len(trace.x) < MOST_POINTS + 10
    assert {0, 123_457, 765_431, 500_001, len(signal) - 1} <= set(trace.x)
    np.testing.assert_array_equal(trace.y, signal[trace.x])
    assert (np.diff(trace.x) > 0).all()


def test_a_short_signal_is_drawn_whole():
    assert list(line([0, 1, 2], [5, 6, 7], "short").y) == [5, 6, 7]


def test_the_legend_lists_a_name_once():
    figure = panels(2)
    for row, name in [(1, "a"), (2, "a"), (2, "b")]:
        figure.add_trace(line([0], [0], name), row, 1)
    assert [trace.showlegend for trace in tidy_legend(figure).data] == [True, False, True]
