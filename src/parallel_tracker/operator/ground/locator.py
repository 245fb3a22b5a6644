"""The primary target's place and velocity on the ground, image after image."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.operator.ground.intersection import NoGroundError, Spot, spot_on_ground
from parallel_tracker.operator.ground.motion import GroundMotion
from parallel_tracker.operator.ground.poses import Pose
from parallel_tracker.operator.ground.rotations import Matrix, Vector
from parallel_tracker.operator.ground.views import NO_BEARING, View, WaitingViews

# While a target slips behind something, its box shrinks and the box's middle falls behind. So a
# box counts for half once a side differs by this share from its mean over the last SIZE_MEMORY_S.
SIZE_CHANGE, SIZE_MEMORY_S = 0.2, 1.0
# The first box after a gap often shows only a part of the target, and must not become the mean.
MAX_SIZE_SHARE = 0.1
# Distrust has a limit, because even a box on a part of the target is within a metre or two of it.
MAX_DISTRUST = 10.0


class Fix(NamedTuple):
    """A target on the ground, in the pose's frame. Covariances are 3x3."""

    position: Vector
    position_covariance: Matrix
    velocity: Vector
    velocity_covariance: Matrix
    distance: float
    """From the camera."""


class Located(NamedTuple):
    """An image whose pose is known."""

    view: View
    pose: Pose
    fix: Fix | None


class Locator:
    """Takes the tracker's views, and gives a fix for each in which the target is TRACKING."""

    def __init__(self, camera_pose: Callable[[float], Pose], settings: Mapping[str, Any]) -> None:
        """`settings` are the values of `GROUND_SETTINGS`."""
        self._settings = settings
        self._views = WaitingViews(camera_pose)
        self._motion: GroundMotion | None = None
        self._track_id, self._problem = 0, ""
        self._usual_size, self._followed_at = np.zeros(2), 0.0

    @property
    def problem(self) -> str:
        """Why there is no fix, unless it is just that no target is TRACKING."""
        return self._views.problem or self._problem

    def add(self, view: View) -> None:
        self._views.add(view)

    def ready(self) -> Iterator[Located]:
        """Call this after a view or a pose has arrived."""
        for view, pose in self._views.ready():
            try:
                fix, self._problem = self._fix(view, pose), ""
            except NoGroundError as error:
                fix, self._problem = None, str(error)
            yield Located(view, pose, fix)

    def _fix(self, view: View, pose: Pose) -> Fix | None:
        if view.track_id != self._track_id:
            self._track_id, self._motion = view.track_id, None
        if view.result is None or not view.is_tracking:
            return None
        if view.ray is None:
            raise NoGroundError(NO_BEARING)
        if self._motion is not None and view.time == self._followed_at:
            raise NoGroundError("the images' stamps do not advance, so no pose can be matched")
        spot = spot_on_ground(pose, view.ray, self._settings)
        motion = self._follow(view.time, spot, view.result.box)
        relative_speed = math.dist(motion.velocity, pose.velocity[:2])
        from_scale = np.eye(2) * (spot.scale_error * relative_speed) ** 2
        return Fix(
            np.append(motion.position, self._settings["ground_height"]),
            _with_height(motion.position_covariance, self._settings["height_error"] ** 2),
            np.append(motion.velocity, 0.0),
            # Ground that is taken for level still slopes a little.
            _with_height(motion.velocity_covariance + from_scale, motion.velocity_covariance[0, 0]),
            spot.distance,
        )

    def _follow(self, time: float, spot: Spot, box: Box) -> GroundMotion:
        # The size is multiplied by the distance, so it stays the same as the vehicle closes in.
        size = np.log(np.maximum((box.width, box.height), 1.0) * spot.distance)
        change = np.abs(size - self._usual_size).max()
        distrust = min(1 + (change / SIZE_CHANGE) ** 4, MAX_DISTRUST)
        if self._motion is not None and self._motion.update(time, spot, distrust):
            share = min((time - self._followed_at) / SIZE_MEMORY_S, MAX_SIZE_SHARE)
            self._usual_size += (size - self._usual_size) * share
        else:
            self._motion, self._usual_size = GroundMotion(time, spot), size
        self._followed_at = time
        return self._motion


def _with_height(level: Matrix, vertical: float) -> Matrix:
    covariance = np.diag([0.0, 0.0, vertical])
    covariance[:2, :2] = level
    return covariance
