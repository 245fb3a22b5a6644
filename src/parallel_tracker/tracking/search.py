"""Where else in the frame to look: for a target that is unseen, or for a seen one's rivals."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.tracking.likeness import LikenessMap

# A look shows a target whole if it is within this many target sizes of the middle.
LOOK_REACH = 0.75
# A place that was looked at loses likeness: much that comes back with time, and a little for
# good. So the best places are looked at often, and every place in the end.
LOOK_PENALTY = 1.0
LASTING_PENALTY = 0.05
PENALTY_KEPT_PER_LOOK = 0.93
# A place whose likeness has risen this much since its last look may have something new in it.
NEWS = 0.2
# The map suits targets within this factor of the size that it was made for.
MAX_SCALE_CHANGE = 1.3
# What the expected place gains in likeness. It falls off with distance.
NEAR_BONUS = 0.3


class Search:
    """Ranks a frame's places by their likeness to a template, less the looks that they have had."""

    def __init__(self, frame_size: tuple[int, int], target_scale: float) -> None:
        self._frame_size, self._scale = frame_size, target_scale
        self._likeness = LikenessMap(frame_size, target_scale)
        self._penalty = np.zeros_like(self._likeness.values)
        self._lasting_penalty = np.zeros_like(self._penalty)
        self._when_looked_at = np.zeros_like(self._penalty)
        self._step = np.divide(frame_size, self._penalty.shape[::-1])
        self._camera_shift = np.zeros(2)

    def suits(self, frame_size: tuple[int, int], target_scale: float) -> bool:
        change = max(target_scale / self._scale, self._scale / target_scale)
        return frame_size == self._frame_size and change <= MAX_SCALE_CHANGE

    def advance(self, camera_shift: NDArray[np.float64]) -> None:
        self._camera_shift += camera_shift

    def renew(self, frame: Picture, template: Image) -> None:
        """Bring the likeness up to date, or a band of it if the map is large."""
        self._follow_camera()
        self._likeness.renew(frame, template)

    def next_place(self, expected: Box, reach: float, skip_expected: bool) -> Box:
        """The most promising place, which then counts as looked at."""
        self._follow_camera()
        likeness = self._likeness.values
        is_unchanged = likeness < self._when_looked_at + NEWS
        promise = likeness - (self._penalty + self._lasting_penalty) * is_unchanged
        height, width = promise.shape
        x, y = expected.centre / self._step
        spread = reach * self._scale / self._step[0]
        along_x, along_y = (
            np.exp(-0.5 * ((np.arange(count, dtype="f4") - float(at)) / float(spread)) ** 2)
            for count, at in ((width, x), (height, y))
        )
        promise += (NEAR_BONUS * along_y)[:, None] * along_x
        if skip_expected:
            promise[self._around(int(x), int(y), 1.0)] = -np.inf
        *_, (column, row) = cv2.minMaxLoc(promise)
        self._penalty *= PENALTY_KEPT_PER_LOOK
        shown = self._around(column, row, LOOK_REACH)
        self._penalty[shown] += LOOK_PENALTY
        self._lasting_penalty[shown] += LASTING_PENALTY
        self._when_looked_at[shown] = likeness[shown].max()
        x, y = (np.add((column, row), 0.5) * self._step).tolist()
        return Box.from_centre(x, y, expected.scale, expected.scale)

    def _around(self, column: int, row: int, sizes: float) -> tuple[slice, slice]:
        reach = round(sizes * self._scale / self._step[0])
        rows, columns = (slice(max(at - reach, 0), max(at + reach + 1, 0)) for at in (row, column))
        return rows, columns

    def _follow_camera(self) -> None:
        cells = np.round(self._camera_shift / self._step)
        if cells.any():
            self._camera_shift -= cells * self._step
            penalties = self._penalty, self._lasting_penalty, self._when_looked_at
            for values in (self._likeness.values, *penalties):
                values[:] = np.roll(values, cells.astype(int), (1, 0))
