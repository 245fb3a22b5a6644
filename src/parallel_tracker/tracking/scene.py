"""One frame as every track sees it, and the camera's motion between two of them."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Picture, image_size, thumbnail

# Enough to measure a shift to about a pixel of a 720p frame, in a tenth of a millisecond.
OUTLINE_SIZE = (128, 72)
# Phase correlation's peak is lower than this between unrelated pictures.
MIN_CORRELATION = 0.15
_WINDOW = cv2.createHanningWindow(OUTLINE_SIZE, cv2.CV_32F)

Outline = NDArray[np.float32]


class Scene:
    """A frame, with what is worked out about it once however many tracks ask."""

    def __init__(self, frame: Picture) -> None:
        self.frame = frame
        self.size = image_size(frame)
        self._shifts: list[tuple[Outline, NDArray[np.float64] | None]] = []

    @cached_property
    def outline(self) -> Outline:
        """A small grey picture that fades out at its edges. It is all that a track keeps."""
        grey = cv2.cvtColor(thumbnail(self.frame, OUTLINE_SIZE), cv2.COLOR_BGR2GRAY)
        return (grey - np.float32(cv2.mean(grey)[0])).astype(np.float32, copy=False) * _WINDOW

    def shift_since(self, earlier: Outline) -> NDArray[np.float64] | None:
        """How far the background has moved, in pixels. None if the pictures do not tell."""
        for outline, shift in self._shifts:
            if outline is earlier:
                return shift
        (right, down), correlation = cv2.phaseCorrelate(earlier, self.outline)
        shift = np.multiply((right, down), self.size) / OUTLINE_SIZE
        self._shifts.append((earlier, shift if correlation >= MIN_CORRELATION else None))
        return self._shifts[-1][1]
