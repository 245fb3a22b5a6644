"""A BGR image in each of a camera's formats, written from the formats' own definitions."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from parallel_tracker.camera.frames import Image

_ORDERS = {"bgr": [0, 1, 2], "rgb": [2, 1, 0], "bgra": [0, 1, 2, 0], "rgba": [2, 1, 0, 0]}
CHANNELS = {
    **{f"{name}{bits}": order for name, order in _ORDERS.items() for bits in (8, 16)},
    **{f"{bits}UC{len(_ORDERS[n])}": _ORDERS[n] for n in ("bgr", "bgra") for bits in (8, 16)},
}
GREYS = ("mono8", "8UC1", "mono16", "16UC1")
PACKED = {"uyvy": "uyvy", "yuv422": "uyvy", "yuyv": "yuyv", "yuv422_yuy2": "yuyv"}


def encoded(image: Image, encoding: str, padding: int = 0, big: bool = False) -> dict[str, Any]:
    """The fields of a `sensor_msgs/Image`. 16-bit samples use only part of their range."""
    samples = _samples(image, encoding)
    if "16" in encoding:
        offset = 7000 if encoding in GREYS else 0
        samples = (offset + 16 * samples.astype(np.uint16)).astype(">u2" if big else "<u2")
    rows = np.frombuffer(samples.tobytes(), np.uint8).reshape(len(samples), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    if encoding == "nv24":  # A row of chroma is twice as long, and its padding is all at its end.
        chroma = samples[len(image) :].reshape(len(image), -1)
        rows[len(image) :] = np.pad(chroma, ((0, 0), (0, 2 * padding))).reshape(-1, rows.shape[1])
    size = dict(zip(("height", "width"), image.shape, strict=False))
    layout = {"encoding": encoding, "step": rows.shape[1], "is_bigendian": int(big)}
    return {**size, **layout, "data": rows.tobytes()}


def _samples(image: Image, encoding: str) -> Image:
    if encoding in CHANNELS:
        return cv2.merge([image[..., channel] for channel in CHANNELS[encoding]])
    if encoding in GREYS:
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if encoding.startswith("bayer_"):
        mosaic = image[..., 0].copy()
        for index, colour in enumerate(encoding[6:10]):
            place = slice(index // 2, None, 2), slice(index % 2, None, 2)
            mosaic[place] = image[place][..., "bgr".index(colour)]
        return mosaic
    # BT.601 with limited range.
    weights = np.array([[0.098, 0.504, 0.257], [0.439, -0.291, -0.148], [-0.071, -0.368, 0.439]])
    y, u, v = cv2.split(cv2.transform(image, np.c_[weights, (16, 128, 128)]))
    if encoding in PACKED:
        even, odd, u, v = y[:, ::2], y[:, 1::2], u[:, ::2], v[:, ::2]
        return np.dstack([u, even, v, odd] if PACKED[encoding] == "uyvy" else [even, u, odd, v])
    if encoding == "nv24":
        return np.vstack([y, np.dstack([u, v]).reshape(-1, y.shape[1])])
    chroma = np.dstack([u, v] if encoding == "nv12" else [v, u])[::2, ::2]
    return np.vstack([y, chroma.reshape(len(chroma), -1)])
