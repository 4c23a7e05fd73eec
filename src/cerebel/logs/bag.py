"""ROS 1 and ROS 2 bags, read without ROS. A channel is named by its topic and field: ``/cmd_vel.linear.x``."""

import dataclasses
import functools
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cerebel.logs.log import Log, Stream
from cerebel.logs.wording import count, listed
from cerebel.support.arrays import Floats, Ints
from cerebel.support.errors import InputError, import_extra

LONGEST_ARRAY = 64
_NOT_SIGNALS = {
    *("Image", "CompressedImage", "CameraInfo", "PointCloud", "PointCloud2", "OccupancyGrid", "Path"),
    *("Marker", "MarkerArray", "Log", "DiagnosticArray", "ParameterEvent", "String"),
}
_NOT_FIELDS = ("header", "layout", "covariance", "__msgtype__")
_ITEM_NAMES = ("name", "joint_names")
_UNITS = {
    "Twist": {"linear": "m/s", "angular": "rad/s"},
    "Wrench": {"force": "N", "torque": "Nm"},
    "Pose": {"position": "m"},
    "Transform": {"translation": "m"},
    "Imu": {"angular_velocity": "rad/s", "linear_acceleration": "m/s2"},
}
_USUAL_LATENCY = -0.05, 0.25


def read_bag(path: Path) -> Log:
    """List a bag's topics, leaving each to be decoded when it is wanted."""
    path = (path.parent if path.name == "metadata.yaml" else path).resolve()
    with _opened(path) as bag:
        types = {c.topic: c.msgtype for c in bag.connections if c.msgcount}
        types = {topic: kind for topic, kind in types.items() if kind.rpartition("/")[2] not in _NOT_SIGNALS}
        unknown = [f"{topic} ({kind})" for topic, kind in types.items() if kind not in bag.typestore.fielddefs]
        topics = [topic for topic, kind in types.items() if kind in bag.typestore.fielddefs]
    advice = f"{path.name} lacks the definition of {listed(unknown)}. Copy the .msg files into the bag's folder."
    if not topics:
        raise InputError(advice if unknown else f"{path.name} has no messages with numbers in them.")
    loaders = {topic: functools.partial(_read_topic, path, topic) for topic in sorted(topics)}
    return Log(path.name, loaders, [advice] if unknown else [], is_bag=True)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    highlevel, typesys = import_extra("rosbags.highlevel", "ros"), import_extra("rosbags.typesys", "ros")
    parts = [path]
    if path.is_dir() and not (path / "metadata.yaml").exists():  # the recorder was stopped before it wrote one
        parts = sorted([*path.glob("*.db3"), *path.glob("*.mcap")])
        if not parts:
            raise InputError(f"{path} is a folder, but not a ROS 2 bag. Name the log files in it.")
    try:
        bag = highlevel.AnyReader(parts, default_typestore=typesys.get_typestore(typesys.Stores.LATEST))
        bag.open()
    except highlevel.AnyReaderError as error:
        repair = "`rosbag reindex`" if path.suffix == ".bag" else "`ros2 bag reindex` or `mcap recover`"
        raise InputError(f"Cannot read {path.name}: {error} If it was cut short, {repair} may mend it.") from error
    try:
        # Older SQLite bags do not hold the definitions of their custom messages.
        lacking = {c.msgtype.rpartition("/")[0] for c in bag.connections if c.msgtype not in bag.typestore.fielddefs}
        for package in lacking:
            for file in sorted((path if path.is_dir() else path.parent).glob("*.msg")):
                bag.typestore.register(typesys.get_types_from_msg(file.read_text("utf-8"), f"{package}/{file.stem}"))
        yield bag
    finally:
        bag.close()


