"""Choosing the cheapest arithmetic that agrees with Python."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cerebel.export.c.check import Check, compare
from cerebel.export.c.files import check_name
from cerebel.export.c.fixed.formats import LEAST_INPUT_ROOM, Formats, affordable_room
from cerebel.export.c.fixed.program import fixed_files
from cerebel.export.c.floating import float_files
from cerebel.export.c.host import Compiled, host_compiler
from cerebel.export.c.subject import Subject, middles
from cerebel.export.c.trials import Trial, make_trials
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError
from cerebel.support.files import PathLike, write_files

_FLOAT_TOLERANCE, _STATIC_TOLERANCE, _FREE_RUN_TOLERANCE = 1e-4, 1e-3, 1e-2
# Trials are only a sample, so a form is taken at once only if it stays within this share of the tolerance.
_MARGIN, _FREE_RUN_MARGIN = 0.7, 0.25
_SHORT_RUN = 300
_ROUNDING_SHARE = 0.1  # of the tolerance, spent on giving the inputs more room


@dataclass(frozen=True)
class CExport:
    """What ``to_c`` gives.

    Attributes
    ----------
    files
        The text of the header and of the source, by file name.
    arithmetic
        "float", "paired float", "16-bit" or "32-bit".
    formats
        In fixed point, the ``offset`` and ``step`` of the ``inputs`` and ``outputs``; otherwise None.
    check
        How it compared with Python, or None if there was no compiler.
    tolerance
        The error allowed, as a share of each output's range.
    """

    subject: Subject = field(repr=False)
    name: str
    files: dict[str, str] = field(repr=False)
    arithmetic: str
    formats: Formats | None = field(repr=False)
    tolerance: float
    check: Check | None = None
    notes: tuple[str, ...] = ()

    def save(self, folder: PathLike) -> list[Path]:
        """Write both files into ``folder``, giving their paths."""
        contents: dict[Path, str | bytes] = {Path(folder, name): text for name, text in self.files.items()}
        write_files(contents)
        return list(contents)

    def compile(self) -> Compiled:
        """Compile it for this computer, so that it can take the model's or controller's place in a simulation."""
        return Compiled(self.subject, self.name, self.files, self.formats is not None)


def to_c(source: Any, name: str = "model", *, fixed: bool = False, tolerance: float | None = None) -> CExport:
    """Translate a model, a fitted estimator or pipeline, or a controller into C, and check it against Python.

    Parameters
    ----------
    name
        Names the two files, and begins every name in them.
    fixed
        Use integers only. Controllers cannot.
    tolerance
        The worst error allowed, as a share of each output's range. The default is 1e-4 in floating point; in fixed
        point it is 1e-3, or 1e-2 over a free run.

    Raises
    ------
    InputError
        If even the widest arithmetic misses the tolerance.
    """
    check_name(name)
    subject = Subject.of(source)
    if fixed and subject.kind == "controller":
        raise InputError("Controllers export in floating point only. Leave out --fixed.")
    if tolerance is not None and not 0 < tolerance < 1:
        raise InputError(f"The tolerance is a share of the output range, between 0 and 1; got {tolerance}.")
    trials = make_trials(subject)
    seen = np.vstack([trial.outputs(subject.network) for trial in trials])
    if not np.isfinite(seen).all(axis=1).any():
        raise InputError(
            "The model's outputs are not finite anywhere in its inputs' ranges, so nothing can be checked."
        )
    static = subject.kind == "static"
    allowed = tolerance or (_FLOAT_TOLERANCE if not fixed else _STATIC_TOLERANCE if static else _FREE_RUN_TOLERANCE)
    subject = subject.with_true_ranges(seen) if static else subject
    forms = _fixed_forms(subject, name, allowed, trials, seen) if fixed else _float_forms(subject, name, allowed)
    if host_compiler() is None:
        safest = next(form for form in forms if form.arithmetic in ("32-bit", "float" if static else "paired float"))
        return replace(safest, notes=("No C compiler was found, so this export is unchecked. Install gcc or clang.",))
    form, check = _first_to_agree(forms, trials)
    if fixed and check.error > allowed and subject.network.reads_past_outputs:
        form, check = _first_to_agree(_tightest_form(subject, name, allowed, trials), trials)
    form = replace(form, check=check, notes=(*form.notes, *_notes(check)))
    if tolerance is None:
        form = _allowing_for_inputs(form, check)
    if check.error > form.tolerance:
        raise InputError(_refusal(form, check))
    return form


def _allowing_for_inputs(form: CExport, check: Check) -> CExport:
    """Add to the tolerance what rounding the inputs costs, if that decides: no arithmetic could win it back."""
    eased = min(form.tolerance + check.rounding, _FREE_RUN_TOLERANCE)
    if not form.tolerance < check.error <= eased:
        return form
    note = (
        f"In places the model is so steep that rounding its inputs to {'16 bits' if form.formats else 'floats'} alone "
        f"moves it by {100 * check.rounding:.2g}% of its range. That much is allowed on top of the usual "
        f"{100 * form.tolerance:g}%."
    )
    return replace(form, tolerance=eased, notes=(*form.notes, note))


def _float_forms(subject: Subject, name: str, allowed: float) -> Iterator[CExport]:
    for arithmetic in ("float", "paired float"):
        yield CExport(subject, name, float_files(subject, name, arithmetic != "float"), arithmetic, None, allowed)


def _fixed_forms(subject: Subject, name: str, allowed: float, trials: list[Trial], seen: Floats) -> Iterator[CExport]:
    def form(arithmetic: str, input_room: Floats | float, output_room: float) -> CExport:
        formats = Formats.of(subject, seen, input_room, output_room)
        files = fixed_files(subject, name, formats, trials, narrow=arithmetic == "16-bit")
        return CExport(subject, name, files, arithmetic, formats, allowed)

    if subject.kind == "static":
        yield form("16-bit", LEAST_INPUT_ROOM, output_room=4)
    yield form("32-bit", affordable_room(subject, trials[0], _ROUNDING_SHARE * allowed), output_room=4)
    yield form("32-bit", LEAST_INPUT_ROOM, output_room=2)


def _tightest_form(subject: Subject, name: str, allowed: float, trials: list[Trial]) -> Iterator[CExport]:
    """A last resort. A speed worked out from rounded positions errs in proportion to the outputs' step."""
    formats = Formats.of(subject, middles(subject.outputs)[None], LEAST_INPUT_ROOM, output_room=1.125)
    note = "To start accurately, the outputs' integers cover little more than their training range, and saturate there."
    files = fixed_files(subject, name, formats, trials, narrow=False)
    yield CExport(subject, name, files, "32-bit", formats, allowed, notes=(note,))


