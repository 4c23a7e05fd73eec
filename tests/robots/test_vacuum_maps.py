import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cerebel.robots.vacuum.driving import controller
from cerebel.robots.vacuum.maps import read_map
from cerebel.robots.vacuum.missions import Mission, score
from cerebel.robots.vacuum.teacher import teacher
from cerebel.support.errors import InputError

# 40 by 60 pixels of unknown space, around a free patch with an obstacle in its top left corner.
PIXELS = np.full((40, 60), 205, np.uint8)
PIXELS[5:30, 10:50] = 254
PIXELS[5:10, 10:20] = 0


def write_map(folder, pixels=PIXELS, **fields):
    fields = {"image": "map.png", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0, "free_thresh": 0.196} | fields
    Image.fromarray(pixels).save(folder / "map.png")
    (folder / "map.yaml").write_text("".join(f"{key}: {value}\n" for key, value in fields.items() if value is not None))
    return folder / "map.yaml"


def is_free(room, point):
    x, y = room.axes
    return room.free[np.abs(y - point.imag).argmin(), np.abs(x - point.real).argmin()]


@given(st.floats(-50, 50), st.floats(-50, 50), st.floats(-3.2, 3.2), st.sampled_from([0.02, 0.05, 0.1, 0.25]))
def test_pixels_land_where_the_origin_and_resolution_put_them(tmp_path, x, y, yaw, resolution):
    room = read_map(write_map(tmp_path, origin=[x, y, yaw], resolution=resolution))
    for row, column in [(7, 17), (7, 22), (12, 12), (27, 47), (27, 12), (32, 30), (15, 52)]:
        point = complex(x, y) + complex(column + 0.5, 39.5 - row) * resolution * np.exp(1j * yaw)
        assert is_free(room, point) == (PIXELS[row, column] == 254)
    assert room.free.sum() * room.cell**2 == pytest.approx(950 * resolution**2, rel=0.05)


@pytest.mark.parametrize(
    ("pixels", "fields"),
    [
        (PIXELS, {"free_thresh": 0.25, "mode": "trinary"}),
        (PIXELS, {"resolution": "5e-2", "negate": "false"}),
        (PIXELS, {"origin": None, "negate": None, "free_thresh": None}),
        (255 - PIXELS, {"negate": 1}),
        (PIXELS.astype(np.uint16) * 257, {}),
        (np.dstack([PIXELS] * 3), {}),
        (np.dstack([PIXELS * 0 + 255, (PIXELS == 254).astype(np.uint8) * 255]), {"mode": "scale"}),
        (np.select([PIXELS == 254, PIXELS == 0], [0, 100], 255).astype(np.uint8), {"mode": "raw"}),
    ],
)
def test_other_ways_to_save_a_map_give_the_same_room(tmp_path, pixels, fields):
    plain, other = read_map(write_map(tmp_path)), read_map(write_map(tmp_path, pixels, **fields))
    assert np.array_equal(plain.free, other.free)
    assert (plain.cell, plain.corner) == (other.cell, other.corner)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"resolution": None}, "resolution must be a number, but it is missing"),
        ({"resolution": "0,05"}, "resolution must be a number, but it is '0,05'"),
        ({"resolution": -1}, "cannot be -1"),
        ({"resolution": 50}, "more than 10,000,000 cells"),
        ({"resolution": 0.005}, "needs a free circle"),
        ({"origin": [0, 0]}, "origin must be a list of 3"),
        ({"origin": "[0, 0"}, "not valid YAML"),
        ({"image": None}, "no image field"),
        ({"image": "lost.pgm"}, "lost.pgm, which cannot be read"),
        ({"image": "map.yaml"}, "cannot be read"),
        ({"free_thresh": 0}, "no pixel of the image is free"),
        ({"free_thresh": 25}, "from 0 to 1"),
        ({"mode": "binary"}, "Known: trinary, scale, raw"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        Mission.draw(np.random.default_rng(0), read_map(write_map(tmp_path, **fields)))


def test_the_image_in_place_of_the_yaml_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Give the YAML file"):
        read_map(write_map(tmp_path).with_suffix(".png"))


@pytest.mark.parametrize("name", ["myhal", "stata_basement", "willow-2010-02-18-0.10"])
def test_the_teacher_cleans_real_maps(shared, name):
    room, random = read_map(shared / "data" / "maps" / f"{name}.yaml"), np.random.default_rng(0)
    metrics = score(controller(teacher()), [Mission.draw(random, room) for _ in range(3)])
    assert metrics["avoidance_rate"] > 0.95
    assert metrics["coverage"] * room.reachable.sum() * room.cell**2 > 10
