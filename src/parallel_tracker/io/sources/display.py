"""A video's frames as a player shows them, which is what users draw their box on."""

from __future__ import annotations

import struct
from typing import NamedTuple

import av
import cv2
import numpy as np

from parallel_tracker.camera.frames import Image
from parallel_tracker.camera.pixel_formats import FORMATS, check_size, view_samples

# Scaling a video to even sides leaves pixels that are this near to square. They count as square.
SQUARE_TOLERANCE = 0.01


class Display(NamedTuple):
    """What a player does to the stored picture, in this order."""

    stretch: float
    """The factor on the width, for pixels that are not square."""
    transposes: bool
    mirrors_columns: bool
    mirrors_rows: bool

    @classmethod
    def of(cls, stream: av.VideoStream, first: av.VideoFrame) -> Display:
        stretch = float(stream.sample_aspect_ratio or 1)
        if abs(stretch - 1) <= SQUARE_TOLERANCE:
            stretch = 1
        # The matrix shows the stored pixel (x, y) at (a x + c y, b x + d y).
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else struct.unpack_from("5i", matrix)
        if abs(b) > abs(a):
            return cls(stretch, True, c < 0, b < 0)
        return cls(stretch, False, a < 0, d < 0)

    def show(self, frame: av.VideoFrame) -> Image:
        width = round(frame.width * self.stretch)
        check_size(width, frame.height)
        pixels = _pixels(frame)
        if width != frame.width:
            pixels = cv2.resize(pixels, (width, frame.height))
        if self.transposes:
            pixels = cv2.transpose(pixels)
        if self.mirrors_columns:
            pixels = cv2.flip(pixels, 1)
        if self.mirrors_rows:
            pixels = cv2.flip(pixels, 0)
        return np.ascontiguousarray(pixels)


def _pixels(frame: av.VideoFrame) -> Image:
    if frame.format.name.startswith(("gray14", "gray16")):
        # FFmpeg would keep the top 8 bits, in which a thermal scene is almost flat.
        counts = frame.to_ndarray(format="gray16le")
        return view_samples(np.atleast_3d(counts), FORMATS["mono16"])[:, :]
    return frame.to_ndarray(format="bgr24")