def _first_to_agree(forms: Iterator[CExport], trials: list[Trial]) -> tuple[CExport, Check]:
    """Check each form, the cheapest first, until one is well within its tolerance; failing that, give the best."""
    tried = []
    for form in forms:
        check = compare(form.subject, form.compile(), trials, form.formats, form.tolerance)
        tried.append((form, check))
        if check.error <= form.tolerance * (_FREE_RUN_MARGIN if form.subject.kind == "dynamic" else _MARGIN):
            break
    # A later form is dearer or has less room, so it must do clearly better.
    least = min(check.error for _, check in tried)
    return next((form, check) for form, check in tried if check.error <= max(least, min(1.5 * least, form.tolerance)))


def _notes(check: Check) -> Iterator[str]:
    if 0 < check.longest_run < _SHORT_RUN:
        yield (
            "Left to itself, the model soon leaves its range or magnifies every rounding error, as an unstable one "
            f"does. It was checked only over runs of up to {check.longest_run:,} rows."
        )
    if check.at_jumps:
        yield (
            f"In {check.at_jumps} of {check.rows:,} rows the model was at a jump, as between two classes, and rounding "
            "chose the other side. The worst error leaves those out."
        )
    if check.saturated:
        yield (
            f"In {check.saturated} of {check.rows:,} rows, with every input in its range, the model's output went so "
            "far beyond its own range that the C saturates. The header gives the limits."
        )


def _refusal(form: CExport, check: Check) -> str:
    if form.formats and check.rounding > check.error / 2:
        cause = "The model is so sensitive that rounding its inputs to 16 bits already does most of that."
    else:
        cause = "The model magnifies rounding errors, as large weights that cancel or a nearly unstable state do."
    other = "export in floating point, " * bool(form.formats)
    return (
        f"The C would be off by {100 * check.error:.3g}% of the output range, even in the widest arithmetic, "
        f"and {100 * form.tolerance:.3g}% is allowed. Nothing was written. {cause} You can {other}fit a smaller or "
        "more strongly regularised model, or accept the error with --tolerance."
    )
