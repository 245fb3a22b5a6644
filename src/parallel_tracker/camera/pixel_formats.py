"""The encodings of `sensor_msgs/Image`, and how each lays its pixels out in a message."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.camera.lazy_images import (
    BayerImage,
    FullChromaImage,
    InterleavedImage,
    PackedYuvImage,
    SemiPlanarImage,
)
from parallel_tracker.errors import FrameError

# Just above 8K, which is 8192x4320. A header that claims more is refused before a pixel is read.
MAX_PIXELS = 36 * 10**6
MAX_SIDE_PX = 10240
SIZE_LIMIT = f"the limit is {MAX_SIDE_PX} px a side and {MAX_PIXELS // 10**6} million pixels"


class Format(NamedTuple):
    """How an encoding stores its pixels, and what converts them."""

    channels: int
    to_bgr: int | None
    sample_bytes: int = 1
    kind: type[InterleavedImage] = InterleavedImage


_INTERLEAVED = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
}
# ROS names a Bayer pattern by its first row, and OpenCV by its second.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_DEPTHS = {8: 1, 16: 2}
FORMATS = {
    **{
        f"{name}{bits}": Format(*layout, size)
        for bits, size in _DEPTHS.items()
        for name, layout in _INTERLEAVED.items()
    },
    # OpenCV's type names say nothing of colour, so these are read in OpenCV's own order.
    **{
        f"{bits}UC{_INTERLEAVED[name][0]}": Format(*_INTERLEAVED[name], size)
        for bits, size in _DEPTHS.items()
        for name in ("mono", "bgr", "bgra")
    },
    **dict.fromkeys(("uyvy", "yuv422"), Format(2, cv2.COLOR_YUV2BGR_UYVY, 1, PackedYuvImage)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Format(2, cv2.COLOR_YUV2BGR_YUY2, 1, PackedYuvImage)),
    "nv12": Format(1, cv2.COLOR_YUV2BGR_NV12, 1, SemiPlanarImage),
    "nv21": Format(1, cv2.COLOR_YUV2BGR_NV21, 1, SemiPlanarImage),
    "nv24": Format(1, None, 1, FullChromaImage),
    **{
        f"bayer_{pattern}{bits}": Format(1, conversion, size, BayerImage)
        for pattern, conversion in _BAYER.items()
        for bits, size in _DEPTHS.items()
    },
}
_BY_LOWER_CASE = {name.lower(): each for name, each in FORMATS.items()}


class RawImage(Protocol):
    """The fields of `sensor_msgs/Image`, whether rclpy or rosbags made it."""

    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Any


def view_raw(message: RawImage) -> Picture:
    """A message's pixels, which are not copied."""
    height, width, encoding = message.height, message.width, message.encoding
    if (layout := _BY_LOWER_CASE.get(encoding.lower())) is None:
        raise FrameError(f"image encoding {encoding!r} is not supported; use {', '.join(FORMATS)}")
    check_size(width, height)
    if (layout.kind in (PackedYuvImage, SemiPlanarImage) and width % 2) or (
        layout.kind is SemiPlanarImage and height % 2
    ):
        raise FrameError(f"a {encoding} image cannot have the odd size {width}x{height}")
    if issubclass(layout.kind, SemiPlanarImage):
        return _view_planes(message, layout.kind, layout.to_bgr)
    pixel_bytes = layout.channels * layout.sample_bytes
    _check_fit(message, height, width * pixel_bytes, message.step)
    samples: Image = np.ndarray(
        (height, width, layout.channels),
        f"{'>' if message.is_bigendian else '<'}u{layout.sample_bytes}",
        message.data,
        strides=(message.step, pixel_bytes, layout.sample_bytes),
    )
    return view_samples(samples, layout)


def view_samples(samples: Image, layout: Format) -> Picture:
    """`samples` is [height, width, channels], of 8 or 16 bits."""
    is_ready = layout.to_bgr is None and samples.itemsize == 1
    return samples if is_ready else layout.kind(samples, layout.to_bgr)


def check_size(width: int, height: int) -> None:
    if min(width, height) < 2:  # OpenCV 4.5 cannot convert a single pixel.
        raise FrameError(f"the image is empty or one pixel across ({width}x{height})")
    if max(width, height) > MAX_SIDE_PX or width * height > MAX_PIXELS:
        raise FrameError(f"the image is {width}x{height}; {SIZE_LIMIT}")


def _view_planes(message: RawImage, kind: type[SemiPlanarImage], to_bgr: int | None) -> Picture:
    height, width, step, size = message.height, message.width, message.step, len(message.data)
    shrink = 1 if kind is FullChromaImage else 2
    # Both planes together, counted in rows of luma.
    rows = height + 2 * height // shrink**2
    # Drivers disagree on what `step` is here. Some give the size divided by the height, and some
    # twice the width. Then the size tells how long a row is.
    if size == rows * width or (size == height * step and size % rows == 0):
        step = size // rows
    _check_fit(message, rows, width, step)
    luma: Image = np.ndarray((height, width, 1), np.uint8, message.data, strides=(step, 1, 1))
    chroma: Image = np.ndarray(
        (height // shrink, width // shrink, 2),
        np.uint8,
        message.data,
        offset=height * step,
        strides=(2 * step // shrink, 2, 1),
    )
    return kind(luma, chroma, to_bgr)


def _check_fit(message: RawImage, rows: int, row_bytes: int, step: int) -> None:
    if step < row_bytes or len(message.data) < rows * step:
        raise FrameError(
            f"a {message.width}x{message.height} {message.encoding} image does not fit "
            f"{len(message.data)} bytes in rows of {message.step}"
        )
