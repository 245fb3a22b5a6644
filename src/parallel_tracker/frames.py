"""Frames, and the pixel formats that cameras deliver them in."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.errors import FrameError

Image: TypeAlias = NDArray[Any]
"""[height, width, 3] uint8 in BGR order, unless a docstring says otherwise."""

# ROS encoding: bytes per pixel, and the OpenCV conversion to BGR.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
}


class Frame(NamedTuple):
    image: Image
    stamp_ns: int

    @property
    def stamp(self) -> float:
        """Seconds."""
        return self.stamp_ns / 1e9


class RawImage(Protocol):
    """The fields of `sensor_msgs/Image`, whether rclpy or rosbags made it."""

    height: int
    width: int
    encoding: str
    step: int
    data: Any


def image_size(image: Image) -> tuple[int, int]:
    """Width and height of an image that can be tracked in."""
    if not isinstance(image, np.ndarray):
        raise FrameError(f"a frame is a BGR uint8 array, not {type(image).__name__}")
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        raise FrameError(
            f"a frame is a BGR uint8 array [height, width, 3], not {image.dtype} {image.shape}"
        )
    return image.shape[1], image.shape[0]


def stamp_ns(header: Any) -> int:
    """The stamp of a `std_msgs/Header`."""
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)


def decode_message(message: Any) -> Image:
    """The pixels of a `sensor_msgs` Image or CompressedImage. For bgr8 they are not copied."""
    if hasattr(message, "encoding"):
        return _decode_raw(message)
    return decode_compressed(message.data, f"the compressed image ({message.format!r})")


def decode_compressed(data: Any, name: str) -> Image:
    """The pixels of a JPEG, PNG or other image file's bytes."""
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:  # No bytes, or a header that claims an absurd size.
        image = None
    if image is None:
        raise FrameError(f"{name} is damaged, or is not a still image such as JPEG or PNG")
    return image


def _decode_raw(message: RawImage) -> Image:
    if message.encoding not in _ENCODINGS:
        raise FrameError(
            f"image encoding {message.encoding!r} is not supported; use {', '.join(_ENCODINGS)}"
        )
    channels, conversion = _ENCODINGS[message.encoding]
    height, width, step = message.height, message.width, message.step
    if min(height, width) < 2:  # OpenCV 4.5 cannot convert a single pixel.
        raise FrameError(f"the image is empty or one pixel across ({width}x{height})")
    if step < width * channels or len(message.data) < height * step:
        raise FrameError(
            f"a {width}x{height} {message.encoding} image does not fit "
            f"{len(message.data)} bytes in rows of {step}"
        )
    pixels: Image = np.ndarray(
        (height, width, channels), np.uint8, message.data, strides=(step, channels, 1)
    )
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
