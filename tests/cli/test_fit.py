from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import cerebel

FIT = "fit", "train.csv", "--inputs", "volts", "--outputs", "speed", "--effort", "quick", "--jobs", 1, "-o", "out"
LINEAR = *FIT, "--model", "linear"


def motor(seed, rows=400):
    random = np.random.default_rng(seed)
    volts = np.repeat(random.uniform(-1, 1, rows // 4), 4)
    speed = signal.lfilter([0, 0.5], [1, -0.8], volts) + 0.02 * random.normal(size=rows)
    return pd.DataFrame({"time": np.arange(rows) / 100, "volts": volts, "speed": speed})


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    motor(0).to_csv("train.csv", index=False)
    motor(1).to_csv("test.csv", index=False)


def test_fit_writes_the_model_that_it_scored(cli):
    summary = cli(*LINEAR, "--test", "test.csv", "--warmup", 10, "--json").json
    model = cerebel.load(summary["model"])
    errors = (model.simulate("test.csv", warmup=10) - motor(1)["speed"])[10:]
    assert summary["test_rmse"]["speed"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert summary["test_rmse"]["speed"] < 0.025
    assert summary["validation_rmse"] == model.scores["validation_rmse"]
    assert (summary["parameters"], summary["warmup"]) == (model.n_parameters, model.warmup)
    assert summary["sample_time"] == pytest.approx(0.01)
    assert sum(candidate["chosen"] for candidate in summary["candidates"]) == 1
    assert "Model of speed" in Path(summary["report"]).read_text(encoding="utf-8")


def test_the_test_log_has_no_effect_on_the_model_and_other_files_stay(cli):
    cli(*LINEAR)
    first = Path("out/model.json").read_bytes()
    Path("out/notes.txt").write_text("mine")
    result = cli(*LINEAR, "--test", "train.csv")
    assert Path("out/model.json").read_bytes() == first
    assert Path("out/notes.txt").read_text() == "mine"
    assert "also a training log" in result.err
    assert str(Path("out/report.html")) in result.out


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda log: log.drop(columns="volts"), [], "'volts'"),
        (lambda log: log.drop(columns="speed"), [], "'speed'"),
        (lambda log: log[::5], [], "0.05"),
        (lambda log: log[:30], ["--warmup", 30], "nothing to score"),
    ],
)
def test_an_unusable_test_log_is_refused_before_the_search(cli, monkeypatch, spoil, options, words):
    monkeypatch.setattr("cerebel.search.identify", pytest.fail)
    spoil(motor(1)).to_csv("test.csv", index=False)
    result = cli(*FIT, "--test", "test.csv", *options)
    assert result.status == 1
    assert "test.csv cannot be used" in result.err
    assert words in result.err
    assert not Path("out").exists()


def test_an_unwritable_output_is_refused_before_the_search(cli, monkeypatch):
    monkeypatch.setattr("cerebel.search.identify", pytest.fail)
    Path("out").write_text("mine")
    assert "is a file" in cli(*FIT).err
    assert Path("out").read_text() == "mine"


@pytest.mark.parametrize(("log", "words"), [(motor(0)[:10], "few rows"), (motor(0).drop(columns="volts"), "speed")])
def test_a_failed_fit_leaves_earlier_results_alone(cli, log, words):
    Path("out").mkdir()
    Path("out/model.json").write_text("earlier")
    log.to_csv("train.csv", index=False)
    assert words in cli(*FIT).err
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]


def test_ctrl_c_keeps_the_best_model_so_far(cli, monkeypatch):
    stages = set()

    def interrupt_second_stage(stage, done, total):
        stages.add(stage)
        if len(stages) > 1:
            raise KeyboardInterrupt

    monkeypatch.setattr("cerebel.cli.commands.fit.progress_bar", lambda: nullcontext(interrupt_second_stage))
    result = cli(*FIT, "--test", "test.csv", "--json")
    assert result.json["interrupted"]
    assert result.json["test_rmse"]["speed"] < 0.05
    assert "best model so far" in result.err
    assert "interrupted" in Path("out/report.html").read_text(encoding="utf-8")
    assert cerebel.load("out/model.json").dynamic


def test_derived_inputs_are_reported_from_the_raw_log(cli):
    for name, seed in [("train.csv", 0), ("test.csv", 1)]:
        motor(seed).eval("torque = 3 * sin(volts) + cos(volts)").to_csv(name, index=False)
    options = "--inputs", "sin(volts),cos(volts)", "--outputs", "torque", "--static", "--model", "linear"
    summary = cli("fit", "train.csv", *options, "--test", "test.csv", "-o", "out", "--json").json
    assert summary["inputs"] == ["volts"]
    assert summary["test_rmse"]["torque"] < 0.01


def test_a_classifier_that_only_guesses_gets_advice(cli):
    motor(0).assign(speed=["ahead"] * 9 + ["back"] + ["ahead"] * 389 + ["back"]).to_csv("train.csv", index=False)
    weak, rare = cli(*LINEAR, "--static", "--json").json["advice"]
    assert "always answering ahead" in weak
    assert "20 rows of back" in rare


def test_text_labels_give_a_classifier_that_predicts_them(cli):
    for name, seed in [("train.csv", 0), ("test.csv", 1)]:
        motor(seed).assign(speed=lambda log: np.where(log["volts"] > 0, "ahead", "back")).to_csv(name, index=False)
    assert cli(*LINEAR, "--static", "--test", "test.csv", "--json").json["test_accuracy"]["speed"] > 0.95
    scores = cli("predict", "out/model.json", "test.csv", "-o", "labels.csv", "--json").json["accuracy"]
    assert scores["speed"] == (pd.read_csv("labels.csv")["speed"] == pd.read_csv("test.csv")["speed"]).mean() > 0.95
