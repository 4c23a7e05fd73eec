"""A log: named channels with units."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cerebel.support.errors import unknown_name


@dataclass
class Log:
    """Named channels, and the times of their samples."""

    name: str
    table: pd.DataFrame
    time: Any = None
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def channels(self) -> list[str]:
        """The channels' names."""
        return list(self.table.columns)

    @property
    def sample_time(self) -> float | None:
        """Seconds between rows, if the log has a time column."""
        return None if self.time is None else float(np.median(np.diff(self.time)))

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.channels:
            raise unknown_name("column", name, self.channels)
        return self.table[name].to_numpy()

    def to_frame(self) -> pd.DataFrame:
        """Return the channels as a table."""
        return self.table.copy()


def read(source: Any) -> Log:
    """Read a log from a path, a DataFrame or a mapping of arrays."""
    if isinstance(source, Log):
        return source
    is_path = isinstance(source, str | Path)
    table = pd.read_csv(source) if is_path else pd.DataFrame(source)
    time = next((table[name].to_numpy(float) for name in ("time", "time_s", "t") if name in table), None)
    return Log(Path(source).name if is_path else "the table", table, time)
