import pytest

import cerebel


def test_the_microrobot_runs_from_start_to_finish(cli, tmp_path):
    done = cli("run", "microrobot", "--json", "-o", tmp_path)
    errors = {name: metrics["direction_error_deg"] for name, metrics in done.json["results"].items()}
    assert errors["best"] <= min(0.3, errors["paper"] / 5)
    assert max(errors["paper"], errors["kmeans"], errors["dbscan"]) < errors["uncompensated"] / 2
    assert cerebel.load(tmp_path / "controller.json").stepper()([3, 4, 0], [0, 0, 0])[-1] == pytest.approx(5)
    assert cerebel.read(tmp_path / "best.csv").sample_time == 1
    assert cerebel.read(tmp_path / "currents.csv").sample_time == pytest.approx(0.02)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ('"frames":[{', ">Errors<", ">Control effort<", *errors))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rovr"], "Did you mean 'rover'"),
        (["arm", "--path", "track.csv"], "no 'path' option"),
        (["rover", "--path", "absent.csv"], "absent.csv"),
        (["rover", "--seed", "-1"], "from 0 up"),
    ],
)
def test_mistakes_write_nothing(cli, tmp_path, arguments, message):
    done = cli("run", *arguments, "-o", tmp_path / "out")
    assert (done.status, done.out) == (1, "")
    assert message in done.err
    assert not (tmp_path / "out").exists()
