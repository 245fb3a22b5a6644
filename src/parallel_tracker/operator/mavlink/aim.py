"""Where a gimbal should look, from late and noisy lines of sight to a moving target."""

from __future__ import annotations

import math

import numpy as np

from parallel_tracker.operator.ground.rotations import Vector

# About the time that a small gimbal takes to reach an angle.
GIMBAL_LAG_S = 0.1
# A faster turn blurs the picture, and loses the target.
MAX_RATE_RAD_S = math.radians(60)
# Nearer than this to straight down, a small step of the target would be a large turn in yaw.
NADIR_RAD = math.radians(5)
# Autopilots read a pitch of exactly 90 degrees as having any yaw.
MAX_PITCH_RAD = math.radians(89)


class Aim:
    """Smooths the target's direction in the world, and runs it forward over the loop's delay.

    The direction does not depend on where the gimbal points, so late images cannot make the gimbal
    swing if their stamps are right. Stamps that are late can, and a lower bandwidth then calms it.
    """

    def __init__(self, time: float, direction: Vector, bandwidth_rad_s: float) -> None:
        self.seen_at = time
        self._direction, self._rate = direction, np.zeros(3)
        self._bandwidth = bandwidth_rad_s

    def update(self, time: float, direction: Vector) -> None:
        """A critically damped alpha-beta filter."""
        if (step_s := time - self.seen_at) <= 0:
            return
        kept = math.exp(-self._bandwidth * step_s)
        expected = self._direction + self._rate * step_s
        self._direction = expected + (direction - expected) * (1 - kept**2)
        self._rate = self._rate + (direction - expected) * ((1 - kept) ** 2 / step_s)
        self.seen_at = time

    def step(self, angles: tuple[float, float], step_s: float, time: float) -> tuple[float, float]:
        """The pitch and yaw that follow `angles`, for a gimbal that is told them at `time`."""
        east, north, up = self._direction + self._rate * (time + GIMBAL_LAG_S - self.seen_at)
        pitch, yaw = angles
        reach = MAX_RATE_RAD_S * step_s
        if math.atan2(math.hypot(east, north), -up) > NADIR_RAD:
            yaw += _within(math.remainder(math.atan2(north, east) - yaw, math.tau), reach)
        # While the yaw comes round, this is the pitch that brings the target nearest the middle.
        ahead = east * math.cos(yaw) + north * math.sin(yaw)
        pitch += _within(math.atan2(-up, ahead) - pitch, reach)
        return _within(pitch, MAX_PITCH_RAD), math.remainder(yaw, math.tau)


def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
