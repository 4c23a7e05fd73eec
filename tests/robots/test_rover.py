import numpy as np
import pytest
from scipy.integrate import solve_ivp

from cerebel import InputError, robots
from cerebel.control import open_loop, simulate
from cerebel.robots.paths import read_path
from cerebel.robots.rover import controllers, plant, references

B, D, R, M = 0.1, 0.2, 0.05, 2.0
PLANT = plant.PLANT.with_parameters(b=B, d=D, r=R, m=M)
TOTAL, TURNING = M + 0.06, M * B**2 + 0.002 + 0.06 * D**2 + 2e-5
# Fukao, Nakagawa and Adachi's form, in the wheels' speeds.
WHEELS = R**2 / (4 * D**2) * (TOTAL * D**2 + TURNING * np.array([[1, -1], [-1, 1]])) + 2e-5 * np.eye(2)
TO_WHEELS = np.array([[1, D], [1, -D]]) / R


def drive(torques):
    return simulate(PLANT, open_loop(plant.TORQUES, plant.SAMPLE_TIME), torques)


def test_motion_agrees_with_the_wheel_speed_model():
    def slope(t, x):
        v, w = np.linalg.solve(TO_WHEELS, x[3:])
        coupling = R**2 * M * B * w / (2 * D) * np.array([x[4], -x[3]])
        return [v * np.cos(x[2]), v * np.sin(x[2]), w, *np.linalg.solve(WHEELS, [0.008, 0.002] - coupling)]

    run = drive(np.tile([0.008, 0.002], (500, 1)))
    exact = solve_ivp(slope, (0, 5), np.zeros(5), "DOP853", run.time, rtol=1e-11, atol=1e-11).y.T
    assert np.hstack([run.states[:, :3], run.states[:, 3:] @ TO_WHEELS.T]) == pytest.approx(exact, abs=1e-7)


def test_coasting_conserves_energy():
    wheels = drive(np.outer(np.arange(1000) < 100, [0.01, -0.008])).states[100:, 3:] @ TO_WHEELS.T
    energy = np.einsum("ki,ij,kj->k", wheels, WHEELS, wheels)
    assert np.linalg.eigvalsh(WHEELS).min() > 0
    assert np.ptp(wheels[:, 1]) > 1
    assert energy == pytest.approx(energy[0], rel=1e-8)


def test_the_papers_reference_ends_where_it_should():
    assert references.paper_reference()[-1, :3] == pytest.approx([1.409, 1.807, 0.632], abs=1.5e-3)


def test_every_variation_spans_the_testing_ranges():
    reference = references.paper_reference()
    assert len({tuple(s.plant.values) for s in plant.scenarios("corners", reference, 1, 0)}) == 16
    for kind, changes in {"random": 29_999, "sines": 29_999, "jumps": 29}.items():
        masses = next(plant.scenarios(kind, reference, 1, 0)).varying["m"]
        assert np.count_nonzero(np.diff(masses)) == changes
        assert 0.25 <= masses.min() < 0.6 < 2.6 < masses.max() <= 3


def test_gro_reaches_least_squares_and_the_best_beats_the_baseline():
    outcome = robots.run("rover")
    fits, peaks = outcome.studies[0].table, outcome.to_frame()
    assert fits["Weights"].tolist() == [34, 30]
    assert fits["Training error"].to_numpy() == pytest.approx(fits["Least squares"].to_numpy(), rel=1e-4)
    assert peaks.loc["paper", "peak_nominal"] < 3.5e-3
    assert peaks.loc["best", "peak_error"] <= min(1.75e-3, peaks.loc["pi", "peak_error"])
    assert any("pi baseline beats the paper's method" in line for line in outcome.findings)


@pytest.mark.parametrize("points", [[(0, 0), (1, 1)], [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]])
def test_a_path_becomes_a_reference_that_can_be_driven(points):
    reference = references.through(np.array(points, dtype=float) + 5)
    assert max(np.linalg.norm(reference[:, :2] - 5 - point, axis=1).min() for point in points) < 1e-3
    assert np.abs(reference[:, 3:]).max() < 0.101
    assert np.abs(reference[[0, -1], 3:]).max() < 1e-5
    assert plant.peak_error(next(plant.scenarios("nominal", reference, 1, 0)).run(controllers.adaptive())) < 1e-4


def test_a_race_track_is_followed(shared):
    points = read_path(shared / "data" / "paths" / "spielberg_centerline.csv", "xy", "m")
    scenario = next(plant.scenarios("sines", references.through(points), 1, 0))
    assert plant.peak_error(scenario.run(controllers.adaptive())) < 1.75e-3


@pytest.mark.parametrize(
    ("points", "message"), [([(0, 0), (5000, 0)], "limit of 10,000 s"), ([(0, 0), (1, 0), (0, 0)], "doubles back")]
)
def test_paths_that_cannot_be_driven_are_refused(points, message):
    with pytest.raises(InputError, match=message):
        robots.run("rover", path=points)
