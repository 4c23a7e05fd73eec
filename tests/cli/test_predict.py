import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cerebel
from cerebel.network import Channel, Graph
from cerebel.network.compose import history_graph

PREDICT = "predict", "model.json", "log.csv", "-o", "out.csv"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Save y[k] = 0.5 y[k-1] + u[k], and a log whose measurements disagree with it."""
    monkeypatch.chdir(tmp_path)
    graph, (start, _, measured) = Graph(1), history_graph(1, 1, 1)
    last = graph.state(1)
    now = graph.affine([*last, *graph.inputs], [[0.5, 1]])
    graph.set_next(last, now)
    model = cerebel.Model(graph.build(now, start.build(measured)), (Channel("u"),), (Channel("y"),), sample_time=0.1)
    cerebel.save(model, "model.json")
    Path("log.csv").write_text("time,u,y\n0,0,8\n0.1,0,6\n0.2,2,10\n0.3,0,2\n")


@pytest.mark.parametrize(
    ("options", "expected"),
    [([], [8, 4, 4, 2]), (["--warmup", 2], [8, 6, 5, 2.5]), (["--horizon", 1], [8, 4, 5, 5])],
)
def test_predict_reads_only_the_measurements_that_it_may(cli, options, expected):
    summary = cli(*PREDICT, *options, "--json").json
    assert pd.read_csv("out.csv").to_dict("list") == {"y": expected}
    errors = (np.array(expected) - [8, 6, 10, 2])[summary["warmup"] :]
    assert summary["rmse"]["y"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert (summary["rows"], summary["rows_outside"]) == (4, 1)


def test_a_log_of_inputs_alone_starts_at_rest_and_says_so(cli):
    Path("log.csv").write_text("u\n1\n0\n9\n")
    result = cli(*PREDICT)
    assert pd.read_csv("out.csv")["y"].tolist() == [1, 0.5, 9.25]
    assert "at rest" in result.err
    assert "1 of 3 rows" in result.err


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("model.json", '{"format": "cereb', "model.json"),
        ("log.csv", "time,v\n0,1\n0.1,2\n", "'u'"),
        ("log.csv", "time,u\n0,1\n1,2\n2,3\n", "0.1"),
    ],
)
def test_bad_input_leaves_the_old_output(cli, name, text, words):
    Path(name).write_text(text)
    Path("out.csv").write_text("earlier")
    result = cli(*PREDICT)
    assert (result.status, result.out) == (1, "")
    assert words in result.err
    assert Path("out.csv").read_text() == "earlier"


def test_a_diverging_run_is_pointed_out(cli):
    assert "diverges" not in cli(*PREDICT).err
    model = cerebel.load("model.json")
    cerebel.save(replace(model, network=model.network.with_parameters(np.array([1e3, 1, 0]))), "model.json")
    assert "diverges" in cli(*PREDICT).err


def test_the_log_is_never_overwritten(cli):
    before = Path("log.csv").read_text()
    assert "replace an input" in cli(*PREDICT[:-1], "log.csv").err
    assert Path("log.csv").read_text() == before


def test_predict_loads_neither_estimators_nor_plots():
    script = "import sys; from cerebel.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, *PREDICT], encoding="utf-8").split()
    assert not {"sklearn", "plotly", "scipy.signal", "scipy.stats"} & set(loaded)
