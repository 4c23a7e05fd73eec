"""The settings of one fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """How long to train, and on what error.

    Attributes
    ----------
    horizon
        If given, runs are this many rows long.
    unstable
        Whether the backbone may be unstable, which needs a horizon.
    cautious
        For a log with few distinct events: credit it with little evidence, and keep short runs in the error, which
        show the model more states than one long run does.
    """

    max_iter: int = 100
    tol: float = 3e-4
    horizon: int | None = None
    unstable: bool = False
    cautious: bool = False
