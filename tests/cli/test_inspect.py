import shlex

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def log(tmp_path):
    time = np.r_[0:150, 300:450] / 50
    volts = np.repeat(np.random.default_rng(0).uniform(-5, 5, 30), 10)
    speed = pd.Series(volts).ewm(alpha=0.3).mean().mask(time == 1)
    path = tmp_path / "my run.csv"
    columns = {"Time [ms]": time * 1000, "supply": 24, "<b>Speed</b> [rpm]": speed, "Volts (V)": volts}
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def test_facts(cli, log):
    result = cli("inspect", log, "--json").json
    speed = result["channels"][2]
    assert result["sample_time"] == 0.02
    assert [speed[key] for key in ("name", "unit", "missing", "rate", "gaps")] == ["<b>Speed</b>", "rpm", 1, 50, 1]
    assert speed["high"] == pytest.approx(pd.read_csv(log).iloc[:, 2].max())
    assert "1 gap of up to 3.02 s" in result["notes"][0]


def test_the_suggested_command_runs(cli, log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = shlex.split(cli("inspect", log).out.splitlines()[-1])
    assert words[:7] == ["cerebel", "fit", str(log), "--inputs", "Volts", "--outputs", "<b>Speed</b>"]
    assert cli(*words[1:], "--model", "linear", "--effort", "quick").status == 0
    assert (tmp_path / "model" / "model.json").exists()


def test_the_plot_keeps_names_as_text_and_never_replaces_the_log(cli, log, tmp_path):
    assert cli("inspect", log, "--plot", tmp_path / "plot.html").status == 0
    page = (tmp_path / "plot.html").read_text("utf-8")
    assert "&lt;b&gt;Speed" in page
    assert "<b>Speed" not in page
    before = log.read_bytes()
    assert cli("inspect", log, "--plot", log).status == 1
    assert log.read_bytes() == before


def test_a_missing_file(cli, tmp_path):
    result = cli("inspect", tmp_path / "none.csv")
    assert (result.status, result.out) == (1, "")
    assert "No such file" in result.err
