"""Where one line of sight meets the ground, and how far off that may be."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from parallel_tracker.camera.lens import Ray
from parallel_tracker.errors import TrackerError
from parallel_tracker.operator.ground.poses import Pose
from parallel_tracker.operator.ground.rotations import Matrix, Vector

# The middle of a box is not quite the middle of a person or a car.
TARGET_CENTRE_ERROR_M = 0.3
# Lower than this, the error in height is as large as the height.
MIN_HEIGHT_M = 0.5


class NoGroundError(TrackerError):
    """A line of sight does not meet the ground, or meets it at too flat an angle to trust."""


class Spot(NamedTuple):
    """A point on the ground, from one image."""

    position: Vector
    """x and y."""
    covariance: Matrix
    distance: float
    """From the camera."""
    scale_error: float
    """The error of any length or direction that is measured around it, as a share."""


def spot_on_ground(pose: Pose, ray: Ray, settings: Mapping[str, Any]) -> Spot:
    """`settings` are the values of `GROUND_SETTINGS`."""
    direction = pose.attitude.direction(ray)
    height = float(pose.position[2] - settings["ground_height"])
    if height < MIN_HEIGHT_M:
        raise NoGroundError(
            f"the camera is {height:.1f} m above the ground: the vehicle has not taken off, "
            "ground_height is wrong, or the pose's z is not up"
        )
    depression = math.degrees(math.atan2(-direction[2], math.hypot(*direction[:2])))
    if not depression >= settings["min_depression"]:
        raise NoGroundError(
            f"the line of sight is too near the horizon: it points {depression:.0f} degrees "
            f"below it, and min_depression is {settings['min_depression']:g}"
        )
    offset = direction * (height / -direction[2])
    variances = _variances(pose, settings)
    # How the spot moves when a point of the line does: it slides along the line to the ground.
    slide = np.column_stack([np.eye(2), offset[:2] / height])
    # How the line's far end moves when the camera turns about x, y and z.
    x, y, z = offset.tolist()
    swing = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])
    travel = pose.velocity * settings["timing_error"]
    far_end = np.diag(variances[:3]) + (swing * variances[3:]) @ swing.T + np.outer(travel, travel)
    return Spot(
        pose.position[:2] + offset[:2],
        slide @ far_end @ slide.T + np.eye(2) * TARGET_CENTRE_ERROR_M**2,
        math.hypot(x, y, z),
        math.sqrt(variances[2] / height**2 + variances[5]),
    )


def _variances(pose: Pose, settings: Mapping[str, Any]) -> Vector:
    """Of x, y, z, roll, pitch and yaw: the source's own or the user's, whichever is larger."""
    position, height = settings["position_error"], settings["height_error"]
    tilt, heading = math.radians(settings["tilt_error"]), math.radians(settings["heading_error"])
    given = np.square([position, position, height, tilt, tilt, heading])
    variances = np.maximum(given, pose.variances)
    attitude = pose.attitude
    variances[3:] += attitude.error**2 + (attitude.turn_rate * settings["timing_error"]) ** 2
    return variances
