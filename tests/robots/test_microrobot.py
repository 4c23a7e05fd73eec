import numpy as np
import pandas as pd
import pytest

from cerebel import InputError, robots
from cerebel.robots.microrobot import calibration, coils, plant


@pytest.mark.parametrize(
    ("angles", "sizes", "phases"),
    [
        ((76.57, 93), (0.999, 0.238, 0.973), (90.7, 12.72, 180)),
        ((77.22, 115.27), (0.909, 0.471, 0.975), (95.96, 64.89, 180)),
    ],
)
def test_currents_match_the_papers_table(angles, sizes, phases):
    command = coils.driver().stepper()([*coils.from_angles(*np.radians(angles)), 1.0], [])
    phasors = command[:3] + 1j * command[3:6]
    assert np.abs(phasors) == pytest.approx(sizes, abs=1e-3)
    assert np.degrees(np.angle(phasors)) == pytest.approx(phases, abs=0.06)


def test_the_helix_has_the_papers_steps():
    steps = np.diff(plant.helix(), axis=0)
    polar, azimuth = np.degrees(coils.to_angles(steps.T))
    assert np.linalg.norm(steps, axis=1) == pytest.approx(0.4305, abs=1e-4)
    assert polar == pytest.approx(76.567, abs=1e-3)
    assert azimuth[[0, 4, 29]] == pytest.approx([93, 117, 267])


def test_the_swimmer_follows_the_distorted_axis():
    commanded, travelled = calibration.experiment(200, 0)
    axis = calibration.unit(commanded @ np.linalg.inv(plant.PLANT.parameters["field"]))
    misses = calibration.degrees_between(axis + np.array([0.05, -0.03, -0.12]), travelled)
    assert misses.mean() == pytest.approx(np.degrees(np.sqrt(np.pi) * 0.002 / 0.4305), rel=0.15)


def test_a_users_calibration_and_path_give_currents_for_their_swimmer(tmp_path):
    commanded = calibration.unit(np.random.default_rng(0).normal(size=(80, 3)))
    angles = np.degrees([*coils.to_angles(commanded.T), *coils.to_angles((commanded + np.array([0, 0.2, 0])).T)])
    names = ["commanded_polar", "commanded_azimuth", "travelled_polar", "travelled_azimuth"]
    pd.DataFrame(angles.T, columns=names).to_csv(tmp_path / "swims.csv", index=False)
    outcome = robots.run("microrobot", path=[(0, 0, 0), (3, 0, 0)], calibration=tmp_path / "swims.csv")
    field = outcome.files["currents.csv"][["Ix", "Iy", "Iz"]].to_numpy()
    assert outcome.results["uncompensated"]["direction_error_deg"] > 10
    assert outcome.trials["best"].path[-1] == pytest.approx([3, 0, 0], abs=0.02)
    assert np.linalg.norm(field, axis=1) == pytest.approx(1)
    assert field @ [np.sqrt(1 - 0.2**2), -0.2, 0] == pytest.approx(0, abs=0.03)


def test_a_saved_calibration_reads_back():
    pairs = calibration.experiment(40, 0)
    assert np.array(calibration.read_calibration(pairs.to_frame())) == pytest.approx(np.array(pairs))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.head(5), "needs 30 to"),
        (lambda table: table.iloc[:, :3], "needs the columns travelled_x"),
        (lambda table: table.mul(table.index != 2, axis=0), "row 3 .* length zero"),
        (lambda table: table.set_axis(["commanded_polar", "commanded_azimuth", *"abcd"], axis=1), "radians"),
    ],
)
def test_bad_calibrations_are_refused(damage, message):
    with pytest.raises(InputError, match=message):
        calibration.read_calibration(damage(calibration.experiment(40, 0).to_frame()))
