"""Five published robots. Each is one package here, with ``run(seed, *, progress, ...) -> Outcome``."""

import importlib
import inspect
import pkgutil
from typing import Any

from cerebel.control.checks import whole
from cerebel.robots.outcome import Outcome, Study, Trial
from cerebel.support.errors import InputError, unknown_name
from cerebel.support.parallel import Progress, no_progress

__all__ = ["Outcome", "Study", "Trial", "names", "run"]


def names() -> list[str]:
    """The robots that ``run`` knows."""
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)


def run(robot: str, seed: int = 0, *, progress: Progress = no_progress, **options: Any) -> Outcome:
    """Gather data, train and drive a robot, with its paper's recipe, the baselines and our best method.

    ``options`` are the robot's own, such as ``path`` or ``studies``.
    """
    if robot not in names():
        raise unknown_name("robot", robot, names())
    reproduce = importlib.import_module(f"{__name__}.{robot}").run
    known = [name for name in inspect.signature(reproduce).parameters if name not in ("seed", "progress")]
    for option in options:
        if option not in known:
            raise InputError(f"The {robot} has no {option!r} option. Its options: {', '.join(known) or 'none'}.")
    outcome: Outcome = reproduce(whole("The seed", seed), progress=progress, **options)
    return outcome
