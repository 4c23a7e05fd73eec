"""``cerebel fit``."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from cerebel.cli.output import JsonFlag, print_json, progress_bar
from cerebel.support.files import check_writable, write_files

_AT_LEAST_0 = Parameter(validator=validators.Number(gte=0))
_POSITIVE = Parameter(validator=validators.Number(gt=0))


def fit(
    logs: Annotated[list[Path], Parameter(name="LOG")],
    /,
    *,
    inputs: list[str],
    outputs: list[str],
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    static: bool = False,
    model: str | None = None,
    test: Path | None = None,
    warmup: Annotated[int | None, _AT_LEAST_0] = None,
    effort: Literal["quick", "normal", "thorough"] = "normal",
    max_params: Annotated[int | None, _POSITIVE] = None,
    repair: bool = False,
    unstable: bool = False,
    horizon: Annotated[int | None, _POSITIVE] = None,
    sample_time: Annotated[float | None, _POSITIVE] = None,
    seed: Annotated[int, _AT_LEAST_0] = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    json: JsonFlag = False,
) -> None:
    """Find a small model of a log, and write it with a report on how far to trust it.

    Ctrl-C stops the search and keeps the best model so far.

    Parameters
    ----------
    logs
        One or more logs. Each is a separate record of the same system.
    inputs
        The channels that drive the system, separated by commas. Patterns such as 'q*' work.
    outputs
        The channels to predict, likewise.
    out
        The folder for model.json and report.html.
    static
        The outputs depend on the inputs alone, not on their own past. Text labels give a classifier.
    model
        Search this family only, such as linear, anfis or mlp.
    test
        A further log, scored once after the model has been chosen.
    warmup
        How many measured rows the model may read before it runs freely.
    effort
        How widely to search.
    max_params
        The most parameters allowed, counting every member of an ensemble.
    repair
        Mend spikes before fitting.
    unstable
        The system is unstable and was logged under feedback: fit and score a few rows ahead, not in free run.
    horizon
        How many rows ahead to fit and score an unstable system.
    sample_time
        Resample the logs to this many seconds between rows.
    seed
        The same seed gives the same model, whatever --jobs is.
    jobs
        How many cores to use; all by default.
    scheduler
        The address of a Dask scheduler to search on.
    """
    from cerebel.cli.fitting import FILE_NAMES, FitOutput, check_test_log
    from cerebel.logs import gather
    from cerebel.logs.reading import open_log
    from cerebel.search import identify

    check_writable([out / name for name in FILE_NAMES], [*logs, *([test] if test else [])])
    training, test_log = [open_log(log) for log in logs], open_log(test) if test else None
    if test_log is not None:
        dataset = gather(training, inputs, outputs, static=static, sample_time=sample_time)
        check_test_log(test_log, dataset, static, warmup)
    with progress_bar() as progress:
        result = identify(
            training,
            inputs,
            outputs,
            static=static,
            model=model,
            effort=effort,
            max_params=max_params,
            warmup=warmup,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            repair=repair,
            sample_time=sample_time,
            unstable=unstable,
            horizon=horizon,
            progress=progress,
        )
    output = FitOutput(result, out, test_log, warmup)
    if test and test.resolve() in [log.resolve() for log in logs]:
        output.advice.append("The test log is also a training log, so its score flatters the model.")
    write_files(output.files())
    output.print_remarks()
    if json:
        print_json(output.summary())
    else:
        output.print_summary()
