"""Image messages and image files to pixels."""

from __future__ import annotations

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image

from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.camera.pixel_formats import (
    FORMATS,
    SIZE_LIMIT,
    check_size,
    view_raw,
    view_samples,
)
from parallel_tracker.errors import FrameError

NEEDS_STILLS = "is H.264 or H.265 video, not still images: republish it as Image or JPEG first"
_FILE_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
_JPEG_END = b"\xff\xd9"
_AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def view_message(message: Any) -> Picture:
    """A `sensor_msgs` Image or CompressedImage, with no more work done than its type needs."""
    if hasattr(message, "encoding"):
        return view_raw(message)
    name = f"the compressed image ({message.format!r})"
    try:
        return _view_file(message.data, name, _mosaic_of(message.format))
    except FrameError:
        if re.search(r"h\.?26[45]|hevc", message.format, re.IGNORECASE):
            raise FrameError(f"{name} {NEEDS_STILLS}") from None
        raise


def decode_message(message: Any) -> Image:
    return view_message(message)[:, :]


def decode_compressed(data: Any, name: str) -> Image:
    """The pixels of a JPEG, PNG or other image file's bytes."""
    return _view_file(data, name)[:, :]


def is_image_file(path: Path) -> bool:
    """Whether a file starts as one that `decode_compressed` reads, whatever its name."""
    try:
        with PIL.Image.open(path, formats=_FILE_FORMATS):
            return True
    except PIL.Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False


def _mosaic_of(compressed_format: str) -> str | None:
    """The Bayer encoding, if the compressed picture is still a mosaic.

    image_transport writes "SOURCE; CODEC compressed STORED". With "bayer_rggb8; jpeg compressed
    mono8" it has made a grey picture of the mosaic, and with nothing after "compressed" it has not.
    """
    source, _, rest = compressed_format.lower().partition(";")
    stored = rest.partition("compressed")[2].strip() or source.strip()
    return stored if stored.startswith("bayer") and stored in FORMATS else None


def _view_file(data: Any, name: str, mosaic: str | None = None) -> Picture:
    damaged = FrameError(f"{name} is damaged, or is not a still image such as JPEG or PNG")
    try:
        # Pillow reads only the header. OpenCV would allocate whatever size the header claims.
        header = PIL.Image.open(file := BytesIO(data), formats=_FILE_FORMATS)
    except PIL.Image.DecompressionBombError:
        raise FrameError(f"{name} is far too large; {SIZE_LIMIT}") from None
    except (OSError, ValueError):
        raise damaged from None
    check_size(*header.size)
    # OpenCV 4.5 fills in a JPEG that is cut short, and Pillow does not.
    if header.format == "JPEG" and file.getvalue().rfind(_JPEG_END) < 0:
        try:
            header.load()
        except OSError:
            raise damaged from None
    try:
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), _AS_STORED)
    except (cv2.error, MemoryError):
        raise FrameError(f"{name} is damaged, or there is not enough memory to decode it") from None
    if samples is None or samples.dtype not in (np.uint8, np.uint16):
        raise damaged
    layout = FORMATS["bgr8" if samples.ndim == 3 else mosaic or "mono8"]
    return view_samples(np.atleast_3d(samples), layout)
