"""Frames and boxes as ROS 2 bags, written without ROS."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Final

import cv2
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from parallel_tracker.camera.frames import Frame, image_size
from parallel_tracker.io.sources.bag import COMPRESSED_TYPE
from parallel_tracker.result import Result

CAMERA_TOPIC = "/camera/image_raw/compressed"
BOX_TOPIC, BOX_TYPE = "/tracker/bbox", "parallel_tracker_msgs/msg/TrackedBox"
# The newest that Humble reads.
BAG_VERSION: Final = 8
# A link to the ROS package's definitions, which a wheel holds as files.
DEFINITIONS = Path(__file__).with_name("msg")


@cache
def message_types() -> Typestore:
    """ROS's and the project's."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for file in DEFINITIONS.glob("*.msg"):
        store.register(
            get_types_from_msg(file.read_text(), f"parallel_tracker_msgs/msg/{file.stem}")
        )
    return store


def write_bag(path: Path, frames: Iterable[Frame]) -> None:
    """An mcap bag of JPEG images, in a folder that must not exist yet."""
    store = message_types()
    with Writer(path, version=BAG_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection(CAMERA_TOPIC, COMPRESSED_TYPE, typestore=store)
        for frame in frames:
            jpeg = cv2.imencode(".jpg", frame.image[:, :])[1].ravel()
            message = store.types[COMPRESSED_TYPE](_header(frame), "jpeg", jpeg)
            writer.write(connection, frame.stamp_ns, store.serialize_cdr(message, COMPRESSED_TYPE))


class BoxBag:
    """/tracker/bbox in sqlite3, which every distribution plays. The folder must not exist yet."""

    def __init__(self, path: Path) -> None:
        self._writer = Writer(path, version=BAG_VERSION)
        self._writer.open()
        self._boxes = self._writer.add_connection(BOX_TOPIC, BOX_TYPE, typestore=message_types())

    def write(self, frame: Frame, result: Result) -> None:
        store = message_types()
        kind = store.types[BOX_TYPE]
        state = getattr(kind, result.state.name)
        figures = *result.box, result.confidence, *image_size(frame.image)
        message = kind(_header(frame), state, 1, *figures)
        self._writer.write(self._boxes, frame.stamp_ns, store.serialize_cdr(message, BOX_TYPE))

    def close(self) -> None:
        self._writer.close()


def _header(frame: Frame) -> Any:
    types = message_types().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(frame.stamp_ns, 10**9))
    return types["std_msgs/msg/Header"](stamp, frame.frame_id)
