"""The inspect command."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from cerebel.cli.output import JsonFlag, print_json, print_notes, print_table

if TYPE_CHECKING:
    from cerebel.logs import Log
    from cerebel.logs.overview import ChannelSummary, Overview

_COLUMNS = ["channel", "unit", "samples", "missing", "rate [Hz]", "gaps", "lowest", "highest"]
_MOST_PANELS = 40


def inspect(log: Path, *, plot: Path | None = None, json: JsonFlag = False) -> None:
    """List a log's channels, units, rates, gaps and ranges, and suggest a fit command.

    Parameters
    ----------
    log
        Delimited text, a workbook, a Parquet or MAT file, or a ROS bag.
    plot
        Also draw the channels in this HTML file, which opens offline.
    """
    from cerebel.logs import read
    from cerebel.logs.overview import overview
    from cerebel.support.files import check_writable, write_files

    check_writable([plot] if plot else [], [log, *log.glob("*.db3"), *log.glob("*.mcap"), log / "metadata.yaml"])
    opened = read(log)
    found = overview(opened)
    command = _fit_command(log, found)
    if plot:
        write_files({plot: _page(opened, found, command)})
    if json:
        facts = {"log": log, "sample_time": opened.sample_time, "command": command, "plot": plot}
        print_json(facts | asdict(found))
        return
    print_table(_COLUMNS, map(_row, found.channels))
    print(f"\nSample time: {opened.sample_time:g} s" if opened.sample_time else "\nThe log has no time column.")
    print_notes(found.notes)
    if command:
        print(f"A command to start from; check its guess at the inputs and outputs:\n  {command}")
    if plot:
        print(f"Plot: {plot}")


def _fit_command(log: Path, found: "Overview") -> str | None:
    if not found.outputs:
        return None
    words = ["cerebel", "fit", f"./{log}" if str(log).startswith("-") else str(log)]
    for option, names in (("--inputs", ",".join(found.inputs)), ("--outputs", ",".join(found.outputs))):
        words += [f"{option}={names}"] if names.startswith("-") else [option, names]
    return shlex.join([*words, *["--static"] * found.static, "-o", "model"])


def _row(channel: "ChannelSummary") -> list[object]:
    ends = ["text", ""] if channel.kind == "text" else [channel.low, channel.high]
    cells = [channel.name, channel.unit, channel.samples, channel.missing, channel.rate, channel.gaps, *ends]
    return ["" if cell is None else cell for cell in cells]


def _page(log: "Log", found: "Overview", command: str | None) -> str:
    from cerebel.logs.overview import curve
    from cerebel.network import Channel
    from cerebel.plots.channels import channels
    from cerebel.report.page import Page

    moving = [channel for channel in found.channels if channel.kind == "number" and channel.low != channel.high]
    moving.sort(key=lambda channel: channel.name not in found.inputs + found.outputs)
    page = Page(log.name, "The channels of a log, as recorded").notes(found.notes)
    page.table(_COLUMNS, [_row(channel) for channel in found.channels])
    if command:
        page.text("A command to start from:").code(command)
    if moving:
        signals = [(Channel(c.name, c.unit).label, *curve(log, c.name)) for c in moving[:_MOST_PANELS]]
        page.section("Channels that move").figures(channels(signals, "time [s]" if log.sample_time else "row"))
    if len(moving) > _MOST_PANELS:
        page.text(f"{len(moving) - _MOST_PANELS} more are not drawn.")
    return page.html()
