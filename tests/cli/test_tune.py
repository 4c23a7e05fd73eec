import numpy as np
import pandas as pd
import pytest

import cerebel
from cerebel.control import Plant, external, open_loop, signals, simulate
from cerebel.export import to_c
from cerebel.export.c.host import host_compiler

NAME = "<b>speed</b>"


def two_lags(t, x, u, p, out):
    out[0], out[1] = (x[1] - x[0]) / 0.2, (u[0] - x[1]) / 0.05


PLANT = Plant(two_lags, {NAME: 0.0, "current": 0.0}, "volts", [NAME])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, time = tmp_path_factory.mktemp("tune"), np.arange(500) * 0.02
    log = simulate(PLANT, open_loop("volts", 0.02), signals.random_steps(1000, -2, 2), noise=0.005).to_frame()
    cerebel.save(cerebel.identify(log, ["volts"], [NAME], model="linear", effort="quick").best, folder / "model.json")
    pd.DataFrame({"time": time, NAME: 0.5 * np.sin(4 * time) + 0.3 * np.sin(7 * time)}).to_csv(folder / "wanted.csv")
    return folder


@pytest.mark.skipif(not host_compiler(), reason="needs a C compiler")
def test_from_a_model_to_c_that_beats_the_pid_on_the_true_plant(cli, folder):
    options = ["--reference", folder / "wanted.csv", "--limits", -1.5, 2, "--rate-limit", 40, "-o", folder / "out"]
    summary = cli("tune", folder / "model.json", *options, "--json").json
    assert summary["learned"]
    errors = []
    for name in ("controller", "pid"):
        controller = cerebel.load(folder / "out" / f"{name}.json")
        c = to_c(controller).compile()
        in_c = external(controller, c.function("init", 1), c.function("step", 4), c.state_size)
        run = simulate(PLANT, in_c, 0.6 * np.sin(np.arange(600) / 9), noise=0.005)
        assert -1.5 <= run.commands.min() < run.commands.max() <= 2
        assert np.abs(np.diff(run.commands[:, 0])).max() < 0.8 + 1e-6
        errors.append(np.sqrt(np.mean(run.errors**2)))
    assert errors[0] < errors[1] / 2

    report = (folder / "out" / "report.html").read_text()
    assert NAME not in report
    assert all(word in report for word in ("Overshoot", "Settling", "Effort", "gain tolerated", "delay tolerated"))
    again = cli("tune", folder / "out" / "pid.json", *options[:-1], folder / "again")
    assert "holds a controller" in again.err


@pytest.mark.parametrize(
    ("limits", "message"), [([2, -2], "low below high"), ([-1, 1, "--limits", -2, 2], "Limits must be")]
)
def test_bad_limits_write_nothing(cli, folder, limits, message):
    options = ["--reference", folder / "wanted.csv", "--limits", *limits, "-o", folder / "never"]
    result = cli("tune", folder / "model.json", *options)
    assert (result.status, (folder / "never").exists()) == (1, False)
    assert message in result.err
