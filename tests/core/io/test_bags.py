"""Bags as recorders, compression and power losses leave them."""

import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from parallel_tracker.camera.frames import Frame, LazyImage
from parallel_tracker.errors import FrameError, SourceError
from parallel_tracker.io.sources import read_source, readable_frames
from parallel_tracker.io.sources.bag import COMPRESSED_TYPE, RAW_TYPE, VIDEO_TYPES
from parallel_tracker.io.writers.bag import message_types
from tests.recordings import raw_fields, write_raw_bag

STORE = message_types()
SIDE = 40


def header(index: int) -> object:
    stamp = STORE.types["builtin_interfaces/msg/Time"](index, 0)
    return STORE.types["std_msgs/msg/Header"](stamp, "optical")


def noise(index: int) -> np.ndarray:
    return np.random.default_rng(index).integers(256, size=SIDE * SIDE * 3, dtype=np.uint8)


def image(index: int) -> bytes:
    message = STORE.types[RAW_TYPE](header(index), SIDE, SIDE, "bgr8", 0, 3 * SIDE, noise(index))
    return bytes(STORE.serialize_cdr(message, RAW_TYPE))


def write_mcap(
    path: Path, topics: dict[str, tuple[str, Iterable[bytes]]], **options: object
) -> None:
    with path.open("wb") as stream:
        writer = McapWriter(stream, **options)
        writer.start("ros2")
        for topic, (kind, messages) in topics.items():
            channel = writer.register_channel(
                topic, "cdr", writer.register_schema(kind, "ros2msg", b"")
            )
            for index, data in enumerate(messages):
                writer.add_message(channel, index * 10**9, data, index * 10**9)
        writer.finish()


