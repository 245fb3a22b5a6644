"""Rotations as unit quaternions (w, x, y, z).

The axes are those of ROS: the world's are east, north and up, and a vehicle's or a camera's are
forward, left and up. So a positive pitch looks down, and a positive yaw turns left.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]
Quaternion: TypeAlias = NDArray[np.float64]


def from_angles(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Turn by `yaw`, then by `pitch`, then by `roll`, in radians and each about the turned axes."""
    about_x = np.array([math.cos(roll / 2), math.sin(roll / 2), 0, 0])
    about_y = np.array([math.cos(pitch / 2), 0, math.sin(pitch / 2), 0])
    about_z = np.array([math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)])
    return product(product(about_z, about_y), about_x)


def product(outer: Quaternion, inner: Quaternion) -> Quaternion:
    """The orientation of a child that is turned by `inner` on a parent turned by `outer`."""
    (a, b, c, d), (w, x, y, z) = outer.tolist(), inner.tolist()
    return np.array(
        [
            a * w - b * x - c * y - d * z,
            a * x + b * w + c * z - d * y,
            a * y - b * z + c * w + d * x,
            a * z + b * y - c * x + d * w,
        ]
    )


def rotated(rotation: Quaternion, vector: Vector) -> Vector:
    inverse = rotation * (1, -1, -1, -1)
    return product(product(rotation, np.array([0.0, *vector])), inverse)[1:]


def pitch_and_yaw(rotation: Quaternion) -> tuple[float, float]:
    """Of something that is not rolled far, such as a vehicle or a gimbal.

    The yaw comes from the left axis, which stays level when the forward one points straight down.
    """
    left = rotated(rotation, np.array([0.0, 1.0, 0.0]))
    forward = rotated(rotation, np.array([1.0, 0.0, 0.0]))
    yaw = math.atan2(-left[0], left[1])
    return math.atan2(-forward[2], forward[0] * math.cos(yaw) + forward[1] * math.sin(yaw)), yaw


def heading(rotation: Quaternion) -> float:
    """The `yaw` of `from_angles`: where the forward axis points, seen from above."""
    east, north, _ = rotated(rotation, np.array([1.0, 0.0, 0.0]))
    return math.atan2(north, east)
