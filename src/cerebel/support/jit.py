"""The one way to compile a function: with Numba, cached on disk."""

import functools
import hashlib
import inspect
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import platformdirs
from numba.core import event

# Reordering sums lets loops vectorise. NaN and infinity keep their meaning, so finiteness checks still work.
VECTOR_MATH = {"contract", "reassoc", "nsz", "arcp"}


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile ``function`` on first use; ``options`` go to ``numba.njit``.

    Numba's cache does not notice a changed callee in another file, so the cache folder is named by a hash of the
    function's module and of every module that it takes kernels from. Kernels release the GIL, and divide by zero as
    NumPy does.
    """
    if function is None:
        return functools.partial(kernel, **options)
    root = os.environ.get("CEREBEL_CACHE") or platformdirs.user_cache_dir("cerebel")
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(Path(root, _source_hash(function.__module__)))
    try:
        return numba.njit(**{"cache": True, "nogil": True, "error_model": "numpy", **options})(function)
    finally:
        config.CACHE_DIR = usual


inner = functools.partial(
    kernel, cache=False, fastmath={"contract"}, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
)
"""For a function that only kernels call and that allocates nothing: it compiles sooner and counts no references."""

inlined = functools.partial(inner, forceinline=True)
"""The same, compiled into each caller."""


@functools.cache
def _source_hash(name: str) -> str:
    module = sys.modules[name]
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    imported = {_kernel_source(value) for value in vars(module).values()}
    for other in sorted(source for source in imported if source.startswith("cerebel.") and source != name):
        digest.update(_source_hash(other).encode())
    return digest.hexdigest()[:16]


def _kernel_source(value: Any) -> str:
    """Name the module through which ``value`` could reach compiled code, if any."""
    if isinstance(value, ModuleType):
        return "" if hasattr(value, "__path__") else value.__name__
    if inspect.isfunction(value) or numba.extending.is_jitted(value):
        return value.__module__
    return ""


class _CompileNotice(event.Listener):
    """Explains the pause, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.given and dispatcher.py_func.__module__.startswith("cerebel.") and dispatcher.stats.cache_path:
            self.given = True
            logging.getLogger("cerebel").warning("Compiling kernels. This happens once per installation.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
