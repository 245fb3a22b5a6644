"""Showing the picker squares of a frame, at a cost that the frame's size does not set."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture, image_size, thumbnail
from parallel_tracker.model.crops import Window, crop
from parallel_tracker.model.picker import CROP_SIZE, Picker, Proposals

# Wide views are cut from one thumbnail with this longer side.
OVERVIEW_PX = 960
# A thumbnail aliases, so a view reads it only if it averages this many of its pixels each way.
MIN_OVERVIEW_STEP = 2.0
# A view whose levels deviate less than this is blank. The picker guesses at a burnt-out one.
MIN_CONTRAST = 0.75


def window_at(centre: tuple[float, float], side: float) -> Window:
    return Window(centre[0] - side / 2, centre[1] - side / 2, side, CROP_SIZE)


def view_of(frame: Picture, window: Window) -> Image:
    """A crop. Beyond the frame it has its own mean colour, or a blank corner would stand out."""
    image = crop(frame, window)
    shown = window.to_crop(Box(0, 0, *image_size(frame))).clipped(CROP_SIZE, CROP_SIZE)
    left, top, right, bottom = map(round, shown.corners)
    inside = image[top:bottom, left:right]
    if inside.size in (0, image.size):
        return image
    borders = top, CROP_SIZE - bottom, left, CROP_SIZE - right
    return cv2.copyMakeBorder(inside, *borders, cv2.BORDER_CONSTANT, value=cv2.mean(inside))


class Views:
    """One frame, as the picker sees it."""

    def __init__(self, frame: Picture, picker: Picker) -> None:
        self._frame, self._picker = frame, picker
        self.size = image_size(frame)
        self._shrink = min(OVERVIEW_PX / max(self.size), 1.0)

    def propose(self, windows: Sequence[Window], mirrored: Sequence[bool] = ()) -> Proposals:
        """Boxes in the frame's pixels and inside it. A mirrored view gives a second opinion."""
        flips = np.array(mirrored or [False] * len(windows))
        crops = [self._crop(window) for window in windows]
        corners, ratings = self._picker.propose(
            [each[:, ::-1] if flip else each for each, flip in zip(crops, flips, strict=True)]
        )
        ratings[[cv2.meanStdDev(each)[1].max() < MIN_CONTRAST for each in crops]] = 0
        corners[flips, :, ::2] = CROP_SIZE - corners[flips, :, 2::-2]
        steps = np.array([window.step for window in windows])[:, None, None]
        origins = np.array([(window.left, window.top) * 2 for window in windows])[:, None]
        return Proposals((origins + steps * corners).clip(0, self.size * 2), ratings)

    def _crop(self, window: Window) -> Image:
        if window.step * self._shrink < MIN_OVERVIEW_STEP:
            return view_of(self._frame, window)
        left, top, side = (self._shrink * each for each in window[:3])
        return view_of(self._overview, Window(left, top, side, CROP_SIZE))

    @cached_property
    def _overview(self) -> Image:
        width, height = (max(round(self._shrink * side), 1) for side in self.size)
        return thumbnail(self._frame, (width, height))
