"""What every benchmark shares. A benchmark is a module bench_TOPIC.py with `run(data) -> list[Table]`."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass
class Table:
    title: str
    method: str
    columns: list[str]
    rows: list[list]

    def __str__(self):
        cells = [self.columns, ["---"] * len(self.columns), *([_cell(cell) for cell in row] for row in self.rows)]
        return f"## {self.title}\n\n{self.method}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in cells)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def best_seconds(work, repeats=3):
    """The shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_peer(name, *arguments):
    """Run peers/NAME.py in an environment of its own, built from peers/NAME.txt, and return the JSON it prints last.

    Several peers pin an old NumPy or are GPL, so none is installed beside cerebel.
    """
    requirements = FOLDER / "peers" / f"{name}.txt"
    environment = FOLDER.parent / ".venv-peers" / name
    python, installed = environment / "bin" / "python", environment / "installed.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True, stdout=sys.stderr)
        installed.write_text(requirements.read_text())
    command = [python, "-P", requirements.with_suffix(".py"), *map(str, arguments)]
    with tempfile.TemporaryDirectory() as scratch:  # emlearn builds in the current folder
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=scratch).stdout
    return json.loads(printed.splitlines()[-1])
