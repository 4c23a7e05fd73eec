"""The Phantom haptic arm: ANFIS, a linear model and a learned mechanism, on fresh torque sequences."""

import time

from benchmarks.harness import Table
from cerebel import robots

SEEDS = (0, 1, 2)
METRICS = ["free_run_nrmse", "mse", "mae", "sse"]


def run(data):
    outcomes = []
    for seed in SEEDS:
        start = time.perf_counter()
        outcomes.append(robots.run("phantom", seed).results)
    seconds = time.perf_counter() - start
    rows = [
        [name, seed, int(results[name]["parameters"]), *(results[name][metric] for metric in METRICS)]
        for name in outcomes[0]
        for seed, results in zip(SEEDS, outcomes, strict=True)
    ]
    method = (
        "`cerebel run phantom`: fitted to 381 bits of PRBS and tested on 1,000 random bits. The target for `best` is "
        "half the free-run error of both `paper` and `linear`. The other errors are one step ahead, in radians. "
        f"One run takes {seconds:.0f} s."
    )
    return [Table("Phantom haptic arm", method, ["Model", "Seed", "Parameters", *METRICS], rows)]
