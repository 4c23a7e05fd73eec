"""A policy's fixed-point C, in the Python model's place."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cerebel.control import Controller, Law
from cerebel.export.c.cortex_m0 import can_measure, measure
from cerebel.export.c.exporting import CExport, to_c
from cerebel.models.model import Model
from cerebel.robots.vacuum.driving import INPUTS, controller, gather_inputs
from cerebel.robots.vacuum.missions import Mission, score
from cerebel.support.arrays import Floats

FLASH_BYTES, RAM_BYTES = 32 * 1024, 8 * 1024
"""What the paper's chip, an LPC1114, holds."""


def try_on_chip(policy: Model, missions: Sequence[Mission]) -> dict[str, Any]:
    """Export a policy in fixed point, giving its C's metrics and, where the emulator is installed, its cost."""
    export = to_c(policy, "vacuum", fixed=True)
    figures = {"arithmetic": f"{export.arithmetic} C", **score(compiled_driver(export), missions)}
    if can_measure():
        figures |= {name: value for name, value in asdict(measure(export)).items() if name != "state"}
    return figures


def compiled_driver(export: CExport) -> Controller:
    """Give a controller that calls a policy exported with ``fixed=True``. It can be simulated, but not saved."""
    compiled, n_inputs = export.compile(), len(INPUTS)
    to_fixed, predict, from_fixed = (compiled.function(name, 2) for name in ("to_fixed", "predict_fixed", "from_fixed"))

    def drive_by_c(reference: Floats, measured: Floats, p: Floats, state: Floats, command: Floats, _: Any) -> None:
        inputs, wheels = np.empty(n_inputs, np.float32), np.empty(2, np.float32)
        given, found = np.empty(n_inputs, np.int16), np.empty(2, np.int16)
        gather_inputs(reference, measured, command, inputs)
        to_fixed(inputs.ctypes, given.ctypes)
        predict(given.ctypes, found.ctypes)
        from_fixed(found.ctypes, wheels.ctypes)
        command[0], command[1] = wheels[0], wheels[1]

    return replace(controller(export.subject.network, "Fixed-point C"), law=Law(drive_by_c))
