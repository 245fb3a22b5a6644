"""The messages that tell a ground station where the target is: in the picture, and on the map."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.operator.ground.locator import Fix, Located
from parallel_tracker.operator.ground.rotations import Matrix
from parallel_tracker.operator.ground.views import View
from parallel_tracker.operator.mavlink.telemetry import Telemetry
from parallel_tracker.result import State

IDLE, ACTIVE = (
    mavlink.CAMERA_TRACKING_STATUS_FLAGS_IDLE,
    mavlink.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE,
)
ERROR = mavlink.CAMERA_TRACKING_STATUS_FLAGS_ERROR
# COASTING goes without ACTIVE, so that whatever steers on ACTIVE does not follow a prediction.
FLAGS = {
    State.TRACKING: ACTIVE,
    State.COASTING: mavlink.CAMERA_TRACKING_STATUS_FLAGS_COASTING,
    State.LOST: ERROR,
}
# A box or a fix that is older than this is from a node that has stopped, or a pose that has.
STALE_S = 1.0


class Status:
    """Builds the two tracking status messages from the newest box and the newest fix."""

    def __init__(self, telemetry: Telemetry) -> None:
        self._telemetry = telemetry
        self._view: View | None = None
        self._heard_at = -math.inf
        self._located: Located | None = None
        self._map = telemetry.map
        """The one that `_located` is on. The telemetry draws a new map on a long flight."""

    def on_box(self, view: View, now: float) -> None:
        self._view, self._heard_at = view, now

    def on_located(self, located: Located) -> None:
        self._located, self._map = located, self._telemetry.map

    def flags(self, now: float) -> int:
        if self._view is None or self._view.result is None:
            return IDLE
        return ERROR if now - self._heard_at > STALE_S else FLAGS[self._view.result.state]

    def in_image(self, now: float) -> Any:
        flags, view = self.flags(now), self._view
        mode, data, corners = mavlink.CAMERA_TRACKING_MODE_NONE, 0, (math.nan,) * 4
        if view is not None and view.result is not None and flags != ERROR:
            mode = mavlink.CAMERA_TRACKING_MODE_RECTANGLE
            data = mavlink.CAMERA_TRACKING_TARGET_DATA_IN_STATUS
            width, height = (max(side, 1) for side in view.frame_size)
            corners = view.result.box.scaled(1 / width, 1 / height).clipped(1, 1).corners
        return mavlink.MAVLink_camera_tracking_image_status_message(
            flags, mode, data, *[math.nan] * 3, *corners
        )

    def on_map(self, now: float) -> Any:
        flags = self.flags(now)
        fix = self._fresh_fix(now) if flags == ACTIVE else None
        if fix is None:
            # A latitude cannot be NaN, so only the flags can say that there is none.
            flags = IDLE if flags == IDLE else ERROR
            return mavlink.MAVLink_camera_tracking_geo_status_message(flags, 0, 0, *[math.nan] * 10)
        (east, north, up), (to_east, to_north, _) = fix.position, fix.velocity
        latitude, longitude = self._map.latitude_and_longitude(east, north)
        speed, speed_error = math.hypot(to_east, to_north), _widest(fix.velocity_covariance)
        has_heading = speed > speed_error
        return mavlink.MAVLink_camera_tracking_geo_status_message(
            flags,
            lat=round(latitude * 1e7),
            lon=round(longitude * 1e7),
            alt=self._telemetry.home_altitude + up,
            h_acc=_widest(fix.position_covariance),
            v_acc=math.sqrt(fix.position_covariance[2, 2]),
            vel_n=to_north,
            vel_e=to_east,
            vel_d=0.0,
            vel_acc=speed_error,
            dist=fix.distance,
            hdg=math.atan2(to_east, to_north) % math.tau if has_heading else math.nan,
            hdg_acc=math.asin(speed_error / speed) if has_heading else math.nan,
        )

    def _fresh_fix(self, now: float) -> Fix | None:
        if self._located is None or self._view is None:
            return None
        view, _, fix = self._located
        return fix if view.track_id == self._view.track_id and now - view.time <= STALE_S else None


def _widest(covariance: Matrix) -> float:
    """The standard deviation in the level direction where it is largest."""
    return math.sqrt(np.linalg.eigvalsh(covariance[:2, :2])[-1])
