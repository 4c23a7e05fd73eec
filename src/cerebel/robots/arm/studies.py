"""The paper's studies: one setting is varied, and the rest are kept."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy.optimize import OptimizeResult

from cerebel.control import Controller, Scenario
from cerebel.robots.arm import controllers, plant
from cerebel.robots.outcome import Study
from cerebel.support.parallel import Progress

FREQUENCIES = (0.3, 0.4, 0.5, 3.0)
# For each setting: the study's title, the paper's choice, and the values to try.
SETTINGS = {
    "neurons": ("Neurons", 10, (5, 10, 15)),
    "groups": ("Groups of frogs", 30, (10, 20, 30, 40, 50)),
    "step": ("Longest leap", 3, (1, 3, 5)),
    "group_iter": ("Moves in each group", 5, (1, 3, 5, 10)),
}


def frequency_study(candidates: Mapping[str, Controller], seed: int) -> Study:
    """Run every controller, unchanged, at the paper's three frequencies and at a much higher one."""
    table = pd.DataFrame({"Method": list(candidates)})
    for frequency in FREQUENCIES:
        scenario = plant.scenario(frequency, seed=seed)
        table[f"{frequency:g} rad/s"] = [controllers.mean_errors(scenario.run(c)).mean() for c in candidates.values()]
    return Study("Frequency", "Mean error of both joints, in degrees. The networks were trained at 0.5 rad/s.", table)


def training_studies(
    training: Scenario, test: Scenario, usual: OptimizeResult, seed: int, progress: Progress
) -> list[Study]:
    """Train again for each value of each setting. ``usual`` is the training with the paper's choices."""
    studies = []
    for setting, (title, chosen, values) in SETTINGS.items():
        rows: list[list[float]] = []
        for value in values:
            progress(f"Study: {title.lower()}", len(rows), len(values))
            options: dict[str, Any] = {"neurons": 10, setting: value}
            units = controllers.features(options.pop("neurons"), seed)
            found = usual if value == chosen else controllers.train_by_frogs(units, training, seed, **options)
            run = test.run(controllers.frozen(units, found.x))
            rows.append([value, controllers.mean_errors(run).mean(), controllers.largest_error(run), found.nfev])
        table = pd.DataFrame(rows, columns=[title, "Mean error [deg]", "Largest error [deg]", "Training runs"])
        text = f"The paper chose {chosen}. Each row is one training, so small differences are chance."
        studies.append(Study(title, text, table))
    return studies
