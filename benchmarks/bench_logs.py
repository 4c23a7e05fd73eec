"""Reading a large clean CSV, against pandas."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Table

ROWS = 10_000_000
_BLOCK = 100_000

# Each reader gets a process of its own, so that the peak memory is its own.
_MEASURE = """
import json, re, sys, time
{imports}
start = time.perf_counter()
rows = len(read(sys.argv[1])["speed"])
seconds = time.perf_counter() - start
with open("/proc/self/status") as status:
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", status.read())[1])
print(json.dumps([rows, seconds, peak / 1024]))
"""
_READERS = {"pandas.read_csv": "from pandas import read_csv as read", "cerebel.read": "from cerebel import read"}


def _write_log(path):
    signals = np.random.default_rng(0).normal(size=(_BLOCK, 2))
    endings = [f",{volts:.4f},{speed:.6f}\n" for volts, speed in signals.tolist()]
    with path.open("w") as file:
        file.write("time,volts,speed\n")
        for start in range(0, ROWS, _BLOCK):
            file.writelines([f"{(start + row) / 1000:.3f}{ending}" for row, ending in enumerate(endings)])


def _measure(imports, path):
    command = [sys.executable, "-c", _MEASURE.format(imports=imports), path]
    runs = [json.loads(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(2)]
    rows, seconds, megabytes = min(runs)
    assert rows == ROWS
    return seconds, megabytes


def run(data: Path | None) -> list[Table]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        _write_log(path)
        results = {name: _measure(imports, path) for name, imports in _READERS.items()}
    base_seconds, base_megabytes = results["pandas.read_csv"]
    rows = [
        [name, seconds, seconds / base_seconds, megabytes, megabytes / base_megabytes]
        for name, (seconds, megabytes) in results.items()
    ]
    method = (
        f"A clean CSV of {ROWS:,} rows and three columns; the better of two runs, each in a fresh process. Memory is "
        "the peak of the whole process, on Linux. The target for both ratios is at most 1.5."
    )
    return [Table("Reading a log", method, ["Reader", "Seconds", "Ratio", "Peak MB", "Ratio"], rows)]