def indices(path: Path) -> list[int]:
    """Of the images, each of which must be whole."""
    records = list(read_source(path))
    assert all(np.array_equal(r.decode().ravel(), noise(r.stamp_ns // 10**9)) for r in records)
    return [record.time_ns // 10**9 for record in records]


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("mode", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_split_compressed_bag_without_metadata(
    storage: StoragePlugin, mode: CompressionMode | None, tmp_path: Path
) -> None:
    (tmp_path / "flight").mkdir()
    for part in range(11):
        writer = Writer(tmp_path / f"flight_{part}", version=8, storage_plugin=storage)
        if mode:
            writer.set_compression(mode, CompressionFormat.ZSTD)
        with writer:
            connection = writer.add_connection("/image", RAW_TYPE, typestore=STORE)
            for index in (2 * part, 2 * part + 1):
                writer.write(connection, index * 10**9, image(index))
        (file,) = writer.path.glob("flight*")
        file.rename(tmp_path / "flight" / file.name)
    assert indices(tmp_path / "flight") == list(range(22))


@pytest.mark.parametrize(
    "options",
    [
        {"use_chunking": False},
        {"compression": CompressionType.NONE},
        {"compression": CompressionType.ZSTD},
    ],
)
@pytest.mark.parametrize("zeros", [0, 3000])
def test_an_mcap_cut_off_anywhere_gives_what_it_holds(
    options: dict[str, object], zeros: int, tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    file = tmp_path / "flight.mcap"
    write_mcap(file, {"/image": (RAW_TYPE, map(image, range(20)))}, chunk_size=9000, **options)
    whole = file.read_bytes()
    for length in np.random.default_rng(0).integers(12_000, len(whole), 25):
        file.write_bytes(whole[:length] + bytes(zeros))
        found = indices(file)
        assert found == list(range(len(found)))
        assert len(found) >= min(length // 5000 - 2, 20)
    assert "was cut off" in caplog.text


def test_a_clock_that_was_set_back_costs_nothing(tmp_path: Path) -> None:
    for part, start in enumerate((50, 0)):
        with Writer(tmp_path / f"{part}", version=8) as writer:
            writer.write(
                writer.add_connection("/image", RAW_TYPE, typestore=STORE), start * 10**9, image(1)
            )
        next(writer.path.glob("*.db3")).rename(tmp_path / f"flight_{part}.db3")
    assert indices(tmp_path) == [0, -50]


def test_messages_still_in_sqlites_journal_are_read(tmp_path: Path) -> None:
    with Writer(tmp_path / "live", version=8) as writer:
        writer.write(writer.add_connection("/image", RAW_TYPE, typestore=STORE), 0, image(0))
    with closing(
        sqlite3.connect(next(writer.path.glob("*.db3")), isolation_level=None)
    ) as database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) VALUES (1, 1e9, ?)", [image(1)]
        )
        shutil.copytree(writer.path, tmp_path / "cut")
    assert indices(tmp_path / "cut") == [0, 1]


def test_an_empty_last_file_costs_nothing(tmp_path: Path) -> None:
    write_mcap(tmp_path / "flight_0.mcap", {"/image": (RAW_TYPE, map(image, range(3)))})
    (tmp_path / "flight_1.mcap").touch()
    assert indices(tmp_path) == [0, 1, 2]


def test_unknown_types_and_the_trackers_own_pictures_are_passed_over(tmp_path: Path) -> None:
    topics = {
        "/image": (RAW_TYPE, [image(0)]),
        "/tracker/debug_image": (RAW_TYPE, [image(7)] * 2),
        "/fmu/out/odometry": ("px4_msgs/msg/VehicleOdometry", [b"\0\1\0\0"]),
    }
    write_mcap(tmp_path / "flight.mcap", topics)
    assert indices(tmp_path) == [0]


def test_h264_is_named_whatever_its_type(tmp_path: Path) -> None:
    packet = STORE.types[COMPRESSED_TYPE](header(0), "h264", noise(0))
    data = bytes(STORE.serialize_cdr(packet, COMPRESSED_TYPE))
    for kind in (*VIDEO_TYPES, COMPRESSED_TYPE):
        write_mcap(tmp_path / "flight.mcap", {"/video": (kind, [data])})
        with pytest.raises((SourceError, FrameError), match=r"is H\.264 or H\.265 video"):
            next(read_source(tmp_path)).decode()


@pytest.mark.parametrize("encoding", ["unknown", "", "protobuf", "jsonschema"])
@pytest.mark.parametrize("is_indexed", [True, False])
def test_a_foreign_schema_in_an_mcap_costs_nothing(
    encoding: str, is_indexed: bool, tmp_path: Path
) -> None:
    with (tmp_path / "flight.mcap").open("wb") as stream:
        writer = McapWriter(stream, use_chunking=is_indexed)
        writer.start()
        for topic, wire, schema in (
            ("/status", "json", writer.register_schema("Status", encoding, b"\xff")),
            ("/schemaless", "json", 0),
            ("/as_json", "json", writer.register_schema(RAW_TYPE, "jsonschema", b"{}")),
            ("/image", "cdr", writer.register_schema(RAW_TYPE, encoding, b"")),
        ):
            data = image(0) if wire == "cdr" else b"{}"
            writer.add_message(writer.register_channel(topic, wire, schema), 0, data, 0)
        writer.finish()
    assert indices(tmp_path) == [0]


def test_a_foreign_schema_in_sqlite_costs_nothing(tmp_path: Path) -> None:
    with Writer(tmp_path / "bag", version=8) as writer:
        writer.add_connection("/other", "std_msgs/msg/Bool", typestore=STORE)
        writer.write(writer.add_connection("/image", RAW_TYPE, typestore=STORE), 0, image(0))
    with closing(sqlite3.connect(tmp_path / "bag/bag.db3", isolation_level=None)) as database:
        database.execute("UPDATE message_definitions SET encoding = 'unknown' WHERE id = 1")
        database.execute("UPDATE topics SET offered_qos_profiles = '- {odd' WHERE id = 1")
    assert indices(tmp_path / "bag") == [0]


@pytest.mark.parametrize("cut", [0, 20])
def test_ros1_messages_in_an_mcap(cut: int, tmp_path: Path) -> None:
    store, file = get_typestore(Stores.ROS1_NOETIC), tmp_path / "flight.mcap"
    with file.open("wb") as stream:
        writer = McapWriter(stream)
        writer.start("ros1")
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", b"")
        channel = writer.register_channel("camera", "ros1", schema)
        for index in (1, 2, 3):
            head = store.types["std_msgs/msg/Header"](index, header(index).stamp, "optical")
            message = store.types[RAW_TYPE](head, SIDE, SIDE, "bgr8", 0, 3 * SIDE, noise(index))
            data = bytes(store.serialize_ros1(message, RAW_TYPE))
            writer.add_message(channel, index, data[: 30 if index == 2 else None], index)
        writer.finish()
        stream.truncate(stream.tell() - cut)
    frames = dict(readable_frames(read_source(file), print))
    assert list(frames) == [0, 2]
    assert (frames[2].stamp, frames[2].image.tobytes()) == (3, noise(3).tobytes())


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        ([0, 0, 0, 0], [100, 101, 102, 103]),
        ([7, 7, 7, 7], [7, 8, 9, 10]),
        ([0, 51, 0, 54], [50, 51, 52, 54]),
        ([0, 1, 2, 3], [0, 1, 2, 3]),
        ([7, 7, 9, 9], [7, 7, 9, 9]),
    ],
)
def test_the_bags_times_stand_in_for_useless_stamps(
    stamps: list[int], expected: list[int], tmp_path: Path
) -> None:
    with Writer(tmp_path / "bag", version=8) as writer:
        connection = writer.add_connection("/image", RAW_TYPE, typestore=STORE)
        for second, stamp in enumerate(stamps, 100):
            writer.write(connection, second * 10**9, image(stamp))
    assert [record.stamp_ns / 1e9 for record in read_source(tmp_path / "bag")] == expected


def test_raw_images_are_tracked_without_being_converted_whole(
    frames: list[Frame], tmp_path: Path
) -> None:
    images = [raw_fields(frames[0]), raw_fields(frames[1], step=1), raw_fields(frames[2])]
    reports: list[str] = []
    read = dict(readable_frames(read_source(write_raw_bag(tmp_path / "b", images)), reports.append))
    assert list(read) == [0, 2]
    assert "does not fit" in reports[0]
    assert isinstance(read[2].image, LazyImage)
    assert np.array_equal(read[2].image[:, :], frames[2].image)
