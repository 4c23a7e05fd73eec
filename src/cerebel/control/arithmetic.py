"""What plants and laws are written in: plain scalar arithmetic on arrays, which Numba compiles."""

import functools
import inspect
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError
from numba.extending import overload, register_jitable

from cerebel.network import Network
from cerebel.network.kernels import program, runs
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError
from cerebel.support.jit import kernel

Function = Callable[..., None]

helper = register_jitable(error_model="numpy")
"""Marks a function that a plant or a law calls. It stays an ordinary Python function, so it can still be traced."""


class Networks(NamedTuple):
    """Static networks laid end to end. Row k of ``starts`` places network k in the first three arrays."""

    code: Ints
    parameters: Floats
    values: Floats
    workspace: Floats
    starts: Ints

    @classmethod
    def of(cls, networks: Sequence[Network]) -> "Networks":
        """Pack networks for one run. Runs must not share the result."""
        sizes = [(0, 0, 0), *((len(n.code), len(n.parameters), n.row_width) for n in networks)]
        starts = np.cumsum(sizes, axis=0, dtype=np.int64)
        return cls(
            np.concatenate([np.empty(0, np.int64), *(n.code for n in networks)]),
            np.concatenate([[], *(n.parameters for n in networks)]),
            np.zeros(starts[-1, 2]),
            max((runs.workspace(n.code) for n in networks), key=len, default=np.zeros((1, 1))),
            starts[:-1],
        )


VECTOR, MATRIX, INDICES = types.float64[::1], types.float64[:, ::1], types.int64[::1]
NETWORKS = types.NamedTuple([INDICES, VECTOR, VECTOR, MATRIX, types.int64[:, ::1]], Networks)
PLANT = types.void(types.float64, VECTOR, VECTOR, VECTOR, VECTOR)
LAW = types.void(MATRIX, VECTOR, VECTOR, VECTOR, VECTOR, NETWORKS)


def call(networks: Any, index: int, inputs: Any) -> Any:
    """Inside a law, evaluate its network number ``index`` on an array or a tuple of inputs.

    The outputs are valid until that network is called again.
    """
    return networks[index](inputs)


@overload(call)
def _compiled_call(networks, index, inputs):  # type: ignore[no-untyped-def]
    def evaluate(networks, index, inputs):  # type: ignore[no-untyped-def]
        if index >= len(networks.starts) or len(inputs) != networks.code[networks.starts[index, 0] + program.N_INPUTS]:
            raise ValueError("The law calls a network that it does not have, or with the wrong number of inputs.")
        code, values = networks.code[networks.starts[index, 0] :], networks.values[networks.starts[index, 2] :]
        for i in range(len(inputs)):
            values[i] = inputs[i]
        outputs = values[len(inputs) : len(inputs) + code[program.N_OUTPUTS]]
        parameters = networks.parameters[networks.starts[index, 1] :]
        if not runs.step(code, parameters, networks.workspace, values, values, outputs):
            outputs[:] = np.nan
        return outputs

    return evaluate


@helper
def clip(x: Any, low: Any, high: Any) -> Any:
    """Hold ``x`` between two bounds."""
    return np.fmin(np.fmax(x, low), high)


def compiled(function: Function, signature: Any) -> Any:
    """Compile a plant or a law. Ours are cached on disk; a user's is compiled once a process, with index checks."""
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        raise InputError(f"A plant or a law must be a plain Python function, not {function!r}.")
    if function.__module__.startswith("cerebel.") and not function.__closure__:
        return _compile(function, signature, None)
    # Numba freezes the outer variables that a function reads, so a change in them needs a new compilation.
    outer = inspect.getclosurevars(function)
    read = [*outer.globals.values(), *outer.nonlocals.values()]
    return _compile(function, signature, pickle.dumps([v for v in read if isinstance(v, int | float | np.ndarray)]))


@functools.lru_cache(maxsize=256)
def _compile(function: Function, signature: Any, frozen: bytes | None) -> Any:
    checked = functools.partial(numba.njit, nogil=True, error_model="numpy", boundscheck=True)
    dispatcher: Any = kernel(function) if frozen is None else checked(function)
    try:
        dispatcher.compile(signature)
    except (NumbaError, TypeError) as error:
        arguments = "t, x, u, p, out" if signature is PLANT else "reference, measured, p, state, command, networks"
        raise InputError(
            f"Cannot compile {function.__name__}. It must take ({arguments}), write its results in place and return "
            f"nothing, and any function of yours that it calls needs @cerebel.control.helper. Numba says: {error}"
        ) from error
    return dispatcher
