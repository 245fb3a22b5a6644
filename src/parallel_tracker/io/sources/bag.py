"""Images of a ROS 2 bag (mcap or sqlite3) or a ROS 1 bag."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from parallel_tracker.camera.decoding import NEEDS_STILLS, decode_message
from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.bag_files import open_storage, unpacked
from parallel_tracker.io.sources.bag_stamps import with_usable_times
from parallel_tracker.io.sources.bag_storage import DAMAGE_ERRORS, TYPES
from parallel_tracker.io.sources.record import Record, SideTopics, unreadable

RAW_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_TYPE = "sensor_msgs/msg/CompressedImage"
VIDEO_TYPES = ("ffmpeg_image_transport_msgs/msg/FFMPEGPacket", "foxglove_msgs/msg/CompressedVideo")


def read_bag(
    path: Path, files: list[Path], topic: str | None, side_topics: SideTopics | None
) -> Iterator[Record]:
    """The images on `topic`, which may be left out if there is only one image topic.

    `files` are the bag's storage files in order. They hold all that `metadata.yaml` does.
    """
    return with_usable_times(_records(_messages(path, files, topic, side_topics)))


def _records(messages: Iterator[tuple[str, str | None, int, bytes]]) -> Iterator[Record]:
    preceding = []
    for name, kind, time_ns, data in messages:
        if kind is None:
            preceding.append((name, data))
        else:
            yield _record(time_ns, kind, data)._replace(preceded_by=tuple(preceding))
            preceding.clear()


def _messages(
    path: Path, files: list[Path], topic: str | None, side_topics: SideTopics | None
) -> Iterator[tuple[str, str | None, int, bytes]]:
    """Topic, type, time and bytes. The type is None on a side topic."""
    types: dict[str, str] = {}
    chosen = None
    for file in files:
        try:
            with open_storage(file) as storage:
                types |= storage.types
                chosen = chosen or _image_topic(path, types, topic)
                if chosen not in storage.types:
                    continue
                others = side_topics(chosen, types) if side_topics else set()
                for name, time_ns, data in storage.read({chosen, *others}):
                    yield name, types[name] if name == chosen else None, time_ns, unpacked(data)
        except SourceError:
            raise
        except Exception as error:  # Each storage library has errors of its own.
            cause = " ".join(str(error).split()) or type(error).__name__
            raise SourceError(f"cannot read {file} as a bag: {cause}") from None
    if chosen is None:
        raise SourceError(_why_no_images(path, types, topic))


def _record(time_ns: int, kind: str, data: bytes) -> Record:
    try:
        message: Any = TYPES.deserialize_cdr(data, kind)
    except DAMAGE_ERRORS:
        return Record(time_ns, 0, partial(unreadable, "the bag's message is damaged"))
    header, raw = message.header, message if kind == RAW_TYPE else None
    return Record(time_ns, stamp_ns(header), partial(decode_message, message), header.frame_id, raw)


def _image_topics(types: dict[str, str]) -> list[str]:
    return sorted(name for name, kind in types.items() if kind in (RAW_TYPE, COMPRESSED_TYPE))


def _image_topic(path: Path, types: dict[str, str], wanted: str | None) -> str | None:
    names = _image_topics(types)
    if wanted:
        names = [name for name in names if name.lstrip("/") == wanted.lstrip("/")]
    # A recording of all topics also holds the tracker's debug images.
    names = [name for name in names if "/debug_image" not in name] or names
    if len(names) > 1:
        raise SourceError(f"{path} has several image topics; name one of {', '.join(names)}")
    return next(iter(names), None)


def _why_no_images(path: Path, types: dict[str, str], wanted: str | None) -> str:
    for name, kind in types.items():
        if kind in VIDEO_TYPES and (not wanted or name.lstrip("/") == wanted.lstrip("/")):
            return f"{name} in {path} {NEEDS_STILLS}"
    if names := _image_topics(types):
        return f"{path} has no image topic {wanted}; it has {', '.join(names)}"
    return f"{path} has no Image or CompressedImage topic"
