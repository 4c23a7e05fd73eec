import numpy as np
import pytest

from cerebel import InputError
from cerebel.robots.paths import read_path


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n1,2\n1,2\n3,5\n",
        "0,0\n1,2\n3,5\n",
        "east,north\n0,0\n1,2\n3,5\n",
        "time,Y (mm),X (cm)\n0,0,0\n1,2000,100\n2,5000,300\n",
        "# x_m, y_m, w_tr_right_m\n0, 0, 1.1\n1, 2, 1.1\n3, 5, 1.1\n",
        "pos.x;pos.y;pos.z\r\n0,0;0,0;7,5\r\n1,0;2,0;7,5\r\n3,0;5,0;7,5\r\n",
    ],
)
def test_layouts_give_the_same_points(tmp_path, text):
    (tmp_path / "path.csv").write_text(text)
    assert read_path(tmp_path / "path.csv", "xy", "m") == pytest.approx(np.array([[0, 0], [1, 2], [3, 5]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n0,0,0\n1,2,3\n", "one column for each of x, y"),
        ("x,y\n1,1\n1,1\n", "two different points"),
        ("x,y\n0,0\n1,\n2,2\n", "'y' in data row 2"),
        ("x (deg),y (deg)\n0,0\n1,1\n", "is in deg"),
    ],
)
def test_unclear_paths_are_refused(tmp_path, text, message):
    (tmp_path / "path.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_path(tmp_path / "path.csv", "xy", "m")
