from pathlib import Path

import cerebel


def test_the_demo_learns_the_friction_that_a_linear_model_misses(cli, tmp_path):
    summary = cli("demo", "-o", tmp_path, "--json").json
    (score,), (linear,) = summary["test_rmse"].values(), summary["linear_rmse"].values()
    assert score < linear / 2
    assert cerebel.load(summary["model"]).run(summary["test_log"]).scores == summary["test_rmse"]
    assert Path(summary["report"]).parent == tmp_path
    assert Path(summary["report"]).exists()
