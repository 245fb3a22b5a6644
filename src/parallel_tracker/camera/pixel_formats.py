"""The pixel formats of `sensor_msgs/Image`, converted only where the tracker looks."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np

from parallel_tracker.camera.frames import Image, LazyImage, Picture
from parallel_tracker.errors import FrameError

# Above 8K's 8192. A header that claims more is refused before a byte is read.
MAX_SIDE_PX = 10240
# A part starts on a whole 2x2 block of colour, and with the neighbours that demosaicing reads.
BLOCK_PX, MARGIN_PX = 2, 4
# A 16-bit image's range is judged from about this many rows and columns of it.
RANGE_SAMPLES = 64
# Dead and hot pixels must not set a thermal image's range, nor may a flat scene's noise fill it.
RANGE_PERCENTILES = (0.5, 99.5)
MIN_RANGE = 32


class Format(NamedTuple):
    channels: int
    to_bgr: int | None
    sample_bytes: int = 1
    has_chroma_plane: bool = False
    """Below the rows of luma there are half as many of interleaved chroma."""
    pairs_columns: bool = False


_GREY = cv2.COLOR_GRAY2BGR
# ROS names a Bayer pattern by its first row, and OpenCV by its second.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
FORMATS = {
    **dict.fromkeys(("bgr8", "8UC3"), Format(3, None)),
    "rgb8": Format(3, cv2.COLOR_RGB2BGR),
    "bgra8": Format(4, cv2.COLOR_BGRA2BGR),
    "rgba8": Format(4, cv2.COLOR_RGBA2BGR),
    **dict.fromkeys(("mono8", "8UC1"), Format(1, _GREY)),
    **dict.fromkeys(("mono16", "16UC1"), Format(1, _GREY, sample_bytes=2)),
    **dict.fromkeys(("uyvy", "yuv422"), Format(2, cv2.COLOR_YUV2BGR_UYVY, pairs_columns=True)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), Format(2, cv2.COLOR_YUV2BGR_YUY2, pairs_columns=True)),
    "nv12": Format(1, cv2.COLOR_YUV2BGR_NV12, has_chroma_plane=True, pairs_columns=True),
    "nv21": Format(1, cv2.COLOR_YUV2BGR_NV21, has_chroma_plane=True, pairs_columns=True),
    **{
        f"bayer_{pattern}{8 * size}": Format(1, conversion, size)
        for pattern, conversion in _BAYER.items()
        for size in (1, 2)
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


class CameraImage(LazyImage):
    """`samples` is [rows, width, channels] as the camera laid them out."""

    def __init__(self, samples: Image, layout: Format) -> None:
        rows, width = samples.shape[:2]
        self.shape = (rows * 2 // 3 if layout.has_chroma_plane else rows, width, 3)
        self.nbytes = rows * samples.strides[0]
        self._samples, self._layout = samples, layout

    def __getitem__(self, part: tuple[slice, slice]) -> Image:
        height, width, _ = self.shape
        (rows, wanted_rows), (columns, wanted_columns) = map(_with_margin, part, (height, width))
        samples = self._samples[rows, columns]
        if self._layout.has_chroma_plane:
            chroma = self._samples[height + rows.start // 2 : height + rows.stop // 2, columns]
            samples = np.concatenate([samples, chroma])
        if self._layout.sample_bytes == 2:
            low, high = self._used_range
            native, gain = np.require(samples, np.uint16, "A"), 255 / (high - low)
            samples = cv2.addWeighted(native, gain, native, 0, -low * gain, dtype=cv2.CV_8U)
        if self._layout.to_bgr is not None:
            samples = cv2.cvtColor(samples, self._layout.to_bgr)
        return samples[wanted_rows, wanted_columns]

    @cached_property
    def _used_range(self) -> tuple[float, float]:
        """Few sensors fill 16 bits, and a thermal one's values sit in a narrow band."""
        # An odd stride, so that it meets every colour of a Bayer pattern.
        stride = max(self.shape) // RANGE_SAMPLES | 1
        some = self._samples[::stride, ::stride]
        if self._layout.to_bgr != _GREY:
            # Raising black would shift the colours, so these go by the bits in use.
            return 0, 2 ** max(int(some.max()).bit_length(), 8) - 1
        low, high = np.percentile(some, RANGE_PERCENTILES).tolist()
        widening = max(MIN_RANGE - (high - low), 0) / 2
        return low - widening, high + widening


def view_raw(message: RawImage) -> Picture:
    """A message's pixels, which are not copied."""
    height, width, step, encoding = message.height, message.width, message.step, message.encoding
    if (layout := _BY_LOWER_CASE.get(encoding.lower())) is None:
        raise FrameError(f"image encoding {encoding!r} is not supported; use {', '.join(FORMATS)}")
    check_size(width, height)
    if (layout.pairs_columns and width % 2) or (layout.has_chroma_plane and height % 2):
        raise FrameError(f"a {encoding} image cannot have the odd size {width}x{height}")
    rows = height * 3 // 2 if layout.has_chroma_plane else height
    pixel_bytes = layout.channels * layout.sample_bytes
    if step < width * pixel_bytes or len(message.data) < rows * step:
        raise FrameError(
            f"a {width}x{height} {encoding} image does not fit "
            f"{len(message.data)} bytes in rows of {step}"
        )
    samples: Image = np.ndarray(
        (rows, width, layout.channels),
        f"{'>' if message.is_bigendian else '<'}u{layout.sample_bytes}",
        message.data,
        strides=(step, pixel_bytes, layout.sample_bytes),
    )
    return samples if layout.to_bgr is None else CameraImage(samples, layout)


def check_size(width: int, height: int) -> None:
    if min(width, height) < 2:  # OpenCV 4.5 cannot convert a single pixel.
        raise FrameError(f"the image is empty or one pixel across ({width}x{height})")
    if max(width, height) > MAX_SIDE_PX:
        raise FrameError(f"the image is {width}x{height}; the limit is {MAX_SIDE_PX} px a side")


def _with_margin(part: slice, extent: int) -> tuple[slice, slice]:
    """Along one axis: what to convert, and where the wanted part then is."""
    start, stop, _ = part.indices(extent)
    first = max(start - start % BLOCK_PX - MARGIN_PX, 0)
    last = min(stop + stop % BLOCK_PX + MARGIN_PX, extent)
    return slice(first, last), slice(start - first, stop - first)
