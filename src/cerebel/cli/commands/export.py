"""The export command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from cyclopts import Parameter

from cerebel.cli.output import JsonFlag, print_json, print_notes
from cerebel.support.errors import InputError
from cerebel.support.files import check_writable, write_files


class _Result(NamedTuple):
    contents: list[str | bytes]
    facts: dict[str, Any]
    lines: list[str]
    notes: list[str]


def export(
    model: Path,
    /,
    *,
    to: Literal["c", "onnx", "fis"],
    output: Annotated[Path, Parameter(name=["-o", "--out"])],
    fixed: bool = False,
    name: str | None = None,
    tolerance: float | None = None,
    json: JsonFlag = False,
) -> None:
    """Write a model or a controller as checked C, or a model as ONNX or MATLAB's .fis.

    Parameters
    ----------
    model
        A model file, a controller file or a Sugeno .fis file.
    to
        The format.
    output
        The folder to write into.
    fixed
        Write C that uses integers only, for chips with no floating-point unit.
    name
        Names the files, and begins every C name. The default is the name of MODEL's file.
    tolerance
        The worst error allowed in C, as a share of the output range. The default is 0.0001; with --fixed it is 0.001,
        or 0.01 over a free run.
    """
    from cerebel.export.c.files import check_name, usable_name
    from cerebel.models.model import Model
    from cerebel.storage import load

    if name is None:
        name = model.stem if usable_name(model.stem) else "model"
    check_name(name)
    if to != "c" and (fixed or tolerance is not None):
        raise InputError("--fixed and --tolerance apply only to --to c.")
    paths = [output / f"{name}.{suffix}" for suffix in (["h", "c"] if to == "c" else [to])]
    check_writable(paths, sources=[model])
    source = load(model)
    if to != "c" and not isinstance(source, Model):
        raise InputError("A controller exports only to C. Use --to c.")
    result = _c(source, name, fixed, tolerance) if to == "c" else (_onnx if to == "onnx" else _fis)(source, name)
    write_files(dict(zip(paths, result.contents, strict=True)))
    print_notes(result.notes)
    if json:
        print_json({"files": paths, "format": to, "name": name, **result.facts, "notes": result.notes})
    else:
        print("\n".join([f"Wrote {' and '.join(map(str, paths))}.", *result.lines]))


def _c(source: Any, name: str, fixed: bool, tolerance: float | None) -> _Result:
    from cerebel.export import to_c
    from cerebel.export.c.cortex_m0 import can_measure, measure

    made = to_c(source, name, fixed=fixed, tolerance=tolerance)
    check, notes, lines, cost = made.check, list(made.notes), [f"Arithmetic: {made.arithmetic}."], None
    if check:
        run = f", with a free run of {check.longest_run:,}" if check.longest_run else ""
        lines.append(
            f"Checked against Python on {check.rows:,} rows{run}: worst error {100 * check.error:.2g}% of the output "
            f"range ({100 * made.tolerance:.2g}% allowed)."
        )
    else:
        lines.append("Unchecked: there is no C compiler.")
    try:
        cost = measure(made) if can_measure() else None
    except OSError as error:
        notes.append(f"The cost on a Cortex-M0 was not measured. {error}")
    if cost:
        lines.append(
            f"Cortex-M0: {cost.flash:,} bytes of flash, {cost.stack:,} of stack and {cost.state:,} of state; "
            f"{cost.instructions:,} instructions a call."
        )
    facts = {
        "arithmetic": made.arithmetic,
        "checked": check is not None,
        "worst_error": check and check.error,
        "tolerance": made.tolerance,
        "check": check and asdict(check),
        "fixed_formats": made.formats and asdict(made.formats),
        "cortex_m0": cost and asdict(cost),
    }
    return _Result(list(made.files.values()), facts, lines, notes)


def _onnx(model: Any, name: str) -> _Result:
    from cerebel.export import check_onnx, onnx_bytes

    data = onnx_bytes(model, name)
    error = check_onnx(model, data)
    line = f"Checked with onnxruntime: worst error {100 * error:.2g}% of the output range."
    return _Result([data], {"checked": True, "worst_error": error}, [line], [])


def _fis(model: Any, name: str) -> _Result:
    from cerebel.export import fis_text

    return _Result([fis_text(model, name)], {}, [], [])
