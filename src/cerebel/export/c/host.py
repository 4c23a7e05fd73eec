"""Compiling an export for this computer, and calling it from Python."""

import ctypes
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cerebel.export.c.files import named_file
from cerebel.export.c.subject import Subject
from cerebel.network.network import as_rows
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError


def host_compiler() -> list[str] | None:
    """The command in the environment variable CC, or else the first C compiler on the path."""
    commands = [shlex.split(os.environ.get("CC", "")), ["cc"], ["gcc"], ["clang"]]
    return next((command for command in commands if command and shutil.which(command[0])), None)


@contextmanager
def built(files: dict[str, str], compiler: Sequence[str], options: Sequence[str]) -> Iterator[Path]:
    """Compile and link ``files`` in a temporary folder, giving the path of the result."""
    with tempfile.TemporaryDirectory(prefix="cerebel-", ignore_cleanup_errors=True) as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        sources = [name for name in files if name.endswith(".c")]
        command = [*compiler, "-std=c99", *sources, *options, "-lm", "-o", "built.bin"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise OSError(f"{shlex.join(compiler)} could not compile the export:\n{done.stderr[:2000]}")
        yield Path(folder, "built.bin")


class Compiled:
    """An export as machine code in this process. Values are in users' units, also for fixed point.

    Attributes
    ----------
    state_size
        The size of the C state, in bytes.
    """

    def __init__(self, subject: Subject, name: str, files: dict[str, str], fixed: bool) -> None:
        compiler = host_compiler()
        if compiler is None:
            raise OSError("No C compiler was found. Install gcc or clang, or name one in the variable CC.")
        driver = {"python-driver.c": named_file("driver.c.jinja", name, subject=subject, fixed=fixed)}
        with built(files | driver, compiler, ["-O1", "-shared", "-fPIC"]) as path:
            self._library = ctypes.CDLL(str(path))
        self._name, self._network = name, subject.network
        self.state_size: int = self.function("driver_size", 0)()
        self._init, self._run = self.function("driver_init", 3), self.function("driver_run", 4)
        self._run.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p]

    def function(self, name: str, n_pointers: int) -> Any:
        """Give one of the header's functions, such as ``function("step", 4)``, which Numba can also call."""
        function = self._library[f"{self._name}_{name}"]
        function.argtypes = [ctypes.c_void_p] * n_pointers
        return function

    def runner(self, inputs: ArrayLike | None = None, outputs: ArrayLike | None = None) -> Callable[[Any], Floats]:
        """Give a function from rows (n, n_inputs) to (n, n_outputs), which keeps the state between calls.

        A model with state needs its history, ``inputs`` and ``outputs``, as ``Model.stepper`` takes it.
        """
        network, state = self._network, ctypes.create_string_buffer(self.state_size)
        past = [self._history(inputs, network.n_inputs), self._history(outputs, network.n_outputs)]
        if network.warmup and (inputs is None or (outputs is None and network.reads_past_outputs)):
            raise InputError(f"This model starts from {network.warmup} past rows of inputs and outputs.")
        self._init(state, past[0].ctypes.data, past[1].ctypes.data)

        def run(rows: ArrayLike) -> Floats:
            given = as_rows(rows, network.n_inputs).astype(np.float32)
            result = np.empty((len(given), network.n_outputs), np.float32)
            if self._run(state, len(given), given.ctypes.data, result.ctypes.data):
                raise InputError("An input is not finite.")
            return result.astype(np.float64)

        return run

    def _history(self, rows: ArrayLike | None, width: int) -> np.ndarray:
        warmup = self._network.warmup
        past = np.zeros((warmup, width)) if rows is None else as_rows(rows, width)
        if len(past) < warmup:
            raise InputError(f"The history needs {warmup} rows; got {len(past)}.")
        return past[len(past) - warmup :].astype(np.float32)

    def predict(self, X: ArrayLike) -> Floats:
        """Map rows (n, n_inputs) of a static model to (n, n_outputs). A classifier gives the numbers of its classes."""
        return self.runner()(X)

    def stepper(self, inputs: ArrayLike | None = None, outputs: ArrayLike | None = None) -> Callable[..., Floats]:
        """As ``runner``, one row at a time: ``step(inputs)``, or for a controller ``step(reference, measured)``."""
        run = self.runner(inputs, outputs)
        return lambda *groups: run(np.concatenate([np.ravel(group) for group in groups])[None])[0]
