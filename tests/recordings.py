"""Recordings of every kind, and the data outside the project that some tests read."""

import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from parallel_tracker import Box, Result, Tracker
from parallel_tracker.camera.frames import Frame
from parallel_tracker.io.sources import read_source, readable_frames
from parallel_tracker.io.writers.bag import write_bag

ROOT = Path(__file__).resolve().parent.parent
KINDS = ("video", "folder", "mcap", "sqlite3", "ros1")
RAW_TYPE = "sensor_msgs/msg/Image"


def shared_data(name: str) -> Path:
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/data/{name}, which is not part of the project")
    return path


def write_recording(kind: str, folder: Path, frames: Sequence[Frame]) -> Path:
    path = folder / {"video": "video.mp4", "ros1": "flight.bag"}.get(kind, kind)
    if kind == "video":
        write_video(path, frames)
    elif kind == "folder":
        path.mkdir()
        for index, frame in enumerate(frames):
            cv2.imwrite(str(path / f"frame{index}.png"), frame.image)
    elif kind == "mcap":
        write_bag(path, frames)
    else:
        write_raw_bag(path, [raw_fields(frame) for frame in frames])
    return path


def write_video(path: Path, frames: Sequence[Frame]) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, options={"crf": "12", "preset": "ultrafast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].image.shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        container.mux(stream.encode())


def set_display_matrix(mp4: Path, a: int, b: int, c: int, d: int) -> None:
    """Make players show the stored pixel (x, y) at (a x + c y, b x + d y)."""
    content = bytearray(mp4.read_bytes())
    struct.pack_into(
        ">5i", content, content.rindex(b"tkhd") + 44, *(n << 16 for n in (a, b, 0, c, d))
    )
    mp4.write_bytes(content)


def raw_fields(frame: Frame, **changes: Any) -> dict[str, Any]:
    """An rgb8 image with padded rows."""
    height, width = frame.image.shape[:2]
    rows = np.pad(frame.image[..., ::-1].reshape(height, -1), ((0, 0), (0, 5)))
    layout = {"height": height, "width": width, "step": rows.shape[1], "is_bigendian": 0}
    return {
        "stamp_ns": frame.stamp_ns,
        "encoding": "rgb8",
        "data": rows.ravel(),
        **layout,
    } | changes


def write_raw_bag(
    path: Path, images: Iterable[dict[str, Any]], topics: Sequence[str] = ("/camera/image_raw",)
) -> Path:
    """A ROS 1 bag if the name ends in .bag, and otherwise a sqlite3 one."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8) as writer:
        connections = [writer.add_connection(name, RAW_TYPE, typestore=store) for name in topics]
        for index, fields in enumerate(map(dict, images)):
            stamp = store.types["builtin_interfaces/msg/Time"](
                *divmod(fields.pop("stamp_ns"), 10**9)
            )
            header = store.types["std_msgs/msg/Header"](*[index] * ros1, stamp, "optical")
            data = serialise(store.types[RAW_TYPE](header=header, **fields), RAW_TYPE)
            for connection in connections:
                writer.write(connection, 10**18 + index * 10**9 // 30, data)
    return path


def track_directly(source: Path, box: Box) -> list[tuple[Frame, Result]]:
    frames = (frame for _, frame in readable_frames(read_source(source), print))
    return list(Tracker().follow(frames, box))
