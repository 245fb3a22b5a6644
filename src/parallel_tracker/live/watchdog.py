"""Decides when boxes are overdue, because the camera has stopped or the engine has hung."""

from __future__ import annotations

from collections import deque

from parallel_tracker.tracking.clock import MAX_PERIOD_S

# How often the boxes say LOST while they are overdue, and how often that should be looked into.
HEARTBEAT_S, WATCH_PERIOD_S = 0.5, 0.1
# The camera's period is the upper quartile of this many. One dropout then does not become it, and
# a camera that sends its images in pairs is not late between them.
PERIODS_KEPT = 8
# After this many heartbeats on one image, which is half a minute, the engine will not come back.
MAX_HUNG_HEARTBEATS = 60


class Watchdog:
    """Learns a camera's pace, and times each box against it. Times are monotonic."""

    def __init__(self) -> None:
        self.period_s = MAX_PERIOD_S
        """The camera's usual time between images. Until that is known, the slowest camera's."""
        self.busy_since: float | None = None
        """When the tracking thread took up the image that it is on."""
        self._periods: deque[float] = deque(maxlen=PERIODS_KEPT)
        self._arrived_at: float | None = None
        self._answered_at: float | None = None
        self._beaten_at = -HEARTBEAT_S
        self._hung_beats = 0

    def arrived(self, now: float) -> None:
        last, self._arrived_at = self._arrived_at, now
        if last is not None and now - last <= MAX_PERIOD_S:
            self._periods.append(now - last)
            self.period_s = sorted(self._periods)[3 * len(self._periods) // 4]

    def begin(self, now: float) -> None:
        """The tracking thread takes up a usable image."""
        self.busy_since, self._hung_beats = now, 0
        if self._answered_at is None:
            self._answered_at = now

    def answered(self, now: float) -> None:
        """That image's boxes are out."""
        self.busy_since, self._answered_at = None, now

    def is_too_long(self, seconds: float, timeout_s: float) -> bool:
        """Whether a wait is longer than the camera's period by more than a timeout, if any."""
        return 0 < timeout_s < seconds - self.period_s

    def is_overdue(self, now: float, timeout_s: float) -> bool:
        return self._answered_at is not None and self.is_too_long(
            now - self._answered_at, timeout_s
        )

    def beat(self, now: float, timeout_s: float) -> bool:
        """Whether a heartbeat is due. Raises once the engine has hung for good."""
        is_due = now - self._beaten_at >= HEARTBEAT_S - WATCH_PERIOD_S / 2
        if not (is_due and self.is_overdue(now, timeout_s)):
            return False
        self._beaten_at = now
        # Counted in heartbeats, so that a process which was only suspended goes on.
        self._hung_beats += self.busy_since is not None
        if self._hung_beats > MAX_HUNG_HEARTBEATS:
            raise RuntimeError("the engine has hung, and needs a new process")
        return True
