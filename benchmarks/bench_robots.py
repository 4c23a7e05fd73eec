"""The default run of the microrobot, the arm and the rover, and the rover on real tracks."""

import time

from benchmarks.harness import Table
from cerebel import robots
from cerebel.robots.paths import read_path
from cerebel.robots.rover import controllers, plant, references

SEEDS = {"microrobot": range(3), "arm": range(1), "rover": range(3)}
TARGETS = {
    "microrobot": "direction_error_deg at most 0.3, and a fifth of paper's",
    "arm": "mean_error_deg and fast_mean_error_deg at most a quarter of pid's, with chatter at most 4.3",
    "rover": "peak_error at most 0.00175, and no more than pi's",
}


def run(data):
    return [*map(robot_table, SEEDS), *([tracks(data / "paths")] if data else [])]


def robot_table(robot):
    frames, seconds = [], []
    for seed in SEEDS[robot]:
        start = time.perf_counter()
        outcome = robots.run(robot, seed)
        seconds.append(time.perf_counter() - start)
        frames.append(outcome.to_frame())
    first = frames[0]
    rows = [[metric, *first[metric]] for metric in first]
    rows += [[f"{outcome.metric}, seed {seed}", *frame[outcome.metric]] for seed, frame in enumerate(frames) if seed]
    method = f"`cerebel run {robot}` with seed 0, in {min(seconds):.1f} s. The target for best: {TARGETS[robot]}."
    return Table(outcome.title, method, ["Metric", *first.index], rows)


def tracks(folder):
    rows = []
    for path in sorted(folder.glob("*.csv")):
        reference = references.through(read_path(path, "xy", "m"))
        for kind in ("random", "sines"):
            scenario = next(plant.scenarios(kind, reference, 1, 0))
            peaks = [plant.peak_error(scenario.run(c)) for c in (controllers.pi(), controllers.adaptive())]
            rows.append([path.stem, round(len(reference) * plant.SAMPLE_TIME), kind, *peaks])
    method = "The peak posture or velocity error over one lap of a race track's centre line."
    return Table("The rover on real paths", method, ["Path", "Lap (s)", "Variation", "pi", "best"], rows)
