"""The time between frames, from stamps that may be missing, repeated or out of order."""

from __future__ import annotations

from collections import deque
from statistics import median_low

# Assumed until stamps say otherwise.
DEFAULT_PERIOD_S = 1 / 30
# A longer step between stamps is a jump in time, not a frame rate.
MAX_PERIOD_S = 1.0
# The usual period is the median of this many, so that a dropout does not become it.
USUAL_OF = 5


class Clock:
    def __init__(self, stamp: float | None) -> None:
        self.period = DEFAULT_PERIOD_S
        self._stamp = stamp
        self._frames_since_stamp = 0
        self._periods: deque[float] = deque(maxlen=USUAL_OF)

    def tick(self, stamp: float | None) -> bool:
        """Go to the next frame; return whether time jumped. A bad stamp gets the usual period."""
        self._frames_since_stamp += 1
        self.period = median_low(self._periods or [DEFAULT_PERIOD_S])
        if stamp is None or stamp == self._stamp:
            return False
        last, frames = self._stamp, self._frames_since_stamp
        self._stamp, self._frames_since_stamp = stamp, 0
        if last is None:
            return False
        # A clock that is coarser than the frame rate spans several frames with one step.
        period = (stamp - last) / frames
        if not 0 < period <= MAX_PERIOD_S:
            return True
        self.period = period
        self._periods.append(period)
        return False
