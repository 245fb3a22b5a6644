"""How large a picture a viewer's link can carry without falling behind."""

from __future__ import annotations

import math
from bisect import bisect_left

from parallel_tracker.operator.console.pictures import SIDES

# A picture that takes longer than SLOW_S to cross the link is too large. One that takes less than
# FAST_S would still be in time at the next size, which has up to 2.25 times the bytes.
SLOW_S, FAST_S = 0.25, 0.08
FIRST_SIDE = 640


class Pace:
    """Chooses a picture size from the time that each message takes to be acknowledged."""

    def __init__(self) -> None:
        self.round_trip_s = 0.0
        """Of the last message."""
        self._latency_s = math.inf
        self._affordable = FIRST_SIDE

    def side(self, wanted: float, is_urgent: bool) -> int:
        """The size for a screen that is `wanted` pixels across. A still picture is not urgent."""
        enough = SIDES[min(bisect_left(SIDES, wanted), len(SIDES) - 1)]
        return min(enough, self._affordable) if is_urgent else enough

    def note(self, round_trip_s: float, side: int | None) -> None:
        """`side` is None for a message without a picture."""
        self.round_trip_s = round_trip_s
        # The quickest trip is the link's own delay, which smaller pictures would not shorten.
        self._latency_s = min(self._latency_s, round_trip_s)
        if side is not None:
            transfer_s = round_trip_s - self._latency_s
            step = SIDES.index(side) + (transfer_s < FAST_S) - (transfer_s > SLOW_S)
            self._affordable = SIDES[min(max(step, 0), len(SIDES) - 1)]
