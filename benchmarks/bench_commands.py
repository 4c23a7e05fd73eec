"""Whole commands, start-up included, from small logs to large ones."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import plants
from benchmarks.harness import Table, best_seconds

SHAPES = [(1000, 1), (100_000, 1), (1_000_000, 1), (10_000, 20)]
FIT = "fit log.csv --inputs u* --outputs y --effort quick"
COMMANDS = {
    "inspect": "inspect log.csv",
    "fit --effort quick": f"{FIT} -o dynamic",
    "fit --effort quick --static": f"{FIT} --static -o static",
    "predict": "predict dynamic/model.json log.csv -o out.csv",
    "export --to c": "export dynamic/model.json --to c -o c",
    "export --to onnx": "export dynamic/model.json --to onnx -o onnx",
}


def seconds(arguments, folder, **variables):
    command = [sys.executable, "-m", "cerebel", *arguments.split()]
    options = {"cwd": folder, "env": os.environ | variables, "check": True, "capture_output": True}
    return best_seconds(lambda: subprocess.run(command, **options), 1)


def write_log(folder, rows, n_inputs):
    rng = np.random.default_rng(0)
    inputs = {f"u{i}": plants.steps(rng, rows) for i in range(n_inputs)}
    _, y, _ = plants.measured(rng, None, plants.second_order(np.tanh(sum(inputs.values())), 0.3, 0.6))
    log = pd.DataFrame({"time": 0.01 * np.arange(rows), **inputs, "y": y})
    log.to_csv(Path(folder, "log.csv"), index=False, float_format="%.6f")


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        columns = []
        for shape in SHAPES:
            write_log(folder, *shape)
            if not columns:
                fresh = {"CEREBEL_CACHE": str(Path(folder, "cache"))}
                first, second = (seconds(COMMANDS["fit --effort quick"], folder, **fresh) for _ in range(2))
                seconds(COMMANDS["fit --effort quick --static"], folder)
            columns.append([seconds(arguments, folder) for arguments in COMMANDS.values()])
        helping = seconds("--help", folder)
    method = (
        f"Wall seconds for a new process, on both cores. `cerebel --help` takes {helping:.2f} s. The first `fit` after "
        f"installing takes {first - second:.0f} s more, to compile."
    )
    titles = [f"{rows:,} rows" + f", {n_inputs} inputs" * (n_inputs > 1) for rows, n_inputs in SHAPES]
    rows = [[f"`{name}`", *times] for name, *times in zip(COMMANDS, *columns, strict=True)]
    return [Table("Commands", method, ["Command", *titles], rows)]
