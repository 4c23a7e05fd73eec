"""From a noisy log to C that drives the true plant; and how sweeps scale."""

import time
import tracemalloc

import numpy as np

import cerebel
from benchmarks.harness import Table, best_seconds
from benchmarks.tuning_plants import RIGS
from cerebel.control import Scenario, external, pid, sweep
from cerebel.export import to_c

MAIN_RIGS = list(RIGS)[:3]


def run(data):
    return [control_table(MAIN_RIGS, ["sines"]), sweep_table()]


def control_table(names, kinds):
    rows = [row for name in names for row in _compare(name, RIGS[name], kinds)]
    method = (
        "A default fit sees 4,000 noisy rows, and a default tune sees the model and one reference. Both controllers "
        "are exported to C, which drives the true plant from rest along three new, noisy runs of 2,000 rows. "
        "Stressed runs have 1.3 times the gain and one more row of delay. `python -m benchmarks.bench_tuning` runs "
        f"all {len(RIGS)} plants, on steps too."
    )
    columns = ["Plant", "Reference", "RMS error", "PID's", "Ratio", "Ratio, stressed", "Within limits", "Tuning, s"]
    return Table("Tuned controllers on the true plant", method, columns, rows)


def _compare(name, rig, kinds):
    inputs, outputs = ([channel.name for channel in group] for group in (rig.plant.inputs, rig.plant.outputs))
    model = cerebel.identify(rig.log(), inputs, outputs, unstable=rig.unstable).best
    for kind in kinds:
        steps, start = kind == "steps", time.perf_counter()
        tuning = cerebel.tune(model, rig.reference(1, steps=steps), rig.limits)
        seconds, controllers = time.perf_counter() - start, [_in_c(tuning.controller), _in_c(tuning.pid)]
        usual, stressed = (
            [[rig.run(c, rig.reference(seed, steps=steps), seed, **changes) for seed in (2, 3, 4)] for c in controllers]
            for changes in ({}, {"gain": 1.3, "delay": rig.delay + 1})
        )
        error, pid_error = map(_rms, usual)
        commands = np.vstack([each.commands for each in usual[0] + stressed[0]])
        within = "yes" if rig.limits[0] <= commands.min() and commands.max() <= rig.limits[1] else "no"
        ratios = error / pid_error, _rms(stressed[0]) / _rms(stressed[1])
        yield [name, kind, error, pid_error, *ratios, within, seconds]


def _in_c(controller):
    compiled = to_c(controller).compile()
    return external(controller, compiled.function("init", 1), compiled.function("step", 4), compiled.state_size)


def _rms(runs):
    if any(each.failed_at is not None for each in runs):
        return np.inf
    return float(np.sqrt(np.mean([each.errors**2 for each in runs])))


def sweep_table():
    rig = RIGS[MAIN_RIGS[0]]
    scenario = Scenario(rig.plant, rig.reference(1, rows=10_000), rig.noise, substeps=8)
    controller = pid(30, 100, 2, sample_time=0.01, measured="angle", commands="voltage", limits=rig.limits)

    def swept(runs, jobs):
        return sweep(scenario, controller, {"gravity": (4, 6), "breakaway": (0.7, 1.3)}, runs, jobs=jobs)

    swept(1, 1)
    rows = []
    for runs in (64, 320):
        one, two = (best_seconds(lambda jobs=jobs, runs=runs: swept(runs, jobs), repeats=2) for jobs in (1, 2))
        tracemalloc.start()
        swept(runs, 2)
        rows.append([runs, one, two, one / two, tracemalloc.get_traced_memory()[1] / 1e6])
        tracemalloc.stop()
    method = "The motor under a PID for 10,000 rows a run, with its load and friction drawn at random."
    return Table("Monte Carlo sweeps", method, ["Runs", "One core, s", "Two cores, s", "Gain", "Peak memory, MB"], rows)


if __name__ == "__main__":
    print(control_table(list(RIGS), ["sines", "steps"]))
