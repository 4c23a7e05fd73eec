import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from cerebel.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder that holds real data in data/ and untidy logs in inputs/. Neither ships with the project."""
    folder = Path(os.environ.get("CEREBEL_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data sets; point CEREBEL_SHARED at them")
    return folder


@pytest.fixture
def cli(capsys):
    """Run a command in this process, giving its status, out, err and, after --json, the parsed object."""

    def run(*arguments):
        words = [str(word) for word in arguments]
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in words and status == 0 else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run
