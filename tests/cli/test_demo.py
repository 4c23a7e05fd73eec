from pathlib import Path

import cerebel


def test_the_demo_goes_from_a_log_to_a_controller_in_c(cli, tmp_path):
    summary = cli("demo", "-o", tmp_path, "--json").json
    (score,), (linear,) = summary["test_rmse"].values(), summary["linear_rmse"].values()
    assert score < linear / 2
    assert cerebel.load(summary["model"]).run(summary["test_log"]).scores == summary["test_rmse"]
    assert summary["true_rms_error"]["controller"] < summary["true_rms_error"]["pid"] / 2
    assert cerebel.load(summary["tune"]["controller"]).limits.tolist() == [[-5, 5]]
    assert "int motor_step(" in Path(summary["c"][0]).read_text()
    assert Path(summary["report"]).parent == tmp_path
    assert all(Path(path).exists() for path in (summary["report"], summary["tune"]["report"]))
