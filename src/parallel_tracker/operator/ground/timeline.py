"""The recent samples of a changing quantity, read at the moment when an image was taken."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parallel_tracker.errors import TrackerError
from parallel_tracker.operator.ground.rotations import Vector

# Two seconds of a 1 kHz source, which is longer than any image waits for its pose.
MAX_SAMPLES = 2000
# A vehicle can do too much in a longer gap for a straight line to bridge it.
MAX_GAP_S = 0.5
# A reading may lie this far past the newest sample, so that a fast source adds no wait.
MAX_REACH_S = 0.04
# A rate is taken over at least this long, so that the samples' noise does not swamp it.
RATE_SPAN_S = 0.1
# A sample that is further back than this is from a clock that has restarted, not merely late.
RESTART_S = 1.0
# A quaternion whose length is further from 1 was never filled in.
MAX_LENGTH_ERROR = 0.1
# No real position in metres is this large, and the squares of far larger numbers would overflow.
MAX_VALUE = 1e9


class NoPoseError(TrackerError):
    """The camera's pose is not known for an image."""

    def __init__(self, cause: str, behind_s: float = 0.0) -> None:
        super().__init__(cause)
        self.behind_s = behind_s
        """How far the newest sample is behind the image. Zero if no later one would help."""


class Reading(NamedTuple):
    """A quantity at one moment."""

    value: Vector
    rate: Vector
    doubt_s2: float
    """Multiply this by an acceleration to get the error of reading between two samples."""


class Timeline:
    """Interpolates a vector or a quaternion between its samples."""

    def __init__(self, name: str, is_rotation: bool = False) -> None:
        """`name` is what errors call the quantity."""
        self._name, self._is_rotation = name, is_rotation
        self._times: deque[float] = deque(maxlen=MAX_SAMPLES)
        self._values: deque[Vector] = deque(maxlen=MAX_SAMPLES)

    def add(self, time: float, numbers: Sequence[float] | Vector) -> None:
        """A sample that is late, or that cannot be true, is passed over."""
        length = math.hypot(*numbers)
        if not (abs(length - 1) < MAX_LENGTH_ERROR if self._is_rotation else length < MAX_VALUE):
            return
        if self._times and time <= self._times[-1]:
            if self._times[-1] - time < RESTART_S:
                return
            self.clear()
        value = np.array(numbers, float)
        # A quaternion and its negative are one rotation, and only the nearer one interpolates.
        if self._is_rotation and self._values and value @ self._values[-1] < 0:
            value = -value
        self._times.append(time)
        self._values.append(value)

    def clear(self) -> None:
        self._times.clear()
        self._values.clear()

    def at(self, time: float) -> Reading:
        times, values = self._times, self._values
        after = self._first_from(time)
        is_past_newest = after == len(times)
        after = min(after, len(times) - 1)
        earlier = max(bisect_left(times, times[after] - RATE_SPAN_S) - 1, 0)
        span_s = times[after] - times[earlier]
        rate = (values[after] - values[earlier]) / (span_s or 1.0)
        # Past the newest sample, the line runs through the two that gave the rate.
        before = earlier if is_past_newest else max(after - 1, 0)
        value, ahead_s = values[after], time - times[after]
        if before != after:
            value = value + (value - values[before]) * (ahead_s / (times[after] - times[before]))
        if self._is_rotation:
            value = value / math.hypot(*value)
        return Reading(value, rate, abs(ahead_s * (time - times[before])) / 2)

    def _first_from(self, time: float) -> int:
        """The index of the first sample that is not before `time`, if it can be read there."""
        times, name = self._times, self._name
        if not times:
            raise NoPoseError(f"no usable {name} has arrived", math.inf)
        if (behind_s := time - times[-1]) > MAX_REACH_S:
            raise NoPoseError(
                f"the {name} is stale: the newest is {behind_s:.1f} s older than the image",
                behind_s,
            )
        if (ahead_s := times[0] - time) > MAX_REACH_S:
            raise NoPoseError(f"the oldest {name} is {ahead_s:.1f} s newer than the image")
        after = bisect_left(times, time)
        if 0 < after < len(times):
            gap_s, left_s = times[after] - times[after - 1], times[after] - time
            if gap_s > MAX_GAP_S and min(left_s, gap_s - left_s) > MAX_REACH_S:
                raise NoPoseError(f"the {name} is stale: {gap_s:.1f} s passed between two of them")
        return after
