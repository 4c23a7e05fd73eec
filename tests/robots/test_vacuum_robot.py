import numpy as np
import pytest

import cerebel
from cerebel.control import open_loop, simulate
from cerebel.robots.vacuum.driving import controller, inputs_during
from cerebel.robots.vacuum.missions import Mission, count_encounters, coverage, stuck_share
from cerebel.robots.vacuum.robot import SAMPLE_TIME, TRACK, WHEELS, robot_in
from cerebel.robots.vacuum.rooms import RADIUS, Room, random_room
from cerebel.robots.vacuum.teacher import straight_on, teacher


def empty_room(**fields):
    """Walls at 0 and 4 m along both axes."""
    return Room(np.pad(np.ones((200, 200), dtype=bool), 1), 0.02, (-0.01, -0.01), **fields)


def hold(room, pose, wheels, rows):
    return simulate(robot_in(room, pose), open_loop(WHEELS, SAMPLE_TIME), np.tile(wheels, (rows, 1)))


def test_unequal_wheels_drive_a_circle():
    run = hold(empty_room(), (2, 2, 0), (0.1, 0.3), 30)
    radius, heading = 0.2 / (0.2 / TRACK), run.time * 0.2 / TRACK
    assert run["heading"] == pytest.approx(heading, abs=0.04)
    assert run["x"] == pytest.approx(2 + radius * np.sin(heading), abs=0.01)
    assert run["y"] == pytest.approx(2 + radius * (1 - np.cos(heading)), abs=0.01)


def test_ranges_and_their_noise_match_the_geometry():
    run = hold(empty_room(), (3.6, 3.5, 0), (0, 0), 4000)
    cos, sin = (lambda degrees, f=f: f(np.radians(degrees)) for f in (np.cos, np.sin))
    expected = {
        "sonar_front": 0.4 - RADIUS,
        "sonar_left_90": 0.5 - RADIUS,
        "sonar_right_45": (0.4 - RADIUS * cos(45)) / cos(30),  # the edge of the cone meets the wall first
        "infrared_right_22": 0.4 / cos(22) - RADIUS,
        "infrared_left_65": 0.5 / sin(65) - RADIUS,
        "sonar_right_90": 1.0,
    }
    assert {name: np.median(run[name]) for name in expected} == pytest.approx(expected, abs=0.003)
    lost = run["sonar_front"] == 1
    assert lost.mean() == pytest.approx(0.02, abs=0.007)
    assert run["sonar_front"][~lost].std() == pytest.approx(0.01, rel=0.05)
    assert run["infrared_right_22"].std() == pytest.approx(0.005 + 0.03 * expected["infrared_right_22"], rel=0.05)
    assert np.degrees(run["compass_sin"].std()) == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize(("heading", "pressed"), [(0.0, [1, 1]), (0.6, [0, 1]), (-0.6, [1, 0])])
def test_a_wall_stops_the_robot_and_presses_the_bumper_on_its_side(heading, pressed):
    run = hold(empty_room(), (3.5, 2, heading), (0.3, 0.3), 20)
    assert run["x"].max() == pytest.approx(4 - RADIUS, abs=1e-3)
    assert [run["bump_left"][-1], run["bump_right"][-1]] == pressed
    assert not run["bump_left"][:5].any()


def test_floor_sensors_warn_before_a_fall_that_is_final():
    run = hold(empty_room(drop=(2.5, 1, 3.1, 2.5)), (2, 2, 0), (0.3, 0.3), 50)
    assert run["x"][run["drop_left"].argmax()] == pytest.approx(2.5 - RADIUS * np.cos(np.radians(25)), abs=0.03)
    assert run["fallen"][-1] == 1
    assert 2.5 < run["x"][-1] < 2.54


def test_the_reflex_spins_for_as_long_as_the_wandering_number_says():
    for wander, heading, rows in ((-1.0, 1.0, 4), (1.0, 0.3, 15)):
        plant = robot_in(empty_room(), (3.7, 2, heading))
        run = simulate(plant, controller(straight_on(), reflex=True), np.full(50, wander))
        start, stop = np.flatnonzero(np.diff(run["wheel_left"]))[:2]
        assert stop - start == rows
        assert (run["wheel_right"] > 0).all()


def test_recorded_inputs_are_what_the_policy_saw():
    run = Mission.draw(np.random.default_rng(0), seconds=60).run(controller(teacher()))
    assert teacher().evaluate(inputs_during(run)) == pytest.approx(run.commands, abs=1e-12)


@pytest.mark.parametrize("reflex", [False, True])
def test_a_saved_controller_drives_the_same_path(tmp_path, reflex):
    driver = controller(straight_on() if reflex else teacher(), reflex=reflex)
    mission = Mission.draw(np.random.default_rng(1), seconds=60)
    cerebel.save(driver, tmp_path / "driver.json")
    assert mission.run(cerebel.load(tmp_path / "driver.json")).states == pytest.approx(mission.run(driver).states)


def test_an_encounter_lasts_until_the_gap_is_wide_again():
    gaps = np.array([0.5, 0.14, 0.18, 0.1, 0.3, 0.17, 0.3, 0.1, 0.0, 0.19, 0.0, 0.21, 0.12])
    assert count_encounters(gaps) == (3, 1)


def test_coverage_is_the_swept_area_over_the_reachable_floor():
    path = np.column_stack([np.linspace(1, 3, 80), np.full(80, 2.01)])
    swept, floor = 2 * 2 * RADIUS + np.pi * RADIUS**2, 16 - (4 - np.pi) * RADIUS**2
    assert coverage(empty_room(), path) == pytest.approx(swept / floor, rel=0.02)


def test_floor_behind_too_narrow_a_door_is_not_reachable():
    room = empty_room()
    room.free[:, 150] = False
    room.free[95:110, 150] = True
    assert room.reachable[:, :150].mean() > 0.97
    assert not room.reachable[:, 155:].any()


def test_stuck_counts_windows_spent_in_one_spot():
    x = np.concatenate([np.linspace(0, 3, 300), 3 + 0.1 * np.sin(np.arange(100))])
    assert stuck_share(np.column_stack([x, 0 * x])) == 0.25


def test_random_rooms_start_the_robot_clear_of_everything():
    random = np.random.default_rng(2)
    for room in (random_room(random) for _ in range(10)):
        run = hold(room, room.random_pose(random), (0, 0), 2)
        assert run["gap"].min() > 0.049
        assert not run["drop_left"].any() | run["drop_right"].any()
        assert room.over_drop().sum() * room.cell**2 == pytest.approx(0.9, rel=0.01)
