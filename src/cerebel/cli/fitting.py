"""What ``fit`` and ``demo`` do around a search: check the test log, write the results and summarise them."""

from pathlib import Path
from typing import Any

import numpy as np

from cerebel.cli.output import print_notes, print_table
from cerebel.logs import Dataset, Log, align
from cerebel.logs.wording import count
from cerebel.report.advice import advise
from cerebel.report.evidence import Evidence
from cerebel.report.fit import fit_page, score_table
from cerebel.search.result import Identification
from cerebel.storage import model_text
from cerebel.support.errors import InputError, unknown_name

FILE_NAMES = "model.json", "report.html"


def check_test_log(test: Log, dataset: Dataset, static: bool, warmup: int | None) -> None:
    """Refuse, before the search, a test log on which no model of ``dataset`` could be scored."""
    sample_time = dataset.sample_time if not static or (dataset.front and dataset.front.n_states) else None
    try:
        records = align(test, dataset.sources, dataset.outputs, sample_time, classes=dataset.classes).records
        measured = np.vstack([record.outputs[0 if static else warmup :] for record in records])
        if not len(measured):
            raise InputError(f"A warm-up of {warmup} rows leaves nothing to score.")
        for channel, values in zip(dataset.outputs, measured.T, strict=True):
            if np.isnan(values).all():
                missing = channel.name not in test
                empty = InputError(f"It has no usable values of {channel.name!r}.")
                raise unknown_name("column", channel.name, test.channels) if missing else empty
    except InputError as error:
        raise InputError(f"The test log {test.name} cannot be used. {error}") from error


class FitOutput:
    """A search's result as users get it: scored on the test log, with advice, files and a summary."""

    def __init__(self, result: Identification, folder: Path, test: Log | None, warmup: int | None = None) -> None:
        self.model_path, self.report_path = (folder / name for name in FILE_NAMES)
        prediction, problems = None, []
        try:
            prediction = None if test is None else result.best.run(test, warmup, result.horizon)
        except InputError as error:
            # Some faults show only once the model is known, and are no reason to lose it.
            problems.append(f"The test log could not be scored. {error}")
        self.evidence = Evidence(result, prediction)
        self.advice = problems + advise(self.evidence)

    def files(self) -> dict[Path, str | bytes]:
        """Give the model file and the report, for ``write_files``."""
        report = fit_page(self.evidence, self.advice).html()
        return {self.model_path: model_text(self.evidence.model), self.report_path: report}

    def summary(self) -> dict[str, Any]:
        """Give what ``--json`` prints."""
        evidence, model, result = self.evidence, self.evidence.model, self.evidence.result
        return {
            "model": self.model_path,
            "report": self.report_path,
            "description": model.description,
            "inputs": model.input_names,
            "outputs": model.output_names,
            "dynamic": model.dynamic,
            "parameters": model.n_parameters,
            "warmup": model.warmup if model.dynamic else 0,
            "sample_time": model.sample_time,
            "horizon": result.horizon,
            f"validation_{evidence.score_name}": evidence.validation_scores,
            f"linear_{evidence.score_name}": result.linear_scores,
            f"test_{evidence.score_name}": evidence.test_scores or None,
            "interrupted": result.interrupted,
            "notes": evidence.notes,
            "advice": self.advice,
            "candidates": result.table.to_dict("records"),
        }

    def print_remarks(self) -> None:
        """Print notes and advice on standard error."""
        stopped = ["The best model so far was written."] * self.evidence.result.interrupted
        print_notes(self.evidence.notes + self.advice + stopped)

    def print_summary(self) -> None:
        """Print the choice, its scores and where the files are."""
        model, result = self.evidence.model, self.evidence.result
        print(f"Chosen from {count(len(result.table), 'candidate')}: {model.description}")
        run = f"{count(result.horizon, 'row')} ahead" if result.horizon else "in free run"
        start = f"; needs {count(model.warmup, 'measured row')} to start; scored {run}" * model.dynamic
        print(f"{count(model.n_parameters, 'parameter')}{start}\n")
        print_table(*score_table(self.evidence))
        print(f"\nModel:  {self.model_path}\nReport: {self.report_path}")
