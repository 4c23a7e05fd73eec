import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("signal", ["steps", "prbs", "multisine", "chirp"])
def test_signals_fill_their_limits_and_differ_from_each_other(cli, tmp_path, signal):
    path, limits = tmp_path / "signal.csv", ["--limits", -2, -0.5, "--limits", 0, 100]
    summary = cli(
        "excite", *limits, "--inputs", "a, b", "--signal", signal, "--duration", 30, "-o", path, "--json"
    ).json
    table = pd.read_csv(path)
    assert (list(table), len(table), summary["rows"]) == (["time", "a", "b"], 3000, 3000)
    for name, low, high in [("a", -2, -0.5), ("b", 0, 100)]:
        assert table[name].between(low, high).all()
        assert np.ptp(table[name]) > 0.9 * (high - low)
    assert abs(table.a.corr(table.b)) < 0.4


def test_a_rate_limit_holds_from_rest(cli, tmp_path):
    assert cli("excite", "--limits", -1, 1, "--rate-limit", 5, "-o", tmp_path / "u.csv").status == 0
    assert np.abs(np.diff(pd.read_csv(tmp_path / "u.csv").u, prepend=0)).max() == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--limits", 1, -1], "low below high"),
        (["--limits", 0, "inf"], "finite"),
        (["--limits", 0, 1, "--duration", 1e9], "rows"),
        (["--limits", 0, 1, "--inputs", "a,a"], "repeat"),
        (["--limits", 0, 1, "--rate-limit", 0], "positive"),
    ],
)
def test_bad_options_write_nothing(cli, tmp_path, options, message):
    result = cli("excite", *options, "-o", tmp_path / "u.csv")
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert message in result.err
