import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import scipy.io
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from cerebel import InputError, read
from cerebel.logs import align, gather

TIME = np.arange(100) / 50
FRAME = pd.DataFrame({"time": TIME, "volts": np.sin(TIME), "speed": np.cos(TIME)})
WHEEL = "uint8 FORWARD=1\nfloat64 speed\nint32[2] ticks\nstring state\n"
START = 1_700_000_000 * 10**9


def test_a_workbook_with_a_title_and_a_second_sheet(tmp_path):
    dated = FRAME.assign(time=pd.date_range("2026-03-04 10:15", periods=100, freq="20ms"))
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        pd.DataFrame({"gain": [3]}).to_excel(book, sheet_name="setup")
        dated.to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
        book.sheets["data"]["A1"] = "Bench 2"
    log = read(tmp_path / "run.xlsx")
    pd.testing.assert_frame_equal(log.to_frame(), FRAME, atol=1e-12)
    assert log.notes == ["Read sheet data of run.xlsx, and not setup."]


def test_parquet(tmp_path):
    FRAME.set_index("time").to_parquet(tmp_path / "run.parquet")
    pd.testing.assert_frame_equal(read(tmp_path / "run.parquet").to_frame(), FRAME)


@pytest.mark.filterwarnings("ignore:The 'future.infer_string'")
@pytest.mark.parametrize("version", ["4", "5", "7.3"])
@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"t": TIME[:, None], "speed": np.cos(TIME)[None], "gain": np.eye(1)}, "speed"),
        ({"data": FRAME.to_numpy()}, "data_3"),
        ({"data": FRAME.to_numpy().T}, "data_3"),
        ({"Ts": np.array([[0.02]]), "speed": np.cos(TIME)[None]}, "speed"),
    ],
)
def test_mat_vectors_and_matrices(tmp_path, version, variables, name):
    path = tmp_path / "run.mat"
    if version == "7.3":
        pytest.importorskip("matio").save_to_mat(str(path), variables, version="v7.3")
    else:
        scipy.io.savemat(path, variables, format=version)
    log = read(path)
    assert log.sample_time == 0.02
    assert np.array_equal(log[name], np.cos(TIME))


def test_mat_structs_keep_their_own_clocks(tmp_path):
    scopes = {"u": {"time": TIME, "signals": {"values": TIME}}, "y": {"time": TIME * 2, "signals": {"values": TIME}}}
    scipy.io.savemat(tmp_path / "run.mat", scopes)
    data = gather(tmp_path / "run.mat", "u.signals.values", "y.signals.values")
    assert data.sample_time == 0.04
    np.testing.assert_allclose(data.records[0].inputs[:50], 2 * data.records[0].outputs[:50])


def test_mat_vectors_of_two_lengths_cannot_be_mixed(tmp_path):
    scipy.io.savemat(tmp_path / "run.mat", {"u": np.ones(9), "y": np.ones(8)})
    with pytest.raises(InputError, match="u has 9, y has 8"):
        gather(tmp_path / "run.mat", "u", "y")


def write_bag(folder, kind, clock_offset=0):
    """Two seconds of a command that counts at 10 Hz, joints at 50 Hz that arrive late, and a custom message."""
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.LATEST)
    store.register(get_types_from_msg(WHEEL, "lab/msg/Wheel"))
    make = {name.rpartition("/")[2]: cls for name, cls in sorted(store.types.items(), reverse=True)}
    messages = [(n * 100 + 5, "/cmd", make["Float64"](float(n))) for n in range(20)]
    for n in range(100):
        stamp = make["Time"](*divmod(START + clock_offset + n * 20_000_000, 10**9))
        header = make["Header"](*[n] * (kind == "ros1"), stamp, "")
        order = slice(None, None, 1 if n % 2 else -1)
        joints = ["hip", "knee"][order], np.array([n, -n][order], float), np.zeros(0), np.zeros(0)
        messages.append((n * 20 + n % 7, "/joints", make["JointState"](header, *joints)))
        messages.append((n * 20, "/wheel", make["Wheel"](n / 2, np.array([n, 7], np.int32), "ok")))
    path = folder / ("run.bag" if kind == "ros1" else "run")
    if kind == "ros1":
        writer, encode = rosbag1.Writer(path), store.serialize_ros1
    else:
        writer, encode = (
            rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind]),
            store.serialize_cdr,
        )
    with writer:
        kinds = {topic: message.__msgtype__ for _, topic, message in messages}
        links = {topic: writer.add_connection(topic, name, typestore=store) for topic, name in kinds.items()}
        for millisecond, topic, message in sorted(messages, key=lambda item: item[0]):
            writer.write(links[topic], START + millisecond * 10**6, encode(message, kinds[topic]))
    return path


