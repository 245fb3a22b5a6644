"""The camera's pose, from what the autopilot and the gimbal report.

MAVLink's axes are north, east and down, or forward, right and down. They become ROS's on arrival.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.operator.ground.poses import Attitude, Mount, Pose
from parallel_tracker.operator.ground.rotations import Vector, from_angles, heading, product
from parallel_tracker.operator.ground.timeline import MAX_VALUE, NoPoseError, Timeline
from parallel_tracker.operator.mavlink.clocks import RemoteClocks
from parallel_tracker.operator.mavlink.geodesy import FlatMap

POSE_IDS = (
    mavlink.MAVLINK_MSG_ID_ATTITUDE,
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT,
    mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED,
    mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS,
)
# The flat map is drawn afresh this far from its middle, where its scale is still right to 1 %.
MAX_MAP_RADIUS_M = 20_000.0
# A gimbal that has not reported for this long has gone.
GIMBAL_GONE_S = 3.0
# ROS's yaw of something that faces north.
NORTH = math.pi / 2
# Multiplying by this changes a quaternion between right and down, and left and up.
FLIP_AXES = np.array([1, 1, -1, -1])


class Telemetry:
    """Keeps the vehicle's and the gimbal's recent states. Heights are above the home position."""

    def __init__(self, clocks: RemoteClocks, mount: Mount | None, gimbal_id: int) -> None:
        """Without a `mount`, the camera is on the gimbal. A `gimbal_id` of 0 is the only gimbal."""
        self.local_origin: Vector | None = None
        """Where the autopilot's local frame begins on `map`, once it has said."""
        self.map = FlatMap(0.0, 0.0)
        self.home_altitude = 0.0
        """Above mean sea level."""
        self._clocks, self._mount, self._gimbal_id = clocks, mount, gimbal_id
        self._positions = Timeline("position (GLOBAL_POSITION_INT)")
        self._attitudes = Timeline("attitude (ATTITUDE)", is_rotation=True)
        self._gimbal = Timeline("gimbal attitude (GIMBAL_DEVICE_ATTITUDE_STATUS)", is_rotation=True)
        self._is_yaw_from_north = False
        self._gimbals_heard_at: dict[int, float] = {}
        self._variances = np.zeros(6)
        self._local: tuple[float, Vector] | None = None

    def camera_pose(self, time: float) -> Pose:
        position = self._positions.at(time)
        if self._mount is None:
            return Pose.of(position, self.gimbal_attitude(time), self._variances)
        attitude = Attitude.of(self._attitudes.at(time))
        return self._mount.camera_on(Pose.of(position, attitude, self._variances))

    def gimbal_attitude(self, time: float) -> Attitude:
        if len(self._gimbals_heard_at) > 1:
            ids = " or ".join(map(str, sorted(self._gimbals_heard_at)))
            raise NoPoseError(f"several gimbals report: set gimbal_id to {ids}")
        gimbal = Attitude.of(self._gimbal.at(time))
        if self._is_yaw_from_north:
            return gimbal._replace(rotation=product(from_angles(0, 0, NORTH), gimbal.rotation))
        # A gimbal's roll and pitch are from the horizon, so only the vehicle's heading counts.
        vehicle = Attitude.of(self._attitudes.at(time))
        rotation = product(from_angles(0, 0, heading(vehicle.rotation)), gimbal.rotation)
        return Attitude(rotation, gimbal.turn_rate, math.hypot(gimbal.error, vehicle.error))

    def on_attitude(self, message: Any, now: float) -> None:
        if math.isfinite(message.roll + message.pitch + message.yaw):
            rotation = from_angles(message.roll, -message.pitch, NORTH - message.yaw)
            self._attitudes.add(self._clocks.sample_time(message, now), rotation)

    def on_global_position(self, message: Any, now: float) -> None:
        latitude, longitude = message.lat / 1e7, message.lon / 1e7
        # ArduPilot sends zeros until it has a fix.
        if not (latitude or longitude) or abs(latitude) >= 90:
            return
        if math.hypot(*self.map.east_and_north(latitude, longitude)) > MAX_MAP_RADIUS_M:
            self.map, self.local_origin = FlatMap(latitude, longitude), None
            self._positions.clear()
        position = *self.map.east_and_north(latitude, longitude), message.relative_alt / 1000
        self._positions.add(self._clocks.sample_time(message, now), position)
        self.home_altitude = (message.alt - message.relative_alt) / 1000
        self._place_local_origin()

    def on_local_position(self, message: Any, now: float) -> None:
        if math.hypot(message.x, message.y) < MAX_VALUE:
            self._local = self._clocks.sample_time(message, now), np.array([message.y, message.x])
            self._place_local_origin()

    def on_gnss(self, message: Any, _: float) -> None:
        # A receiver that does not know its accuracy gives 0 or the largest number.
        self._variances[:2] = 0.0 if message.h_acc == 2**32 - 1 else (message.h_acc / 1000) ** 2

    def on_gimbal(self, message: Any, now: float) -> None:
        gimbal_id = message.gimbal_device_id or message.get_srcComponent()
        if self._gimbal_id not in (0, gimbal_id):
            return
        heard = self._gimbals_heard_at | {gimbal_id: now}
        self._gimbals_heard_at = {key: at for key, at in heard.items() if now - at < GIMBAL_GONE_S}
        is_from_north = _is_yaw_from_north(message.flags)
        if is_from_north != self._is_yaw_from_north or len(heard) > 1:
            self._is_yaw_from_north = is_from_north
            self._gimbal.clear()
        self._gimbal.add(self._clocks.sample_time(message, now), FLIP_AXES * message.q)

    def _place_local_origin(self) -> None:
        if self._local is not None:
            time, local = self._local
            # The global position of that moment may be yet to come.
            with suppress(NoPoseError):
                self.local_origin = np.append(self._positions.at(time).value[:2] - local, 0.0)
                self._local = None


def _is_yaw_from_north(flags: int) -> bool:
    """False if it is from the vehicle's heading. An older gimbal's is from north when locked."""
    if flags & mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME:
        return False
    earth = mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME | mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK
    return bool(flags & earth)
