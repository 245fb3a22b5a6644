"""When the gimbal follows the target, and when it is stopped."""

from __future__ import annotations

import math
from collections.abc import Callable

from parallel_tracker.operator.ground.poses import Attitude
from parallel_tracker.operator.ground.rotations import pitch_and_yaw
from parallel_tracker.operator.ground.views import NO_BEARING, View, WaitingViews
from parallel_tracker.operator.mavlink.aim import Aim
from parallel_tracker.operator.mavlink.gimbal_manager import Control, GimbalManager

# A box is fresh for this long after its image was taken.
FRESH_S = 0.5
# A direction may be older than a box, because it also has to wait for the gimbal's report.
AIM_FRESH_S = 0.8
# A stamp this far in the future is from a clock that is wrong.
MAX_AHEAD_S = 0.1
# No more than 25 angles a second, which is 1.2 kB/s of the link.
PERIOD_S = 0.035
# A stop has no acknowledgement, so it is sent several times.
STOP_REPEATS = 3


class Pointing:
    """Keeps the gimbal on the primary target while it is freshly TRACKING, and only then."""

    def __init__(
        self, manager: GimbalManager, attitude_at: Callable[[float], Attitude], bandwidth: float
    ) -> None:
        self.manager, self._bandwidth = manager, bandwidth
        self._views = WaitingViews(attitude_at)
        self._newest: View | None = None
        self._has_bearing = True
        self._aim: Aim | None = None
        self._angles = 0.0, 0.0
        """The pitch and yaw last sent, or else those that the gimbal last reported."""
        self.is_pointing = False
        self._stops_left, self._sent_at = 0, -math.inf

    def on_box(self, view: View) -> None:
        """The newest view, which does not wait for its ray or its pose."""
        if self._newest is None or view.track_id != self._newest.track_id:
            self._aim = None
            # Not any sooner, such as when a pick is acknowledged: the gimbal would then be taken
            # from its user and turned to the old target.
            self.manager.forget_refusal()
        self._newest = view

    def add(self, view: View) -> None:
        self._has_bearing = view.ray is not None or not view.is_tracking
        self._views.add(view)

    def tick(self, now: float, link_delay_s: float) -> None:
        self._take_in_directions()
        aim = self._aim
        if aim is None or not self._is_box_fresh(now) or now - aim.seen_at > AIM_FRESH_S:
            self._rest(now)
        elif now - self._sent_at >= PERIOD_S:
            self._follow(aim, now, link_delay_s)

    def close(self) -> None:
        for _ in range(STOP_REPEATS):
            self.manager.stop()
        self.manager.release()

    def problem(self, now: float) -> str:
        """Why the gimbal would not follow a target."""
        newest = self._newest
        if self.manager.control is Control.TAKEN:
            return "someone else controls it; pick the target again to take it back"
        if newest is not None and newest.is_tracking and not self._is_box_fresh(now):
            if (age_s := now - newest.time) < 0:
                return f"the images are stamped {-age_s:.1f} s ahead of this machine's clock"
            return f"the newest box is {age_s:.1f} s old by its image's stamp"
        if self.manager.is_silent:
            return "no gimbal manager has granted control"
        return self._views.problem or ("" if self._has_bearing else NO_BEARING)

    def _is_box_fresh(self, now: float) -> bool:
        view = self._newest
        return view is not None and view.is_tracking and -MAX_AHEAD_S <= now - view.time <= FRESH_S

    def _take_in_directions(self) -> None:
        for view, attitude in self._views.ready():
            if view.ray is None or self._newest is None or view.track_id != self._newest.track_id:
                continue
            if not self.is_pointing:
                self._angles = pitch_and_yaw(attitude.rotation)
            direction = attitude.direction(view.ray)
            if self._aim is None or view.time < self._aim.seen_at - FRESH_S:
                self._aim = Aim(view.time, direction, self._bandwidth)
            self._aim.update(view.time, direction)

    def _follow(self, aim: Aim, now: float, link_delay_s: float) -> None:
        self.manager.claim(now)
        self.is_pointing = self.manager.control is not Control.TAKEN
        if self.is_pointing:
            step_s = min(now - self._sent_at, 2 * PERIOD_S)
            self._angles = aim.step(self._angles, step_s, now + link_delay_s)
            self.manager.point(*self._angles)
            self._stops_left, self._sent_at = STOP_REPEATS, now

    def _rest(self, now: float) -> None:
        if self._stops_left and (self.is_pointing or now - self._sent_at >= PERIOD_S):
            self.manager.stop()
            self._stops_left, self._sent_at = self._stops_left - 1, now
        self.is_pointing = False
        if not self._stops_left and (self._newest is None or self._newest.result is None):
            self.manager.release()
