"""cerebel run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json, print_notes, print_table, progress_bar

if TYPE_CHECKING:
    from cerebel.robots import Outcome

_MOST_LOG_ROWS = 100_000


def run(
    robot: str,
    /,
    *,
    seed: int = 0,
    out: Annotated[Path | None, Parameter(name=["-o", "--out"])] = None,
    path: Path | None = None,
    calibration: Path | None = None,
    map: Path | None = None,
    studies: bool = False,
    json: JsonFlag = False,
) -> None:
    """Reproduce a published robot: its paper's recipe, classical baselines and our best method, on one plant.

    Parameters
    ----------
    robot
        microrobot, arm, rover, vacuum or phantom.
    seed
        The same seed gives the same results.
    out
        The folder for report.html, the logs and the controllers. By default, cerebel-ROBOT.
    path
        Your own waypoints: x and y in metres for the rover; x, y and z in millimetres for the microrobot.
    calibration
        Your own log of commanded and travelled directions, for the microrobot.
    map
        Your own floor plan for the vacuum, as the .yaml file of a ROS map.
    studies
        Add the longer studies, which can take several minutes.
    """
    from cerebel import robots
    from cerebel.report.run import run_report
    from cerebel.support.files import check_writable, write_files

    folder = out or Path(f"cerebel-{robot}")
    sources = {name: file for name, file in {"path": path, "calibration": calibration, "map": map}.items() if file}
    check_writable([folder / "report.html", folder / "controller.json"], sources.values())
    with progress_bar() as progress:
        outcome = robots.run(robot, seed, progress=progress, **sources, **({"studies": True} if studies else {}))
    texts, notes = _data_files(outcome)
    files = {folder / name: text for name, text in {"report.html": run_report(outcome), **texts}.items()}
    check_writable(files, sources.values())
    write_files(files)
    notes = outcome.findings + notes
    print_notes(notes)
    if json:
        print_json({"robot": robot, "seed": seed, "results": outcome.results, "notes": notes, "files": list(files)})
        return
    table = outcome.to_frame()
    print_table(["metric", *table.index], ([metric, *table[metric]] for metric in table))
    print(f"\nWrote {folder / 'report.html'}, with {', '.join(texts)}.")


def _data_files(outcome: "Outcome") -> tuple[dict[str, str], list[str]]:
    """The text of each log, controller and further file, by name; and notes on any that were cut short."""
    from cerebel.logs import csv_text
    from cerebel.storage import model_text

    contents, notes = dict(outcome.files), []
    for name, trial in outcome.trials.items():
        if trial.controller:
            contents["controller.json" if name == "best" else f"{name}.json"] = trial.controller
        if trial.run:
            contents[f"{name}.csv"] = trial.run.to_frame().head(_MOST_LOG_ROWS)
            if (rows := len(trial.run.commands)) > _MOST_LOG_ROWS:
                notes.append(f"{name}.csv holds the first {_MOST_LOG_ROWS:,} of the run's {rows:,} rows.")
    return {name: (csv_text if name.endswith(".csv") else model_text)(item) for name, item in contents.items()}, notes
