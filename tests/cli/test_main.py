import subprocess
import sys

import pytest


def modules_loaded_by(*arguments):
    script = "import sys; from cerebel.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script, *arguments], encoding="utf-8").split())


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    loaded = modules_loaded_by(*arguments)
    assert "cerebel.cli.commands.fit" in loaded
    assert not loaded & {"numba", "sklearn", "pandas", "plotly", "scipy"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("fitt", "fitt"),
        ("fit log.csv --inputs u -o out", "--outputs"),
        ("fit log.csv --inputs u --outputs y -o out --effort hard", "quick"),
        ("fit log.csv --inputs u --outputs y -o out --max-params 0", "--max-params"),
        ("fit log.csv --inputs u --outputs y -o out --seed x", "--seed"),
        ("fit log.csv --inputs u --outputs y -o out --colour red", "--colour"),
        ("fit log.csv --inputs u --outputs y -o out --json", "log.csv"),
        ("predict model.json log.csv -o out.csv --json", "model.json"),
    ],
)
def test_a_mistake_is_named_on_standard_error_and_writes_nothing(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments.split())
    assert result.status != 0
    assert words in result.err
    assert result.out == ""
    assert not list(tmp_path.iterdir())


def test_an_unexpected_error_shows_its_traceback_only_on_request(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("cerebel.storage.load", lambda path: {}["oops"])
    monkeypatch.delenv("CEREBEL_DEBUG", raising=False)
    arguments = "predict", "model.json", "log.csv", "-o", tmp_path / "out.csv"
    result = cli(*arguments)
    assert (result.status, result.err.count("\n")) == (1, 1)
    monkeypatch.setenv("CEREBEL_DEBUG", "1")
    with pytest.raises(KeyError):
        cli(*arguments)
