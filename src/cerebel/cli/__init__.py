"""The command line: thin commands over the Python API.

Commands import the library inside their bodies, so that ``--help`` loads neither Numba nor scikit-learn.
"""

import importlib
import pkgutil
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from cerebel.cli import commands

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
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
    except (ValueError, OSError, ImportError, MemoryError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0
