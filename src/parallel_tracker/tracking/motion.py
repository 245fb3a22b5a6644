"""Where the target is expected next."""

from __future__ import annotations

import math

import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import has_same_aspect
from parallel_tracker.model.network import Candidate
from parallel_tracker.tracking.clock import Clock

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
# A jump in time is taken to have lasted this long.
JUMP_S = 1.0
# Below this a crop holds too few real pixels to measure a size from.
MIN_SIDE_PX = 4.0


class Motion:
    """A constant-velocity model of a box inside a frame."""

    def __init__(self, box: Box, frame_size: tuple[int, int], clock: Clock) -> None:
        self.box = box
        self._frame_size = frame_size
        self._clock = clock
        self._velocity = np.zeros(2)
        self._log_size = np.log(box[2:])
        self._scale_lag = 0.0

    @property
    def steady_box(self) -> Box:
        """`box` at its smoothed size, so that one bad box spoils neither search nor template."""
        return Box.from_centre(*self.box.centre, *np.exp(self._log_size - self._scale_lag).tolist())

    @property
    def is_steady(self) -> bool:
        return bool(np.abs(np.log(self.box[2:]) - self._log_size).max() < STEADY_SIZE_CHANGE)

    @property
    def expected_box(self) -> Box:
        shift = self._velocity * self._clock.period
        return self._in_frame(self.steady_box.shifted(*shift.tolist()))

    @property
    def deviation(self) -> float:
        """Of the target's distance from `expected_box`, in target sizes."""
        gap_s = JUMP_S if self._clock.has_jumped else self._clock.period
        return DEVIATION + DEVIATION_GROWTH_PER_S * (self._clock.unseen_s + gap_s)

    def is_new_view(self, frame_size: tuple[int, int]) -> bool:
        """Whether frames of this size are not simply the last ones rescaled."""
        return not has_same_aspect(frame_size, self._frame_size)

    def advance(self, frame_size: tuple[int, int]) -> None:
        """Move on to the next frame, once the clock has."""
        if self._clock.has_jumped:
            self._velocity.fill(0)
        if frame_size != self._frame_size:
            # Camera modes of another aspect mostly keep the width of the view and crop its height.
            zoom = frame_size[0] / self._frame_size[0]
            shift = (frame_size[1] - zoom * self._frame_size[1]) / 2
            self._log_size += math.log(zoom)
            self._velocity.fill(0)
            self._frame_size = frame_size
            self.box = self._in_frame(self.box.scaled(zoom).shifted(0, shift))

    def observe(self, seen: Box, follows_on: bool = True) -> None:
        """Take in a box that the target was seen in. After a gap it says nothing of velocity."""
        last, self.box = self.box, self._in_frame(seen)
        if follows_on and self.is_steady:
            velocity = np.subtract(self.box.centre, last.centre) / self._clock.period
            self._velocity += self._share(VELOCITY_SMOOTHING_S) * (velocity - self._velocity)
        growth = self._share(SIZE_SMOOTHING_S) * (np.log(self.box[2:]) - self._log_size)
        self._log_size += growth
        lag = (self._scale_lag + float(growth.mean())) * (1 - self._share(SCALE_SMOOTHING_S))
        self._scale_lag = min(max(lag, -MAX_SCALE_LAG), MAX_SCALE_LAG)

    def coast(self, best: Candidate | None, least_hint: float, is_lost: bool) -> None:
        """Go on without the target. The size is frozen, so a covered lens cannot grow the box."""
        if is_lost:
            self._velocity.fill(0)
        else:
            place = best.box if best and best.confidence >= least_hint else self.expected_box
            self.box = self._in_frame(Box.from_centre(*place.centre, *self.box[2:]))

    def _share(self, time_constant: float) -> float:
        """What this frame counts for in a running mean."""
        return -math.expm1(-self._clock.period / time_constant)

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
    def steady_box(self) -> Box:
        return super().steady_box if self._clock.unseen_s else self.box

    @property
    def expected_box(self) -> Box:
        return self.box

    @property
    def deviation(self) -> float:
        return math.inf

    def coast(self, best: Candidate | None, least_hint: float, is_lost: bool) -> None:
        if best:
            self.box = self._in_frame(best.box)
