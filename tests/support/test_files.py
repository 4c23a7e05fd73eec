import pytest

from cerebel import InputError
from cerebel.support.files import check_writable, write_files


def test_a_failure_part_way_replaces_nothing_and_leaves_no_drafts(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_files({tmp_path / "a": "new", tmp_path / "b": "\ud800"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_folders_are_made_and_a_private_file_stays_private(tmp_path):
    target = tmp_path / "deep" / "a"
    write_files({target: b"old"})
    target.chmod(0o600)
    write_files({target: "µ"})
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == ("µ".encode(), 0o600)


def test_impossible_targets_are_named(tmp_path):
    log = tmp_path / "log.csv"
    log.touch()
    for target, cause in [(tmp_path, "is a folder"), (log / "a", "is a file"), (log, "replace an input")]:
        with pytest.raises(InputError, match=cause):
            check_writable([target], [log])
