"""Frames and boxes as ROS 2 bags, written without ROS."""

from __future__ import annotations

import re
import sqlite3
import time
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from parallel_tracker.camera.frames import Frame, image_size
from parallel_tracker.errors import SettingError
from parallel_tracker.io.sources.bag import COMPRESSED_TYPE
from parallel_tracker.io.writers import writing
from parallel_tracker.result import Result

CAMERA_TOPIC = "/camera/image_raw/compressed"
BOX_TOPIC, BOX_TYPE = "/tracker/bbox", "parallel_tracker_msgs/msg/TrackedBox"
BOXES_TOPIC, BOXES_TYPE = "/tracker/boxes", "parallel_tracker_msgs/msg/TrackedBoxes"
# The newest version of the bag format that Humble reads.
BAG_VERSION: Final = 8
# In a clone this is a link to the ROS package's definitions. A wheel holds copies of them.
DEFINITIONS = Path(__file__).with_name("msg")
# Boxes are committed to the file after this long or this many frames, whichever comes first.
SAVE_EVERY_S, SAVE_EVERY_FRAMES = 1.0, 100
_BAG_FILE = re.compile(r"metadata\.yaml(\.tmp)?|.*\.(db3|mcap)(\.zstd|-wal|-shm|-journal)?")


@cache
def message_types() -> Typestore:
    """ROS's message types, and the project's own."""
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


def files_to_replace(path: Path) -> list[Path]:
    """The files of the bag that is at `path` already. A folder with anything else is refused."""
    # rosbags puts the path into a URI without quoting it, and would write to another place.
    if re.search("[?#]|%[0-9a-fA-F]{2}", str(path)):
        raise SettingError(f"a bag's path cannot hold ?, # or a % code, as {path} does")
    files = sorted(path.iterdir()) if path.is_dir() else []
    if others := [file for file in files if file.is_dir() or not _BAG_FILE.fullmatch(file.name)]:
        raise SettingError(f"output {path} holds {others[0].name}, and a bag needs its own folder")
    return files


class BoxBag:
    """Writes /tracker/bbox to a bag in sqlite3, which every distribution plays.

    It replaces a bag that is at `path`, so `check_outputs` comes first.
    """

    def __init__(self, path: Path, has_several: bool = False) -> None:
        """With several targets it writes /tracker/boxes too."""
        self._path, self._saved_at, self._unsaved = path, time.monotonic(), 0
        with writing(path, sqlite3.Error):
            for file in files_to_replace(path):
                file.unlink()
            if path.is_dir():
                path = path.resolve()
                path.rmdir()
            self._writer = Writer(path, version=BAG_VERSION)
            self._writer.open()
            connect = partial(self._writer.add_connection, typestore=message_types())
            self._primary = connect(BOX_TOPIC, BOX_TYPE)
            self._all = connect(BOXES_TOPIC, BOXES_TYPE) if has_several else None
            self._save()

    def write(self, frame: Frame, results: Mapping[int, Result], primary_id: int = 1) -> None:
        store = message_types()
        messages = [(self._primary, _box(frame, primary_id, results.get(primary_id)))]
        if self._all is not None:
            boxes = [_box(frame, *each) for each in results.items()]
            recoveries = np.array([each.recoveries for each in results.values()], np.uint32)
            every = store.types[BOXES_TYPE](_header(frame), primary_id, boxes, recoveries)
            messages.append((self._all, every))
        with writing(self._path, sqlite3.Error):
            for connection, message in messages:
                data = store.serialize_cdr(message, connection.msgtype)
                self._writer.write(connection, frame.stamp_ns, data)
            self._unsaved += 1
            is_late = time.monotonic() - self._saved_at >= SAVE_EVERY_S
            if is_late or self._unsaved >= SAVE_EVERY_FRAMES:
                self._save()

    def close(self) -> None:
        with writing(self._path, sqlite3.Error):
            self._writer.close()

    def _save(self) -> None:
        """rosbags commits only on closing, so a full disk or a crash would cost every message."""
        storage: Any = self._writer.storage
        storage.conn.commit()
        self._saved_at, self._unsaved = time.monotonic(), 0


def _box(frame: Frame, track_id: int, result: Result | None) -> Any:
    """No result means IDLE."""
    kind: Any = message_types().types[BOX_TYPE]
    header, size = _header(frame), image_size(frame.image)
    if result is None:
        return kind(header, kind.IDLE, 0, 0.0, 0.0, 0.0, 0.0, 0.0, *size)
    state = getattr(kind, result.state.name)
    return kind(header, state, track_id, *result.box, result.confidence, *size)


def _header(frame: Frame) -> Any:
    types = message_types().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(frame.stamp_ns, 10**9))
    return types["std_msgs/msg/Header"](stamp, frame.frame_id)
