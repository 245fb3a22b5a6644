"""A rough map of where a frame looks like a template, for a fraction of the network's cost."""

from __future__ import annotations

import math
from itertools import cycle, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture, shrunk
from parallel_tracker.model.crops import TARGET_PX, TEMPLATE_SIZE, template_box

# The target's scale in the map. Less blurs lookalikes together, and more is upset by a turn.
MAP_TARGET_PX = 10.0
# Bounds the map for a small target in a large frame, and the part of it renewed in one frame.
MAX_MAP_PIXELS = 480 * 270
MAX_BAND_PIXELS = MAX_MAP_PIXELS // 3
# The pattern takes in the target's outline.
PATTERN_CONTEXT = 1.3
# Colour survives the turn that spoils a pattern.
COLOUR_WEIGHT = 1.5
# When the light has changed both, the target is still a patch of detail in plainer surroundings.
DETAIL_WEIGHT = 0.5
# Detail fainter than about this many grey levels is noise.
FAINT_DETAIL = 4.0
# A colour counts half if it is this many times commoner in the target than in the frame.
COLOUR_RARITY = 8


class LikenessMap:
    """For a target of `target_scale` frame pixels. A large map is renewed a band at a time."""

    def __init__(self, frame_size: tuple[int, int], target_scale: float) -> None:
        width, height = frame_size
        zoom = min(MAP_TARGET_PX / target_scale, math.sqrt(MAX_MAP_PIXELS / (width * height)))
        self.values = np.full((math.ceil(height * zoom), math.ceil(width * zoom)), -1, "f4")
        """From about 0 to 3, and -1 where nothing has been worked out yet."""
        self._template_zoom = target_scale * zoom / TARGET_PX
        bands = math.ceil(width * height * zoom**2 / MAX_BAND_PIXELS - 0.01)
        edges = np.linspace(0, len(self.values), max(bands, 1) + 1).astype(int).tolist()
        self._bands = cycle(pairwise(edges))
        # The latest template, and its pattern and its inside at the map's scale.
        self._template: Image | None = None
        self._cuts: list[Image] = []

    def renew(self, frame: Picture, template: Image) -> None:
        if template is not self._template:
            box, zoom = template_box(template), self._template_zoom
            self._template = template
            self._cuts = [_cut(template, box, each, zoom) for each in (PATTERN_CONTEXT, 0.9)]
        (pattern, inside), (height, width) = self._cuts, self.values.shape
        first, last = next(self._bands)
        # With the rows that a pattern on the band's edge covers.
        top, bottom = max(first - len(pattern), 0), min(last + len(pattern), height)
        step = frame.shape[0] / height
        small = shrunk(
            frame, (width, bottom - top), slice(int(top * step), math.ceil(bottom * step))
        )
        grey, grey_pattern = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (small, pattern))
        band = _pattern_match(grey, grey_pattern) + COLOUR_WEIGHT * _colour_match(small, inside)
        band += DETAIL_WEIGHT * _lone_detail(grey, math.isqrt(inside.size // 3) | 1)
        self.values[first:last] = band[first - top : last - top]


def _cut(template: Image, box: Box, context: float, zoom: float) -> Image:
    """The box and its context at the map's scale, with odd sides so that it has a middle."""
    width, height = (min(max(round(side * context), 1), TEMPLATE_SIZE) for side in box[2:])
    part = cv2.getRectSubPix(template[..., :3], (width, height), (TEMPLATE_SIZE / 2 - 0.5,) * 2)
    size = [max(int(side * zoom) | 1, 3) for side in (width, height)]
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA)


def _pattern_match(image: Image, pattern: Image) -> NDArray[np.float32]:
    rows, columns = pattern.shape[0] // 2, pattern.shape[1] // 2
    padded = cv2.copyMakeBorder(image, rows, rows, columns, columns, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.matchTemplate(padded, pattern, cv2.TM_CCOEFF_NORMED), np.float32)


def _lone_detail(grey: Image, side: int) -> NDArray[np.float32]:
    """How much more detail a square of `side` holds than its surroundings do."""
    levels = grey.astype(np.float32)
    detail = cv2.absdiff(levels, cv2.blur(levels, (side, side)))
    inside, around = (cv2.blur(detail, (each, each)) for each in (side, 3 * side))
    return np.asarray((inside - around) / (around + FAINT_DETAIL), np.float32)


def _colour_match(image: Image, target: Image) -> NDArray[np.float32]:
    """How much more of the target's own colours a box holds than its surroundings do."""
    bins, target_bins = _colour_bins(image), _colour_bins(target)
    in_target, in_image = (
        np.bincount(each.ravel(), minlength=16**3) / each.size for each in (target_bins, bins)
    )
    weights = in_target / (in_target + COLOUR_RARITY * in_image + 1e-6)
    pixels = weights.astype(np.float32).take(bins)
    height, width = target_bins.shape
    around = cv2.blur(pixels, (2 * width + 1, 2 * height + 1))
    return np.asarray(cv2.blur(pixels, (width, height)) - around, np.float32)


def _colour_bins(image: Image) -> NDArray[np.uint16]:
    """16 levels of each channel."""
    blue, green, red = (plane.astype(np.uint16) for plane in cv2.split(image >> 4))
    return np.asarray(blue << 8 | green << 4 | red, np.uint16)
