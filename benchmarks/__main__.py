"""Run the benchmarks and print the tables of docs/benchmarks.md."""

import argparse
import importlib
import os
from pathlib import Path

# One thread for cerebel and for every peer, set before NumPy loads.
os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"))

topics = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, help="folder of real data; tables that need it are left out without it")
parser.add_argument("only", nargs="*", help=f"any of: {', '.join(topics)}")
options = parser.parse_args()
for topic in options.only or topics:
    for table in importlib.import_module(f"benchmarks.bench_{topic}").run(options.data):
        print(table, flush=True)