@pytest.mark.parametrize("kind", ["ros1", "SQLITE3", "MCAP"])
def test_bags(tmp_path, kind):
    log = read(write_bag(tmp_path, kind))
    assert sorted(log.channels) == [
        *("/cmd.data", "/joints.position.hip", "/joints.position.knee"),
        *("/wheel.speed", "/wheel.ticks[0]", "/wheel.ticks[1]"),
    ]
    assert log.to_frame().shape == (100, 7)
    data = gather(log, "/cmd", "/joints.position.hip, wheel.ticks[*]")
    (record,) = data.records
    assert data.sample_time == 0.02
    np.testing.assert_allclose(record.outputs.T, [np.arange(1, 100), np.arange(1, 100), np.full(99, 7)])
    assert np.array_equal(record.inputs[:, 0], np.arange(99) // 5)
    aligned = align(log, data.inputs, data.outputs, 0.02)
    assert aligned.resampled
    assert np.array_equal(aligned.records[0].inputs, record.inputs)


def test_stamps_from_another_clock_are_moved_to_the_recorders(tmp_path):
    data = gather(write_bag(tmp_path, "ros1", clock_offset=-START + 10**9), "/cmd", "/joints.position.hip")
    (record,) = data.records
    assert np.abs(record.time - record.outputs[:, 0] / 50).max() < 0.005
    assert "off the recorder's clock" in data.notes[0]


def test_only_wanted_topics_are_decoded(tmp_path, monkeypatch):
    path, decoded, decode = write_bag(tmp_path, "MCAP"), set(), AnyReader.deserialize
    monkeypatch.setattr(AnyReader, "deserialize", lambda bag, data, kind: decoded.add(kind) or decode(bag, data, kind))
    gather(read(path), "/cmd", "derivative(/wheel.sp*)")
    assert decoded == {"std_msgs/msg/Float64", "lab/msg/Wheel"}


def test_an_old_bag_takes_its_definitions_from_files(tmp_path):
    path = write_bag(tmp_path, "SQLITE3")
    (path / "metadata.yaml").unlink()
    with closing(sqlite3.connect(path / "run.db3")) as database, database:
        database.executescript("DELETE FROM message_definitions; DROP TABLE schema")
    assert "lacks the definition of /wheel" in read(path).notes[0]
    (path / "Wheel.msg").write_text(WHEEL)
    assert read(path)["/wheel.speed"][-1] == 49.5


def test_a_damaged_message_keeps_those_before_it(tmp_path):
    path = write_bag(tmp_path, "SQLITE3")
    with closing(sqlite3.connect(path / "run.db3")) as database, database:
        database.execute("UPDATE messages SET data = x'0001' WHERE timestamp = ?", [START + 1005 * 10**6])
    log = read(path)
    assert log["/cmd.data"].tolist() == list(range(10))
    assert "damaged after 10 messages" in log.notes[0]


@pytest.mark.parametrize("name", ["run.bag", "run.mcap", "run.db3", "run.mat", "run.xlsx", "run.parquet"])
def test_a_truncated_file_is_a_clear_error(tmp_path, name):
    path = tmp_path / name
    writers = {
        "run.bag": lambda: write_bag(tmp_path, "ros1"),
        "run.mcap": lambda: shutil.copy(write_bag(tmp_path, "MCAP") / name, path),
        "run.db3": lambda: shutil.copy(write_bag(tmp_path, "SQLITE3") / name, path),
        "run.mat": lambda: scipy.io.savemat(path, {"data": FRAME.to_numpy()}),
        "run.xlsx": lambda: FRAME.to_excel(path),
        "run.parquet": lambda: FRAME.to_parquet(path),
    }
    writers[name]()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"Cannot read {name}"):
        read(path)


def test_a_real_mat_file_matches_its_csv(shared):
    log, table = read(shared / "data/logs/emps_v5.mat"), pd.read_csv(shared / "data/sysid/emps_train.csv")
    assert log.sample_time == 0.001
    np.testing.assert_allclose(log["qm"], table["position_m"], atol=1e-9)
