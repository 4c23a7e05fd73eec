"""The command line: thin commands over the Python API.

Commands import the library inside their bodies, so that ``--help`` loads neither Numba nor scikit-learn.
"""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from cerebel.cli import commands

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters in a channel's name
    app = App(
        name="cerebel",
        help="From a robot's log to its chip: fit a small model, check a controller, export C.",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), module.name))
    try:
        app(arguments)
    except KeyboardInterrupt:
        print("Interrupted. Nothing was written.", file=sys.stderr)
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("CEREBEL_DEBUG"):
            raise
        print(f"Error: {_explain(error)}", file=sys.stderr)
        return 1
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. Try a shorter log or a smaller model. {error}"
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"cerebel did not expect this: {error!r}. Set CEREBEL_DEBUG=1 to see where it arose."
