"""The time between frames, from stamps that may be missing, repeated or out of order."""

from __future__ import annotations

# Assumed until stamps say otherwise.
DEFAULT_PERIOD_S = 1 / 30
# A longer step between stamps is a jump in time, not a frame rate.
MAX_PERIOD_S = 1.0


class Clock:
    def __init__(self, stamp: float | None) -> None:
        self.period = DEFAULT_PERIOD_S
        self._stamp = stamp

    def tick(self, stamp: float | None) -> bool:
        """Go to the next frame, and return whether time jumped. A bad stamp keeps the period."""
        step = 0.0 if stamp is None or self._stamp is None else stamp - self._stamp
        self._stamp = stamp
        if 0 < step <= MAX_PERIOD_S:
            self.period = step
            return False
        return step != 0