def _read_topic(path: Path, topic: str) -> Stream:
    """Decode one topic. If the bag is damaged part-way, keep the messages before that point."""
    fields = _Fields()
    received, stamped, notes = array("q"), array("q"), []
    with _opened(path) as bag:
        start = bag.start_time
        try:
            for connection, arrival, data in bag.messages([c for c in bag.connections if c.topic == topic]):
                message = bag.deserialize(data, connection.msgtype)
                stamp = getattr(getattr(message, "header", None), "stamp", None)
                fields.add(message, topic, len(received))
                stamped.append(stamp.sec * 10**9 + stamp.nanosec if stamp else 0)
                received.append(arrival)
        except Exception as error:  # each storage format and decompressor has exceptions of its own
            notes.append(f"{topic} in {path.name} is damaged after {count(len(received), 'message')} ({error}).")
    time = _choose_clock(np.array(received) - start, np.array(stamped) - start, topic, notes, any(stamped))
    order = np.argsort(time, kind="stable")
    columns = {name: values[order] for name, values in fields.columns(len(time)).items()}
    return Stream(columns, fields.units, time=time[order], notes=notes)


def _choose_clock(received: Ints, stamped: Ints, topic: str, notes: list[str], has_stamps: bool) -> Floats:
    """Prefer header stamps, which have less jitter, as far as they keep pace with the recorder's clock."""
    if not has_stamps:
        return received / 1e9
    offset = int(np.median(received - stamped))
    drift = np.abs(received - stamped - offset) / 1e9
    if np.quantile(drift, 0.98) > 0.5 or drift.max() > 60 or len(np.unique(stamped)) < 0.9 * len(stamped):
        notes.append(f"The stamps of {topic} do not keep pace with the recorder's clock, so arrival times are used.")
        return received / 1e9
    if _USUAL_LATENCY[0] < offset / 1e9 < _USUAL_LATENCY[1]:
        return stamped / 1e9
    notes.append(f"The stamps of {topic} are {abs(offset) / 1e9:.4g} s off the recorder's clock, and were moved to it.")
    return (stamped + offset) / 1e9


class _Fields:
    """The numbers in a topic's messages, by name. Not every message need have every one."""

    def __init__(self) -> None:
        self._samples: dict[str, tuple[array, array]] = {}
        self.units: dict[str, str] = {}

    def add(self, value: Any, name: str, row: int, unit: str = "", labels: Any = ()) -> None:
        """Store every number under ``value``. ``labels`` name an array's items, as a JointState's names do."""
        if isinstance(value, float | int | np.number | np.bool_):
            if name not in self._samples:
                self._samples[name], self.units[name] = (array("q"), array("d")), unit
            rows, values = self._samples[name]
            rows.append(row)
            values.append(value)
        elif isinstance(value, np.ndarray | list):
            if len(value) <= LONGEST_ARRAY or len(labels) == len(value):
                for index, item in enumerate(value.tolist() if isinstance(value, np.ndarray) else value):
                    label = labels[index] if len(labels) == len(value) else getattr(item, "child_frame_id", "")
                    self.add(item, f"{name}.{label}" if label else f"{name}[{index}]", row, unit)
        elif not isinstance(value, str):
            fields, naming, units = _plan(value.__class__)
            labels = getattr(value, naming) if naming and isinstance(getattr(value, naming), list) else labels
            for field in fields:
                self.add(getattr(value, field), f"{name}.{field}", row, units.get(field, unit), labels)

    def columns(self, length: int) -> dict[str, Floats]:
        """Give each name's values in the first ``length`` messages, with NaN where there was none."""
        columns = {}
        for name, (rows, values) in self._samples.items():
            column = np.full(length + 1, np.nan)
            column[np.asarray(rows)] = values
            columns[name] = np.where(np.isinf(column), np.nan, column)[:length]
        return columns


@functools.lru_cache(maxsize=256)
def _plan(kind: Any) -> tuple[list[str], str | None, dict[str, str]]:
    """For a message class: the fields worth reading, the one that names array items, and the standard units."""
    names = [field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING]
    naming = next((name for name in names if name in _ITEM_NAMES), None)
    units = _UNITS.get(kind.__msgtype__.rpartition("/")[2], {})
    return [name for name in names if not name.endswith(_NOT_FIELDS)], naming, units
