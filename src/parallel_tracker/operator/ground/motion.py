"""A Kalman filter that turns a target's spots on the ground into a position and a velocity."""

from __future__ import annotations

import math

import numpy as np

from parallel_tracker.operator.ground.intersection import Spot
from parallel_tracker.operator.ground.rotations import Matrix, Vector

# How fast a target's velocity wanders, in m²/s³. It suits people, boats and cars in a town.
WANDER = 1.0
# Before a second spot, the target may be as fast as a car on an open road.
FIRST_SPEED_ERROR_M_S = 20.0
# Most of a pose's error lasts for minutes, and no filter can average that away. This share of its
# variance is taken to be jitter, which is new every JITTER_S.
JITTER_SHARE, JITTER_S = 0.1, 0.1
# After a longer gap the old velocity says nothing.
MAX_GAP_S = 3.0
# A spot that is this many standard deviations away is another object, or a pose that has jumped.
MAX_SURPRISE = 5.0
# Spots that keep falling on one side of the prediction for this long show a turn or a stop.
LAG_MEMORY_S = 0.3


class GroundMotion:
    """One target's motion, on the assumption that its velocity changes slowly."""

    def __init__(self, time: float, spot: Spot) -> None:
        self._time, self._spot = time, spot
        self._state = np.array([*spot.position, 0.0, 0.0])
        self._covariance = np.eye(4) * FIRST_SPEED_ERROR_M_S**2
        self._covariance[:2, :2] = JITTER_SHARE * spot.covariance
        self._lag = np.zeros(2)

    @property
    def position(self) -> Vector:
        return self._state[:2]

    @property
    def velocity(self) -> Vector:
        return self._state[2:]

    @property
    def position_covariance(self) -> Matrix:
        return self._spot.covariance + self._covariance[:2, :2] + np.outer(self._lag, self._lag)

    @property
    def velocity_covariance(self) -> Matrix:
        # Under a steady acceleration, this is the ratio of the filter's lags in speed and place.
        per_s = 2 * np.trace(self._covariance[:2, 2:]) / np.trace(self._covariance[:2, :2])
        return self._covariance[2:, 2:] + np.outer(self._lag, self._lag) * per_s**2

    def update(self, time: float, spot: Spot, distrust: float = 1.0) -> bool:
        """False if the spot does not continue this motion. `distrust` multiplies its variance."""
        step_s = time - self._time
        if not 0 < step_s <= MAX_GAP_S:
            return False
        advance = np.eye(4) + np.eye(4, k=2) * step_s
        wander = np.eye(4) * np.repeat([step_s**3 / 3, step_s], 2)
        wander += (np.eye(4, k=2) + np.eye(4, k=-2)) * step_s**2 / 2
        state = advance @ self._state
        covariance = advance @ self._covariance @ advance.T + WANDER * wander
        miss = spot.position - state[:2]
        if miss @ np.linalg.solve(covariance[:2, :2] + spot.covariance, miss) > MAX_SURPRISE**2:
            return False
        jitter = spot.covariance * (JITTER_SHARE * max(JITTER_S / step_s, 1) * distrust)
        gain = np.linalg.solve(covariance[:2, :2] + jitter, covariance[:2]).T
        self._state = state + gain @ miss
        covariance = covariance - gain @ covariance[:2]
        self._covariance = (covariance + covariance.T) / 2
        self._lag += (miss - self._lag) * -math.expm1(-step_s / LAG_MEMORY_S)
        self._time, self._spot = time, spot
        return True
