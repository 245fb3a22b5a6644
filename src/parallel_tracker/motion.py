"""Where the target is expected next, and for how long it has been unseen."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.clock import Clock
from parallel_tracker.crops import CELL_SIZE, SEARCH_SIZE

# How long a prediction is worth following: long enough to pass a tree or a building.
COAST_S = 2.0
# Time constants of the filters. Velocity spans several frames so that box noise cancels.
VELOCITY_SMOOTHING_S = 0.3
SIZE_SMOOTHING_S = 0.1
# The prior's deviation in crop pixels, of which the target has 64, and its growth while unseen.
PRIOR_DEVIATION_PX = 32.0
PRIOR_GROWTH_PX_PER_S = 100.0
# Below this a crop holds too few real pixels to measure a size from.
MIN_SIDE_PX = 4.0

_ALONG = np.arange(CELL_SIZE / 2, SEARCH_SIZE, CELL_SIZE, dtype=np.float32) - SEARCH_SIZE / 2
_SQUARED_DISTANCE = _ALONG**2 + _ALONG[:, None] ** 2
NO_PRIOR = np.zeros(_SQUARED_DISTANCE.shape, np.float32)


class Motion:
    """A constant-velocity model of a box inside a frame."""

    def __init__(self, box: Box, frame_size: tuple[int, int], stamp: float | None) -> None:
        self.box = box
        self.unseen_s = 0.0
        self._frame_size = frame_size
        self._clock = Clock(stamp)
        self._velocity = (0.0, 0.0)
        self._steady_scale = box.scale

    @property
    def search_box(self) -> Box:
        """Where to look next. Its scale is smoothed, so one bad box cannot zoom the search."""
        return Box.from_centre(*self.box.centre, self._steady_scale, self._steady_scale)

    @property
    def is_lost(self) -> bool:
        return self.unseen_s > COAST_S

    def advance(self, frame_size: tuple[int, int], stamp: float | None) -> None:
        """Move on to the next frame."""
        if self._clock.tick(stamp):
            self._velocity = (0.0, 0.0)
        if frame_size != self._frame_size:
            (width, height), (old_width, old_height) = frame_size, self._frame_size
            self.box = self.box.scaled(width / old_width, height / old_height)
            self._frame_size, self._velocity = frame_size, (0.0, 0.0)
            self._steady_scale = self.box.scale

    def prior(self) -> NDArray[np.float32]:
        """A log-weight for each cell of a search region centred on `box`."""
        deviation = PRIOR_DEVIATION_PX + PRIOR_GROWTH_PX_PER_S * self.unseen_s
        return _SQUARED_DISTANCE / np.float32(-2 * deviation**2)

    def observe(self, seen: Box) -> None:
        """Take in a box that the target was seen in."""
        x, y = seen.centre
        if self.unseen_s == 0:
            last_x, last_y = self.box.centre
            self._velocity = (
                self._smooth(
                    self._velocity[0], (x - last_x) / self._clock.period, VELOCITY_SMOOTHING_S
                ),
                self._smooth(
                    self._velocity[1], (y - last_y) / self._clock.period, VELOCITY_SMOOTHING_S
                ),
            )
        self.unseen_s = 0.0
        self._place(x, y, seen.width, seen.height)
        self._steady_scale = self._smooth(self._steady_scale, self.box.scale, SIZE_SMOOTHING_S)

    def coast(self, hint: Box | None = None) -> None:
        """Go on without the target. The size is frozen, so a covered lens cannot grow the box."""
        self.unseen_s += self._clock.period
        if self.is_lost:
            self._velocity = (0.0, 0.0)
            return
        expected = hint or self.box.shifted(*(v * self._clock.period for v in self._velocity))
        self._place(*expected.centre, self.box.width, self.box.height)

    def _smooth(self, old: float, new: float, time_constant: float) -> float:
        return new + (old - new) * math.exp(-self._clock.period / time_constant)

    def _place(self, x: float, y: float, width: float, height: float) -> None:
        frame_width, frame_height = self._frame_size
        self.box = Box.from_centre(
            min(max(x, 0.0), frame_width),
            min(max(y, 0.0), frame_height),
            min(max(width, MIN_SIDE_PX), frame_width),
            min(max(height, MIN_SIDE_PX), frame_height),
        )
