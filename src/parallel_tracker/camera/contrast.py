"""From 16-bit samples to the 8 bits that the network reads.

Each mapping is made once for a whole frame, so a target looks the same in every crop of it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from parallel_tracker.camera.frames import Image

ToBytes: TypeAlias = Callable[[Image], Image]

# A frame's range is judged from about this many of its rows and columns.
SAMPLED_LINES = 64
# Grey values are cut into bands of equal area. The darkest and brightest half percent are left
# out, because they include the sensor's dead and stuck pixels.
BAND_EDGES = np.linspace(0.005, 0.995, 49)
# A band may count as this many times as wide as a narrow one (the lower quartile of the widths).
# That leaves an ordinary scene nearly linear, and closes the gap to a fire or to the cold sky.
MAX_BAND_RATIO = 3
# The range is never narrower than this many counts, so a flat scene's noise does not fill it.
MIN_RANGE = 32
# OpenCV's look-up is twice as fast as NumPy's.
_HAS_16_BIT_LUT = int(cv2.__version__.partition(".")[0]) >= 5
_LEVELS = np.arange(256, dtype=np.uint8)
_LEVEL_BORDERS = np.arange(0.5, 255) / 255


def grey_mapping(samples: Image) -> ToBytes:
    """For thermal and other grey images, whose scene fills a small part of the 16 bits.

    Something far hotter or colder than the rest takes grey levels in proportion to its area,
    whatever its temperature. Warmer is always brighter.
    """
    values = np.sort(_sparse(samples).astype(np.int32), axis=None)
    edges = values[(BAND_EDGES * len(values)).astype(int)].astype(float)
    widening = max(MIN_RANGE - (edges[-1] - edges[0]), 0) / 2
    edges[0] -= widening
    edges[-1] += widening
    widths = edges[1:] - edges[:-1]
    widest = max(MAX_BAND_RATIO * np.sort(widths)[len(widths) // 4], MIN_RANGE)
    brightness = np.concatenate([[0], np.minimum(widths, widest).cumsum()])
    # The table has one run of equal entries for each grey level.
    starts = np.ceil(np.interp(_LEVEL_BORDERS * brightness[-1], brightness, edges)).astype(int)
    runs = np.concatenate([[0], starts, [2**16]]).clip(0, 2**16)
    table = _LEVELS.repeat(runs[1:] - runs[:-1])
    if _HAS_16_BIT_LUT:
        return lambda part: cv2.LUT(np.require(part, np.uint16, "A"), table)
    return table.take


def colour_mapping(samples: Image) -> ToBytes:
    """Scale by the number of bits in use. Raising black, as for grey, would shift the colours."""
    # A fourth channel is alpha, which is full whatever the sensor's depth.
    gain = 255 / (2 ** max(int(_sparse(samples)[..., :3].max()).bit_length(), 8) - 1)
    return lambda part: cv2.convertScaleAbs(np.require(part, np.uint16, "A"), alpha=gain)


def _sparse(samples: Image) -> Image:
    # The stride is odd, so that it meets every colour of a Bayer pattern.
    stride = max(samples.shape[:2]) // SAMPLED_LINES | 1
    return samples[::stride, ::stride]
