"""The one owner of time: it turns stamps, gaps and dropouts into the seconds a target is unseen."""

from __future__ import annotations

import math
from collections import deque
from statistics import median_low

# Assumed until stamps say otherwise.
DEFAULT_PERIOD_S = 1 / 30
# The slowest camera is one of 0.5 Hz, with some jitter. A longer step is always a dropout.
MAX_PERIOD_S = 2.5
# A frame that is later than usual by more than this follows a dropout. A few skipped frames,
# as a busy computer causes, stay under it.
DROPOUT_S = 0.5
# The usual period is the median of this many, so that a dropout does not become it.
USUAL_OF = 5
# Cameras of 24 Hz and more are under this, with room for jitter.
HURRIED_PERIOD_S = 0.048


class Clock:
    """Follows a stream's stamps, which may be missing, repeated, coarse or out of order."""

    def __init__(self, stamp: float | None) -> None:
        self.frame_period = DEFAULT_PERIOD_S
        """Seconds from the frame before to this one."""
        self.period = DEFAULT_PERIOD_S
        """The same, but from the last frame that was not passed over."""
        self.has_jumped = False
        """Whether this frame's place in time is in doubt, as after a stamp that went backwards."""
        self.unseen_s = 0.0
        """Seconds without the target. This frame's own share is added by `miss`."""
        self._stamp = stamp if stamp is not None and math.isfinite(stamp) else None
        self._frames_since_stamp = 0
        self._periods: deque[float] = deque(maxlen=USUAL_OF)
        self._reported_gap_s = 0.0
        self._frame_s = self._passed_over_s = 0.0

    @property
    def is_hurried(self) -> bool:
        """Whether frames come so fast that each has time for only one pass of the network."""
        return self.frame_period < HURRIED_PERIOD_S

    def report_gap(self, seconds: float) -> None:
        """Say that this long passed without a usable frame. The next stamp may show it too."""
        self._reported_gap_s += seconds

    def tick(self, stamp: float | None) -> None:
        """Go to the next frame. A dropout before it counts as time unseen."""
        usual = median_low(self._periods or [DEFAULT_PERIOD_S])
        knows_rate = bool(self._periods)
        stamped = self._period_by(stamp, usual)
        reported, self._reported_gap_s = self._reported_gap_s, 0.0
        # The stamps and the report describe the same gap, so it is counted once.
        period = self.frame_period = max(stamped, reported)
        self.period, self._passed_over_s = self._passed_over_s + period, 0.0
        is_late = period > usual + DROPOUT_S
        if is_late and not (knows_rate or reported) and period <= MAX_PERIOD_S:
            # The first step cannot tell a slow camera from a dropout.
            self.has_jumped, is_late = True, False
        self._frame_s = min(usual, period) if is_late or reported else period
        self.unseen_s += period - self._frame_s

    def pass_over(self) -> None:
        """The network did not look at this frame, so the next `period` takes this one in."""
        self._passed_over_s = self.period

    def see(self) -> None:
        """This frame shows the target."""
        self.unseen_s = self._frame_s = 0.0

    def miss(self) -> None:
        """This frame does not show the target."""
        self.unseen_s += self._frame_s
        self._frame_s = 0.0

    def _period_by(self, stamp: float | None, usual: float) -> float:
        """A stamp that says nothing about the period gives the usual one."""
        self._frames_since_stamp += 1
        self.has_jumped = stamp is not None and not math.isfinite(stamp)
        if stamp is None or stamp == self._stamp or self.has_jumped:
            return usual
        last, frames = self._stamp, self._frames_since_stamp
        self._stamp, self._frames_since_stamp = stamp, 0
        if last is None or stamp < last:
            self.has_jumped = last is not None
            return usual
        # A clock that is coarser than the frame rate spans several frames with one step.
        period, uncounted = (stamp - last) / frames, stamp - last - (frames - 1) * usual
        follows_dropout = bool(self._periods) and uncounted > usual + DROPOUT_S
        if period <= MAX_PERIOD_S:
            self._periods.append(period)
        return uncounted if follows_dropout else period
