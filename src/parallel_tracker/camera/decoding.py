"""Image messages and image files to pixels."""

from __future__ import annotations

import re
from io import BytesIO
from typing import Any

import cv2
import numpy as np
import PIL.Image

from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.camera.pixel_formats import (
    FORMATS,
    MAX_SIDE_PX,
    CameraImage,
    check_size,
    view_raw,
)
from parallel_tracker.errors import FrameError

NEEDS_STILLS = "is H.264 or H.265 video, not still images: republish it as Image or JPEG first"
_FILE_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")


def view_message(message: Any) -> Picture:
    """A `sensor_msgs` Image or CompressedImage, with no more work done than its type needs."""
    if hasattr(message, "encoding"):
        return view_raw(message)
    name = f"the compressed image ({message.format!r})"
    if re.search("h\\.?26[45]|hevc", message.format, re.IGNORECASE):
        raise FrameError(f"{name} {NEEDS_STILLS}")
    # image_transport writes "bayer_rggb8; png compressed", and leaves the mosaic as it is.
    return _view_file(message.data, name, message.format.partition(";")[0])


def decode_message(message: Any) -> Image:
    return view_message(message)[:, :]


def decode_compressed(data: Any, name: str) -> Image:
    """The pixels of a JPEG, PNG or other image file's bytes."""
    return _view_file(data, name)[:, :]


def _view_file(data: Any, name: str, encoding: str = "") -> Picture:
    damaged = FrameError(f"{name} is damaged, or is not a still image such as JPEG or PNG")
    try:
        # Only the header: OpenCV would allocate gigabytes on its word.
        size = PIL.Image.open(BytesIO(data), formats=_FILE_FORMATS).size
    except PIL.Image.DecompressionBombError:
        raise FrameError(f"{name} is far past the limit of {MAX_SIDE_PX} px a side") from None
    except (OSError, ValueError):
        raise damaged from None
    check_size(*size)
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None or samples.dtype.kind != "u":
        raise damaged
    if samples.ndim == 3 and samples.itemsize == 1:
        return samples
    is_mosaic = encoding.startswith("bayer") and encoding in FORMATS
    layout = FORMATS["bgr8" if samples.ndim == 3 else encoding if is_mosaic else "mono8"]
    return CameraImage(np.atleast_3d(samples), layout._replace(sample_bytes=samples.itemsize))
