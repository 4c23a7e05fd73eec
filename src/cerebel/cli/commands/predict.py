"""``cerebel predict``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json, print_notes, print_table
from cerebel.support.errors import InputError
from cerebel.support.files import check_writable, write_files


def predict(
    model: Path,
    log: Path,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    warmup: int | None = None,
    horizon: int | None = None,
    json: JsonFlag = False,
) -> None:
    """Run a model over a log, and write its outputs as CSV.

    A dynamic model runs freely after its warm-up. Outputs that the log measured are scored.

    Parameters
    ----------
    model
        A model file, or a Sugeno .fis file.
    log
        A log with the model's input channels.
    out
        The CSV file to write: a row for each row of the log, and a column for each output.
    warmup
        Read measured outputs in this many rows, and repeat them there. The default is the least that the model needs.
    horizon
        Predict each row from the measurements this many rows earlier, in place of a free run.
    """
    check_writable([out], [model, log])

    from cerebel.logs import csv_text
    from cerebel.models.model import Model
    from cerebel.storage import load

    loaded = load(model)
    if not isinstance(loaded, Model):
        raise InputError(f"{model} holds a controller. predict needs a model, such as the model.json that fit writes.")
    prediction = loaded.run(log, warmup, horizon)
    write_files({out: csv_text(prediction.frame)})
    print_notes(prediction.notes)
    score = "accuracy" if loaded.classes else "rmse"
    if json:
        print_json(
            {
                "predictions": out,
                "rows": len(prediction.frame),
                "outputs": loaded.output_names,
                "warmup": prediction.warmup,
                "horizon": horizon,
                "rows_outside": prediction.rows_outside,
                score: prediction.scores,
                "notes": prediction.notes,
            }
        )
        return
    if prediction.scores:
        print_table(["Output", "Accuracy" if loaded.classes else "RMSE"], prediction.scores.items())
    print(f"Wrote {len(prediction.frame):,} rows to {out}")
