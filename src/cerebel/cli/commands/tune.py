"""``cerebel tune``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json, print_notes, progress_bar
from cerebel.support.errors import InputError
from cerebel.support.files import check_writable, write_files


def tune(
    model: Path,
    /,
    *,
    reference: Path,
    limits: Annotated[list[tuple[float, float]], Parameter(allow_leading_hyphen=True)],
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    rate_limit: list[float] | None = None,
    preview: int | None = None,
    noise: list[float] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    json: JsonFlag = False,
) -> None:
    """Tune a PID and a learned controller for a fitted model, and compare them under stress.

    Parameters
    ----------
    model
        The model.json that fit wrote.
    reference
        A log of what the outputs should follow, with a column for each under its name.
    limits
        LOW HIGH bounds the commands. Give it once for all, or once for each input.
    out
        The folder for controller.json, pid.json and report.html.
    rate_limit
        The fastest change of the commands, in their units per second. Once for all, or once for each input.
    preview
        How many rows of the reference the controller may read ahead; 0 if it is not known in advance. By default,
        about as many as the plant takes to answer.
    noise
        The standard deviation of the sensors' noise, once for all or once for each output. By default, the log's.
    seed
        The same seed gives the same controllers, whatever --jobs is.
    jobs
        How many cores to use; all by default.
    scheduler
        The address of a Dask scheduler to work on.
    """
    from cerebel.cli.tuning import TuneOutput
    from cerebel.control import tuning
    from cerebel.models.model import Model
    from cerebel.storage import load

    output = TuneOutput(out)
    check_writable(output.paths, [model, reference])
    plant = load(model)
    if not isinstance(plant, Model):
        raise InputError(f"{model} holds a controller. Give the model.json that fit wrote.")
    with progress_bar() as progress:
        result = tuning.tune(
            plant,
            reference,
            limits,
            rate_limits=rate_limit,
            preview=preview,
            noise=noise,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    write_files(output.files(result))
    print_notes(result.notes)
    if json:
        print_json(output.summary(result))
    else:
        output.print_summary(result)
