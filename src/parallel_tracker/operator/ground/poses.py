"""Where the camera is, and how it is mounted on whatever carries it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parallel_tracker.camera.lens import Ray
from parallel_tracker.errors import SettingError
from parallel_tracker.operator.ground.rotations import (
    Quaternion,
    Vector,
    from_angles,
    product,
    rotated,
)
from parallel_tracker.operator.ground.timeline import Reading, Timeline

# A multicopter in ordinary flight. They set the error of a pose that is read between samples.
ACCELERATION_M_S2, TURN_ACCELERATION_RAD_S2 = 3.0, 2.0
# The mounting of a camera on its own optical frame, whose axes are right, down and forward.
OPTICAL_MOUNT = "0,0,0,90,-90,0"


class Attitude(NamedTuple):
    """Which way the camera looks at one moment."""

    rotation: Quaternion
    turn_rate: float
    """Radians a second, about any axis."""
    error: float
    """Radians, beyond the error of the source's samples."""

    @classmethod
    def of(cls, reading: Reading) -> Attitude:
        turn_rate = 2 * math.hypot(*reading.rate)
        return cls(reading.value, turn_rate, TURN_ACCELERATION_RAD_S2 * reading.doubt_s2)

    def direction(self, ray: Ray) -> Vector:
        """A line of sight in the optical frame, turned into the world's."""
        right, down, forward = ray
        return rotated(self.rotation, np.array([forward, -right, -down]))


class Pose(NamedTuple):
    """The camera's place and attitude at one moment, in a frame whose z is up."""

    position: Vector
    velocity: Vector
    attitude: Attitude
    variances: Vector
    """What the source says of x, y and z in m², and of roll, pitch and yaw in rad². Or zeros."""

    @classmethod
    def of(cls, position: Reading, attitude: Attitude, variances: Vector) -> Pose:
        between_samples = (ACCELERATION_M_S2 * position.doubt_s2) ** 2
        variances = variances + np.repeat([between_samples, 0.0], 3)
        return cls(position.value, position.rate, attitude, variances)


class Mount(NamedTuple):
    """A camera that is fixed on a body."""

    offset: Vector
    rotation: Quaternion

    @classmethod
    def parse(cls, text: str) -> Mount:
        """From X,Y,Z,ROLL,PITCH,YAW in metres and degrees, or the word "optical"."""
        try:
            numbers = np.array((OPTICAL_MOUNT if text == "optical" else text).split(","), float)
        except ValueError:
            numbers = np.array([])
        if len(numbers) != 6 or not np.isfinite(numbers).all():
            raise SettingError(
                "camera_mount is X,Y,Z,ROLL,PITCH,YAW in metres and degrees, such as "
                f"0,0,0,0,90,0 for straight down, or optical; not {text!r}"
            )
        return cls(numbers[:3], from_angles(*np.radians(numbers[3:])))

    def camera_on(self, body: Pose) -> Pose:
        rotation = body.attitude.rotation
        return body._replace(
            position=body.position + rotated(rotation, self.offset),
            attitude=body.attitude._replace(rotation=product(rotation, self.rotation)),
        )


class PoseHistory:
    """The recent poses of a body, which give those of the camera on it."""

    def __init__(self, name: str, mount: Mount) -> None:
        """`name` is what errors call a pose."""
        self._mount = mount
        self._positions, self._rotations = Timeline(name), Timeline(name, is_rotation=True)
        self._variances = np.zeros(6)

    def add(
        self,
        time: float,
        position: Sequence[float],
        rotation: Sequence[float],
        variances: Sequence[float] = (0.0,) * 6,
    ) -> None:
        self._positions.add(time, position)
        self._rotations.add(time, rotation)
        # Sources mark a variance that they do not know with -1 or NaN.
        self._variances = np.array([each if 0 < each < math.inf else 0.0 for each in variances])

    def clear(self) -> None:
        self._positions.clear()
        self._rotations.clear()

    def camera_pose(self, time: float) -> Pose:
        attitude = Attitude.of(self._rotations.at(time))
        return self._mount.camera_on(Pose.of(self._positions.at(time), attitude, self._variances))
