"""A drone and its gimbal that speak MAVLink over a slow link, and the scenery under them.

The geometry is written out in MAVLink's own axes (north, east, down) and shares nothing with the
bridge's, so that a wrong sign there cannot cancel out here.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from pymavlink.dialects.v20 import common as mavlink
from pymavlink.quaternion import QuaternionBase

from parallel_tracker.tools.generated import scenery
from parallel_tracker.tools.generated.flight import BRIDGE_X, DISTRACTORS, Car

HOME = 47.0, 8.0, 500.0
# The lengths of a degree of latitude and of longitude at 47 degrees north.
DEGREE_M = 111_170.8, 76_056.0
SIZE, FOCAL = (640, 360), 450.0
# This makes a car 4.5 m long.
METRES_PER_PIXEL = 0.07
GIMBAL_LAG_S, GIMBAL_RATE_RAD_S = 0.1, math.radians(120)
IN_VEHICLE_FRAME = mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME
IN_EARTH_FRAME = mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME
YAW_LOCK = mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK


class Delay:
    """A file for a MAVLink codec, whose packets come out later."""

    def __init__(self, seconds: float = 0.0) -> None:
        self.seconds, self.now = seconds, 0.0
        self._queue: deque[tuple[float, Any]] = deque()

    def write(self, item: Any) -> None:
        self._queue.append((self.now + self.seconds, item))

    def due(self) -> Iterator[Any]:
        while self._queue and self._queue[0][0] <= self.now + 1e-6:
            yield self._queue.popleft()[1]


class SimulatedVehicle:
    """Like PX4, it moves its gimbal only for the component that has been given control.

    The gimbal is a component of its own, and each of the two has its own time since boot.
    """

    def __init__(
        self,
        path: Callable[[float], tuple[float, float, float]],
        link_delay_s: float = 0.0,
        gimbal_flags: int = IN_VEHICLE_FRAME | YAW_LOCK,
        seed: int | None = None,
    ) -> None:
        """`path` gives north, east and down by time. With a `seed`, its reports are noisy."""
        self.path, self.now = path, 0.0
        self.uplink, self.downlink = Delay(link_delay_s), Delay(link_delay_s)
        self.pitch_and_yaw = np.radians([-45.0, 0.0])
        self.setpoint = self.pitch_and_yaw.copy()
        self.holder = 0, 0
        self.heard: list[Any] = []
        self.boot_s = 5000.0
        self._flags = gimbal_flags
        self._autopilot = mavlink.MAVLink(self.downlink, 1, 1)
        self._gimbal = mavlink.MAVLink(self.downlink, 1, mavlink.MAV_COMP_ID_GIMBAL)
        self._rng, self._noise = np.random.default_rng(seed), float(seed is not None)
        # No filter can average these away.
        self._position_bias = self._rng.choice([-0.25, 0.25], 3) * self._noise
        self._angle_bias = np.radians(self._rng.choice([-0.2, 0.2], 3)) * self._noise

    @property
    def attitude(self) -> np.ndarray:
        """It rocks, and swings its nose by 30 degrees to either side of east."""
        roll, pitch, swing = np.sin(self.now * np.array([1.3, 0.9, 0.5]))
        return np.radians([8 * roll, 6 * pitch, 90 + 30 * swing])

    @property
    def camera_axes(self) -> np.ndarray:
        """The rows are the optical frame's right, down and forward."""
        pitch, yaw = self.pitch_and_yaw
        forward = np.append(math.cos(pitch) * np.array([np.cos(yaw), np.sin(yaw)]), -np.sin(pitch))
        right = np.array([-math.sin(yaw), math.cos(yaw), 0])
        return np.array([right, np.cross(forward, right), forward])

    def ray_to(self, point: np.ndarray) -> np.ndarray:
        ray = self.camera_axes @ (point - self.path(self.now))
        return ray / np.linalg.norm(ray)

    def advance(self, now: float) -> None:
        """Move on to `now`, obey what has arrived, and report."""
        step_s, is_new_second = now - self.now, int(now) != int(self.now) or not now
        self.now = self.uplink.now = self.downlink.now = now
        miss = (self.setpoint - self.pitch_and_yaw + math.pi) % math.tau - math.pi
        reach = GIMBAL_RATE_RAD_S * step_s
        self.pitch_and_yaw += np.clip(miss * -math.expm1(-step_s / GIMBAL_LAG_S), -reach, reach)
        for packet in self.uplink.due():
            for message in self._autopilot.parse_buffer(packet):
                self.heard.append(message)
                self._obey(message)
        if is_new_second:
            self._autopilot.heartbeat_send(
                mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_PX4, 0, 0, 0
            )
            self._autopilot.gimbal_manager_status_send(
                0, 0, self._gimbal.srcComponent, *self.holder, 0, 0
            )
        self._report_vehicle()
        self._report_gimbal()

    def _obey(self, message: Any) -> None:
        kind, sender = message.get_type(), (message.get_srcSystem(), message.get_srcComponent())
        if kind == "TIMESYNC":
            self._autopilot.timesync_send(round((self.boot_s + self.now) * 1e9), message.ts1)
        elif kind == "COMMAND_LONG" and (message.target_system, message.target_component) == (1, 1):
            if message.command == mavlink.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE:
                if message.param1 >= 0:
                    self.holder = int(message.param1), int(message.param2)
                elif message.param1 == -3 and sender == self.holder:
                    self.holder = 0, 0
            self._autopilot.command_ack_send(message.command, 0, 0, 0, *sender)
        elif kind == "GIMBAL_MANAGER_SET_ATTITUDE" and sender == self.holder:
            rates = [message.angular_velocity_y, message.angular_velocity_z]
            assert message.flags & mavlink.GIMBAL_MANAGER_FLAGS_YAW_LOCK
            if math.isnan(message.q[0]):
                assert rates == [0, 0]
                self.setpoint = self.pitch_and_yaw.copy()
            else:
                # ArduPilot ignores a message that has both an angle and a rate.
                assert np.isnan(rates).all()
                self.setpoint = np.array(QuaternionBase(list(message.q)).euler[1:])

    def _report_vehicle(self) -> None:
        boot_ms = round((self.boot_s + self.now) * 1000)
        attitude = self._noisy(self.attitude + self._angle_bias, math.radians(0.3))
        self._autopilot.attitude_send(boot_ms, *attitude, 0, 0, 0)
        north, east, down = self._noisy(self.path(self.now) + self._position_bias, 0.2)
        place = (HOME[0] + north / DEGREE_M[0]) * 1e7, (HOME[1] + east / DEGREE_M[1]) * 1e7
        heights = (HOME[2] - down) * 1000, -down * 1000
        self._autopilot.global_position_int_send(
            boot_ms, *map(round, (*place, *heights)), 0, 0, 0, 0
        )
        self._autopilot.local_position_ned_send(boot_ms, north, east, down, 0, 0, 0)

    def _report_gimbal(self) -> None:
        pitch, yaw = self.pitch_and_yaw
        if self._flags not in (YAW_LOCK, IN_EARTH_FRAME):
            yaw -= self.attitude[2]
        angles = self._noisy((0, pitch + self._angle_bias[1], yaw), math.radians(0.2))
        self._gimbal.gimbal_device_attitude_status_send(
            0, 0, round((77 + self.now) * 1000), self._flags, QuaternionBase(angles).q, 0, 0, 0, 0
        )

    def _noisy(self, values: Any, sigma: float) -> np.ndarray:
        return values + self._rng.normal(0, sigma * self._noise, 3)


