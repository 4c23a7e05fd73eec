"""The vacuum robot: avoidance and coverage in unseen rooms and on ROS maps, and its policies on a Cortex-M0."""

import time

import numpy as np

from benchmarks.harness import Table
from cerebel import robots
from cerebel.robots.vacuum.maps import read_map
from cerebel.robots.vacuum.missions import Mission, score

SEEDS = (0, 1, 2)
METRICS = ["avoidance_rate", "coverage", "falls", "stuck"]


def run(data):
    first = robots.run("vacuum", SEEDS[0], studies=True)
    start = time.perf_counter()
    outcomes = [first, *(robots.run("vacuum", seed) for seed in SEEDS[1:])]
    seconds = (time.perf_counter() - start) / len(SEEDS[1:])
    return [rooms(outcomes, seconds), chip(first), *([maps(first, data)] if data else [])]


def rooms(outcomes, seconds):
    rows = []
    for name in outcomes[0].trials:
        for seed, results in zip(SEEDS, (outcome.results for outcome in outcomes), strict=True):
            share = results[name]["coverage"] / results["teacher"]["coverage"]
            rows.append([name, seed, *(results[name][metric] for metric in METRICS), share])
    method = (
        "`cerebel run vacuum`: ten minutes in each of 50 unseen rooms. The targets for `best` are an avoidance rate of "
        f"0.98, no falls, and 0.95 of the teacher's coverage. One run, training included, takes {seconds:.0f} s."
    )
    return Table("Vacuum robot", method, ["Controller", "Seed", *METRICS, "Coverage / teacher's"], rows)


def chip(outcome):
    study = outcome.studies[-1]
    rows = study.table.astype(object).where(study.table.notna(), "").to_numpy().tolist()
    return Table("Vacuum robot in fixed point", study.text, list(study.table), rows)


def maps(outcome, data):
    rows = []
    for path in sorted((data / "maps").glob("*.yaml")):
        room, random = read_map(path), np.random.default_rng(0)
        missions, floor = [Mission.draw(random, room) for _ in range(10)], room.reachable.sum() * room.cell**2
        for name in ("paper", "best", "teacher"):
            metrics = score(outcome.trials[name].controller, missions)
            rows.append([path.stem, floor, name, metrics["avoidance_rate"], metrics["coverage"] * floor])
    method = "Controllers trained in random rooms clean each map for ten minutes, from each of 10 random starts."
    columns = ["Map", "Reachable floor (m²)", "Controller", "avoidance_rate", "Swept (m²)"]
    return Table("Vacuum robot on ROS maps", method, columns, rows)
