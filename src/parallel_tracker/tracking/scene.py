"""One frame as every track sees it, and the camera's motion between two of them."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Picture, image_size, thumbnail

# Enough to measure a shift to a few pixels of a 720p frame, in a tenth of a millisecond.
OUTLINE_SIZE = (128, 72)
# Fine detail aliases in so small a picture, and shifts unevenly where there is parallax or water.
# So it is blurred by this many of its pixels, and the peak is where most of the picture agrees.
BLUR_PX = 1.06
# The peak is 1 for a pure shift, and lower than this between unrelated pictures.
MIN_CORRELATION = 0.3
_WINDOW = cv2.createHanningWindow(OUTLINE_SIZE, cv2.CV_32F)
_FREQUENCIES = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, OUTLINE_SIZE)))[..., None]
_BLUR = np.exp(-2 * (np.pi * BLUR_PX * _FREQUENCIES) ** 2).astype(np.float32)
_BLUR /= np.sqrt(np.square(_BLUR).mean())

Outline = NDArray[np.float32]


class Scene:
    """A frame, with what is worked out about it once however many tracks ask."""

    def __init__(self, frame: Picture) -> None:
        self.frame = frame
        self.size = image_size(frame)

    @cached_property
    def outline(self) -> Outline:
        """The phases of a small grey picture's spectrum. It is all that a track keeps.

        `cv2.phaseCorrelate` would work out both frames' again each time, at thrice the cost.
        """
        grey = cv2.cvtColor(thumbnail(self.frame, OUTLINE_SIZE), cv2.COLOR_BGR2GRAY)
        faded = (grey.astype(np.float32) - cv2.mean(grey)[0]) * _WINDOW
        spectrum = cv2.dft(faded, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)
        return (spectrum * (_BLUR / (np.abs(spectrum) + 1e-3))).view(np.float32)

    def shift_since(self, earlier: Outline) -> NDArray[np.float64] | None:
        """How far the background has moved, in pixels. None if the pictures do not tell."""
        product = cv2.mulSpectrums(self.outline, earlier, 0, conjB=True)
        correlation = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
        _, peak, _, (column, row) = cv2.minMaxLoc(correlation)
        if peak < MIN_CORRELATION:
            return None
        # The correlation wraps around at its edges.
        shift = []
        lines = correlation[row], correlation[:, column]
        for at, line, side in zip((column, row), lines, self.size, strict=True):
            place = at + summit(*line.take((at - 1, at, at + 1), mode="wrap").tolist())
            shift.append(((place / len(line) + 0.5) % 1 - 0.5) * side)
        return np.array(shift)


def summit(before: float, peak: float, after: float) -> float:
    """Where a parabola through three values is highest, in steps from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)
