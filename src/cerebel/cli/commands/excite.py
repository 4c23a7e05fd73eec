"""``cerebel excite``."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json
from cerebel.support.files import check_writable, write_files


def excite(
    *,
    limits: Annotated[list[tuple[float, float]], Parameter(allow_leading_hyphen=True)],
    out: Annotated[Path, Parameter(name=["--out", "-o"])],
    inputs: str | None = None,
    sample_time: float = 0.01,
    duration: float | None = None,
    signal: Literal["steps", "prbs", "multisine", "chirp"] = "steps",
    response_time: float | None = None,
    rate_limit: list[float] | None = None,
    seed: int = 0,
    json: JsonFlag = False,
) -> None:
    """Write a test signal to play into a robot while you log it.

    Parameters
    ----------
    limits
        LOW HIGH bounds the signal. Give it once for all inputs, or once for each.
    out
        The CSV file to write.
    inputs
        The columns' names, separated by commas. By default u, or u1, u2 and so on.
    sample_time
        Seconds between rows.
    duration
        Seconds in all; 4,000 rows by default.
    signal
        Steps of random size and length show a nonlinear system best. The others suit a nearly linear one.
    response_time
        Roughly how many seconds the robot takes to answer a step; 50 rows by default.
    rate_limit
        The fastest change, in the signal's units per second. Once for all, or once for each input.
    seed
        Another seed gives another signal, as for a test log.
    """
    from cerebel.control import excitation
    from cerebel.logs import csv_text

    check_writable([out])
    table = excitation.excite(
        limits,
        sample_time,
        names=None if inputs is None else [name.strip() for name in inputs.split(",")],
        duration=duration,
        signal=signal,
        response_time=response_time,
        rate_limits=rate_limit,
        seed=seed,
    )
    write_files({out: csv_text(table)})
    names = list(table.columns[1:])
    if json:
        print_json({"file": out, "signal": signal, "inputs": names, "rows": len(table), "sample_time": sample_time})
    else:
        print(f"Wrote {len(table):,} rows of {', '.join(names)} ({signal}, {len(table) * sample_time:g} s) to {out}")
