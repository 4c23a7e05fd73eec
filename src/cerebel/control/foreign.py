"""Putting compiled C in a controller's place."""

import ctypes
from dataclasses import replace
from typing import Any

import numpy as np

from cerebel.control.controller import Controller, Law
from cerebel.support.arrays import Floats

_POINTER = ctypes.c_void_p


def external(like: Controller, init: Any, step: Any, state_bytes: int) -> Controller:
    """Give a controller that simulates by calling C, with the names and timing of ``like``.

    ``init`` and ``step`` are ctypes functions, as ``cerebel export`` writes them, and ``state_bytes`` is at least the
    size of their state. The C applies its own limits. The result can be simulated, but not saved or exported.

        void init(state *s);
        int step(state *s, const float *reference, const float *measured, float *command);
    """
    start = np.zeros(state_bytes // 8 + 1)
    ctypes.cast(init, ctypes.CFUNCTYPE(None, _POINTER))(start.ctypes.data)
    advance = ctypes.cast(step, ctypes.CFUNCTYPE(ctypes.c_int, *[_POINTER] * 4))

    def compiled_c(reference: Floats, measured: Floats, p: Floats, state: Floats, command: Floats, _: Any) -> None:
        given = reference.astype(np.float32), measured.astype(np.float32)
        result = np.empty(len(command), np.float32)
        refused = advance(state.ctypes, given[0].ctypes, given[1].ctypes, result.ctypes)
        for i in range(len(command)):
            command[i] = np.nan if refused else result[i]

    law = Law(compiled_c, state=np.zeros(len(start)))
    law.state[:] = start  # bytes of a C struct, which need not read as finite doubles
    return replace(like, law=law, limits=None, rate_limits=None, description=f"{like.description}, in C")