class Road:
    """The generated scenery as a gimbal's camera sees it. Its top left corner is the home point."""

    def __init__(self, target: Car) -> None:
        rng = np.random.default_rng(0)
        self._target = target
        self._ground, self._bridge = scenery.draw_ground(rng), scenery.draw_bridge(rng)

    def target_at(self, seconds: float) -> np.ndarray:
        """North, east and down."""
        x, y, _ = self._target.pose(seconds) @ [*np.subtract(scenery.CAR_SIZE, 1) / 2, 1]
        return np.array([-y, x, 0]) * METRES_PER_PIXEL

    def is_target_hidden(self, seconds: float) -> bool:
        from_bridge = abs(self.target_at(seconds)[1] / METRES_PER_PIXEL - BRIDGE_X)
        return from_bridge < (scenery.BRIDGE_SIZE[0] - scenery.CAR_SIZE[0]) / 2

    def picture(self, vehicle: SimulatedVehicle) -> np.ndarray:
        to_world = np.column_stack(
            [
                (0, METRES_PER_PIXEL, 0),
                (-METRES_PER_PIXEL, 0, 0),
                np.negative(vehicle.path(vehicle.now)),
            ]
        )
        lens = np.array([[FOCAL, 0, SIZE[0] / 2 - 0.5], [0, FOCAL, SIZE[1] / 2 - 0.5], [0, 0, 1]])
        view = lens @ vehicle.camera_axes @ to_world
        image = cv2.warpPerspective(self._ground, view, SIZE, borderMode=cv2.BORDER_REFLECT)
        cars = (*DISTRACTORS[2:], self._target)
        layers = [(scenery.draw_car(car.paint), car.pose(vehicle.now)) for car in cars]
        bridge = np.eye(3)
        bridge[:2, 2] = (BRIDGE_X, scenery.road_y(BRIDGE_X)) - np.array(scenery.BRIDGE_SIZE) / 2
        for sprite, pose in (*layers, (self._bridge, bridge)):
            cv2.warpPerspective(sprite, view @ pose, SIZE, image, borderMode=cv2.BORDER_TRANSPARENT)
        return image


def share_of_picture(ray: np.ndarray) -> np.ndarray:
    """Where a ray lands, from 0 to 1 across the picture and down it."""
    return 0.5 + ray[:2] / ray[2] * FOCAL / SIZE
