"""From real files to a model and its predictions, in one command each."""

import numpy as np
import pandas as pd
import pytest

from cerebel import load, read

QUICK = ["--effort", "quick", "--model", "linear", "--json"]
RECORDINGS = {
    "pendubot.bag": ("/pndbt/shoulder_position_controller/command", "/pndbt/joint_states.position.shoulder"),
    "turtlebot3_encoders.bag": ("/cmd_vel.linear.x,/cmd_vel.angular.z", "derivative(/sensor_state.left_encoder)"),
    "turtlebot3_mcap": ("/cmd_vel.twist.angular.z", "/imu.angular_velocity.z"),
    "emps_v5.mat": ("vir", "qm"),
    "quanser_aero2_v4.mat": ("data_8,data_9", "data_4"),
}
SAME_SAMPLES = [
    *("spreadsheet_german.csv", "spreadsheet_unicode.txt", "aligned_columns.dat", "units_in_names.csv"),
    *("clock_times.csv", "serial_capture.txt", "restarted_logger.csv"),
]


def fit_and_predict(cli, folder, log, inputs, outputs):
    fitted = cli("fit", log, "--inputs", inputs, "--outputs", outputs, *QUICK, "-o", folder)
    assert fitted.status == 0, fitted.err
    assert cli("predict", folder / "model.json", log, "-o", folder / "run.csv").status == 0
    return load(folder / "model.json"), pd.read_csv(folder / "run.csv")[outputs]


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings(cli, shared, tmp_path, name):
    log = shared / "data/logs" / name
    model, predicted = fit_and_predict(cli, tmp_path, log, *RECORDINGS[name])
    assert np.isfinite(predicted).all()
    run = model.run(log)
    assert run.scores[predicted.name] < np.nanstd(np.vstack([record.outputs for record in run.records]))


@pytest.mark.parametrize("name", SAME_SAMPLES)
def test_untidy_files_hold_the_clean_values(shared, name):
    log, clean = read(shared / "inputs" / name), pd.read_csv(shared / "inputs/clean.csv")
    assert log.sample_time == 0.02
    np.testing.assert_allclose([log["volts"], log["speed"]], [clean["volts"], clean["speed"]], rtol=1e-14)


@pytest.mark.parametrize("name", ["dropout.csv", "restarted_logger.csv", "units_in_names.csv"])
def test_untidy_files_are_predicted_row_for_row(cli, shared, tmp_path, name):
    _, predicted = fit_and_predict(cli, tmp_path, shared / "inputs" / name, "volts", "speed")
    clean = pd.read_csv(shared / "inputs/clean.csv")["speed"]
    assert np.sqrt(np.mean((predicted.to_numpy() - clean.to_numpy()) ** 2)) < 0.2 * clean.std()


def test_an_integer_input_without_time(cli, shared, tmp_path):
    log = shared / "inputs/integer_input.csv"
    _, predicted = fit_and_predict(cli, tmp_path, log, "relay,supply", "level")
    np.testing.assert_allclose(predicted, pd.read_csv(log)["level"], atol=1e-6)


def test_a_corrupt_cell(cli, shared, tmp_path):
    result = cli("fit", shared / "inputs/corrupt_cell.csv", "--inputs", "volts", "--outputs", "speed", "-o", tmp_path)
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert "corrupt_cell.csv, line 79, column speed" in result.err
