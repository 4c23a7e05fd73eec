import numpy as np
import pytest

import cerebel
from cerebel.control import pid
from cerebel.export.c.cortex_m0 import can_measure


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    X, path = np.random.default_rng(0).uniform(size=(100, 2)), tmp_path_factory.mktemp("fit") / "my model.json"
    cerebel.save(cerebel.ANFIS(2, max_iter=3).fit(X, X.prod(axis=1)), path)
    return path


def test_c_is_checked_and_measured(cli, model, tmp_path):
    result = cli("export", model, "--to", "c", "--fixed", "--name", "m", "-o", tmp_path, "--json").json
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.c", "m.h"]
    assert "void m_predict_fixed(const int16_t *in, int16_t *out);" in (tmp_path / "m.h").read_text()
    assert 0 < result["worst_error"] < result["tolerance"] == 1e-3
    assert (result["cortex_m0"] is not None) == can_measure()


@pytest.mark.parametrize(("to", "said"), [("c", "worst error"), ("onnx", "worst error"), ("fis", "Wrote")])
def test_each_format(cli, model, tmp_path, to, said):
    assert said in cli("export", model, "--to", to, "-o", tmp_path).out
    assert (tmp_path / f"model.{to}").stat().st_size > 100


@pytest.mark.parametrize("options", [[], ["--fixed"]])
def test_without_a_compiler_it_says_unchecked(cli, model, tmp_path, monkeypatch, options):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    result = cli("export", model, "--to", "c", *options, "-o", tmp_path, "--json")
    assert (result.json["checked"], result.json["worst_error"]) == (False, None)
    assert "unchecked" in result.err
    assert (tmp_path / "model.c").exists()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--to", "c", "--fixed", "--tolerance", "1e-9"], "would be off by"),
        (["--to", "c", "--tolerance", "0"], "between 0 and 1"),
        (["--to", "c", "--name", "../model"], "cannot name"),
        (["--to", "onnx", "--fixed"], "only to --to c"),
    ],
)
def test_a_refusal_leaves_the_folder_alone(cli, model, tmp_path, options, reason):
    (tmp_path / "model.c").write_text("mine")
    result = cli("export", model, *options, "-o", tmp_path)
    assert (result.status, result.out) == (1, "")
    assert reason in result.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model.c": "mine"}


def test_a_controller_exports_only_to_c(cli, tmp_path):
    cerebel.save(pid(1.0, sample_time=0.1), tmp_path / "pid.json")
    assert "only to C" in cli("export", tmp_path / "pid.json", "--to", "onnx", "-o", tmp_path).err
    assert cli("export", tmp_path / "pid.json", "--to", "c", "-o", tmp_path).status == 0
    assert "void pid_init(pid_state *s);" in (tmp_path / "pid.h").read_text()
