"""What ``tune`` and ``demo`` do with a tuning: write it and summarise it."""

from pathlib import Path
from typing import Any

from cerebel.cli.output import print_table
from cerebel.control.tuning import Tuning
from cerebel.report.tuning import tuning_page
from cerebel.storage import model_text


class TuneOutput:
    """The files of one tuning, in one folder."""

    def __init__(self, folder: Path) -> None:
        self.paths = [folder / name for name in ("controller.json", "pid.json", "report.html")]

    def files(self, result: Tuning) -> dict[Path, str | bytes]:
        """Give both controllers and the report, for ``write_files``."""
        texts = model_text(result.controller), model_text(result.pid), tuning_page(result).html()
        return dict(zip(self.paths, texts, strict=True))

    def summary(self, result: Tuning) -> dict[str, Any]:
        """Give what ``--json`` prints."""
        controller = result.controller
        return dict(zip(("controller", "pid", "report"), self.paths, strict=True)) | {
            "description": controller.description,
            "learned": result.learned,
            "commands": [channel.name for channel in controller.commands],
            "outputs": [channel.name for channel in controller.measured],
            "sample_time": controller.sample_time,
            "preview": controller.preview,
            "lag": controller.lag,
            "pid_gains": result.gains.to_dict("records"),
            "results": {"controller": vars(result.assessment.figures), "pid": vars(result.pid_assessment.figures)},
            "notes": result.notes,
        }

    def print_summary(self, result: Tuning) -> None:
        """Print the comparison and where the files are."""
        print(f"Controller: {result.controller.description}. {result.timing}\n")
        print_table(["On the model", "Controller", "PID"], result.table.itertuples(index=False))
        print("\nController: {}\nPID:        {}\nReport:     {}".format(*self.paths))
