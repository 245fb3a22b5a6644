"""Where the target is expected next, and for how long it has been unseen."""

from __future__ import annotations

import math

import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import has_same_aspect
from parallel_tracker.tracking.clock import MAX_PERIOD_S, Clock

# How long a prediction is worth following: long enough to pass a tree or a pole.
COAST_S = 1.0
# Time constants. Velocity spans a few frames so that box noise cancels. Size is slow, since a
# box that changes fast has swallowed a neighbour or shrunk to what a cover leaves.
VELOCITY_SMOOTHING_S = 0.2
SIZE_SMOOTHING_S = 0.5
# The network leans towards the scale that it is shown, so a slight bias would grow without end.
# The scale of its crops is therefore slower still, but never lags by more than this in log scale.
SCALE_SMOOTHING_S = 3.0
MAX_SCALE_LAG = 0.3
# How far, in log scale, a side may be from its smoothed length for the box to be trusted.
STEADY_SIZE_CHANGE = 0.45
# The deviation of the expected place in target sizes, and its growth with the time unseen.
DEVIATION = 0.3
DEVIATION_GROWTH_PER_S = 1.0
# Below this a crop holds too few real pixels to measure a size from.
MIN_SIDE_PX = 4.0


class Motion:
    """A constant-velocity model of a box inside a frame."""

    def __init__(self, box: Box, frame_size: tuple[int, int], stamp: float | None) -> None:
        self.box = box
        self.unseen_s = 0.0
        self._frame_size = frame_size
        self._clock = Clock(stamp)
        self._has_jumped = False
        self._velocity = np.zeros(2)
        self._log_size = np.log(box[2:])
        self._scale_lag = 0.0

    @property
    def period(self) -> float:
        return self._clock.period

    @property
    def is_lost(self) -> bool:
        return self.unseen_s > COAST_S

    @property
    def has_gap(self) -> bool:
        """Whether this frame does not simply follow one in which the target was seen."""
        return self.unseen_s > 0 or self._has_jumped

    @property
    def is_measured(self) -> bool:
        """Whether `box` is the network's, and not a prediction."""
        return not self.unseen_s

    @property
    def steady_box(self) -> Box:
        """`box` at its smoothed size, so that one bad box spoils neither search nor template."""
        return Box.from_centre(*self.box.centre, *np.exp(self._log_size - self._scale_lag).tolist())

    @property
    def is_steady(self) -> bool:
        return bool(np.abs(np.log(self.box[2:]) - self._log_size).max() < STEADY_SIZE_CHANGE)

    @property
    def expected_box(self) -> Box:
        return self._in_frame(self.steady_box.shifted(*(self._velocity * self.period).tolist()))

    @property
    def deviation(self) -> float:
        """Of the target's distance from `expected_box`, in target sizes."""
        gap_s = MAX_PERIOD_S if self._has_jumped else self.period
        return DEVIATION + DEVIATION_GROWTH_PER_S * (self.unseen_s + gap_s)

    def advance(self, frame_size: tuple[int, int], stamp: float | None) -> None:
        """Move on to the next frame."""
        self._has_jumped = self._clock.tick(stamp)
        if self._has_jumped:
            self._velocity.fill(0)
        if frame_size != self._frame_size:
            # Camera modes of another aspect mostly keep the width of the view and crop its height.
            zoom = frame_size[0] / self._frame_size[0]
            shift = (frame_size[1] - zoom * self._frame_size[1]) / 2
            if not has_same_aspect(frame_size, self._frame_size):
                self.unseen_s += 2 * COAST_S
            self._log_size += math.log(zoom)
            self._velocity.fill(0)
            self._frame_size = frame_size
            self.box = self._in_frame(self.box.scaled(zoom).shifted(0, shift))

    def observe(self, seen: Box) -> None:
        """Take in a box that the target was seen in."""
        last, self.box = self.box, self._in_frame(seen)
        if self.unseen_s == 0 and self.is_steady:
            velocity = np.subtract(self.box.centre, last.centre) / self.period
            self._velocity += self._share(VELOCITY_SMOOTHING_S) * (velocity - self._velocity)
        growth = self._share(SIZE_SMOOTHING_S) * (np.log(self.box[2:]) - self._log_size)
        self._log_size += growth
        lag = (self._scale_lag + float(growth.mean())) * (1 - self._share(SCALE_SMOOTHING_S))
        self._scale_lag = min(max(lag, -MAX_SCALE_LAG), MAX_SCALE_LAG)
        self.unseen_s = 0.0

    def coast(self, best: Box, is_hint: bool) -> None:
        """Go on without the target. The size is frozen, so a covered lens cannot grow the box."""
        self.unseen_s += self.period
        if self.is_lost:
            self._velocity.fill(0)
        else:
            centre = (best if is_hint else self.expected_box).centre
            self.box = self._in_frame(Box.from_centre(*centre, *self.box[2:]))

    def _share(self, time_constant: float) -> float:
        """What this frame counts for in a running mean."""
        return -math.expm1(-self.period / time_constant)

    def _in_frame(self, box: Box) -> Box:
        (x, y), (frame_width, frame_height) = box.centre, self._frame_size
        return Box.from_centre(
            min(max(x, 0.0), frame_width),
            min(max(y, 0.0), frame_height),
            min(max(box.width, MIN_SIDE_PX), frame_width),
            min(max(box.height, MIN_SIDE_PX), frame_height),
        )


class NoMotion(Motion):
    """As in the paper: the box is always the network's best, and the next search is around it."""

    @property
    def is_measured(self) -> bool:
        return True

    @property
    def steady_box(self) -> Box:
        return super().steady_box if self.unseen_s else self.box

    @property
    def expected_box(self) -> Box:
        return self.box

    @property
    def deviation(self) -> float:
        return math.inf

    def coast(self, best: Box, is_hint: bool) -> None:
        self.unseen_s += self.period
        self.box = self._in_frame(best)
