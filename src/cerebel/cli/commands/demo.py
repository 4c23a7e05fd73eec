"""``cerebel demo``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json, progress_bar
from cerebel.support.files import check_writable, write_files

if TYPE_CHECKING:
    from pandas import DataFrame

_SAMPLE_TIME, _SUBSTEPS = 0.01, 10


def demo(
    *, out: Annotated[Path, Parameter(name=["--out", "-o"])] = Path("cerebel-demo"), json: JsonFlag = False
) -> None:
    """Simulate a motor with friction, write its log, fit a model and report on it.

    Parameters
    ----------
    out
        The folder for the logs, the model and the report.
    """
    from cerebel.cli.fitting import FILE_NAMES, FitOutput
    from cerebel.logs import csv_text, read
    from cerebel.search import identify

    log, test = out / "motor.csv", out / "motor_test.csv"
    check_writable([log, test, *(out / name for name in FILE_NAMES)])
    tables = {log: _motor_log(rows=2000, seed=0), test: _motor_log(rows=1000, seed=1)}
    with progress_bar() as progress:
        result = identify(tables[log], ["voltage_V"], ["speed_rad_s"], effort="quick", progress=progress)
    output = FitOutput(result, out, read(tables[test]))
    write_files({path: csv_text(table) for path, table in tables.items()} | output.files())
    output.print_remarks()
    if json:
        print_json({"log": log, "test_log": test} | output.summary())
        return
    print(f"Simulated a motor with friction, and logged it in {log}")
    output.print_summary()
    print("\nOpen the report in a browser. To do the same with a log of your own, start with: cerebel inspect LOG")


def _motor_log(rows: int, seed: int) -> "DataFrame":
    """Drive a DC motor that has dry and viscous friction with random steps, and measure its speed with noise."""
    import numpy as np
    import pandas as pd

    from cerebel.control.signals import random_steps

    resistance, inductance, torque_constant, inertia, viscous, dry = 2.0, 0.02, 0.1, 1e-3, 1e-3, 0.06  # SI units
    volts, speeds = random_steps(rows, -6.0, 6.0, hold=(10, 60), seed=seed).round(2), np.empty(rows)
    current, speed, step = 0.0, 0.0, _SAMPLE_TIME / _SUBSTEPS
    for row, voltage in enumerate(volts):
        speeds[row] = speed
        for _ in range(_SUBSTEPS):
            current += step * (voltage - resistance * current - torque_constant * speed) / inductance
            speed += step * (torque_constant * current - viscous * speed) / inertia
            speed -= np.sign(speed) * min(abs(speed), step * dry / inertia)  # friction stops, but never reverses
    measured = speeds + np.random.default_rng(seed).normal(scale=0.3, size=rows)
    time = np.arange(rows) * _SAMPLE_TIME
    return pd.DataFrame({"time_s": time.round(2), "voltage_V": volts, "speed_rad_s": measured.round(3)})
