"""A drone follows a red car along a road, past other cars and under a bridge."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Frame, Image
from parallel_tracker.tools.generated import scenery

RATE_HZ = 30
FRAME_COUNT = 300
BRIDGE_X = 1750


class Car(NamedTuple):
    """A car that drives along the road at a steady speed."""

    paint: scenery.Colour
    start_x: float
    speed: float
    """Ground pixels a second; negative in the oncoming lane."""

    def pose(self, seconds: float) -> NDArray[np.float64]:
        x = self.start_x + self.speed * seconds
        heading = math.atan(scenery.road_y(x + 0.5) - scenery.road_y(x - 0.5))
        lane = math.copysign(scenery.ROAD_WIDTH / 4, self.speed)
        turn = heading + (math.pi if self.speed < 0 else 0)
        return _pose(scenery.CAR_SIZE, (x, scenery.road_y(x) + lane), turn)


TARGET = Car((40, 40, 205), 900, 160)
DISTRACTORS = (
    Car((190, 110, 40), 1030, 160),
    Car((225, 225, 225), 740, 165),
    Car((40, 190, 225), 1500, -150),
    Car((150, 60, 160), 2100, -170),
    Car((70, 150, 60), 2700, -140),
    Car((45, 45, 45), 3200, -120),
)


class GeneratedFlight:
    """The same footage every time, at any frame size."""

    def __init__(self, width: int = 1280, height: int = 720, zoom: float | None = None) -> None:
        """`zoom` is frame pixels per ground pixel, about. It also holds the camera on the car."""
        self._zoom = zoom
        self._size = width, height
        self._ground, self._bridge = _ground_and_bridge()

    def frames(self, count: int = FRAME_COUNT) -> Iterator[Frame]:
        return map(self.frame, range(count))

    def frame(self, index: int, cars: Sequence[Car] = (*DISTRACTORS, TARGET)) -> Frame:
        seconds = index / RATE_HZ
        camera = self._camera(seconds)
        image = cv2.warpAffine(self._ground, camera[:2], self._size, borderMode=cv2.BORDER_REFLECT)
        for car in cars:
            _draw(image, scenery.draw_car(car.paint), camera @ car.pose(seconds))
        bridge = _pose(scenery.BRIDGE_SIZE, (BRIDGE_X, scenery.road_y(BRIDGE_X)), 0)
        _draw(image, self._bridge, camera @ bridge)
        return Frame(image, index * 10**9 // RATE_HZ)

    def box(self, index: int, car: Car = TARGET) -> Box:
        """A car's exact box, which is NaN while the bridge hides all of it."""
        seconds = index / RATE_HZ
        on_ground = car.pose(seconds) @ _outline(*scenery.CAR_SIZE)
        if np.abs(on_ground[0] - BRIDGE_X).max() < scenery.BRIDGE_SIZE[0] / 2:
            return Box(*[math.nan] * 4)
        corners = (self._camera(seconds) @ on_ground)[:2] + 0.5
        return Box.from_corners(*corners.min(1).tolist(), *corners.max(1).tolist())

    def _camera(self, seconds: float) -> NDArray[np.float64]:
        """Ground to image: the drone lags and leads the car, yaws and changes height."""
        x = TARGET.start_x + TARGET.speed * seconds + 190 * math.sin(0.7 * seconds + 1)
        y = scenery.GROUND_SIZE[1] / 2 + 50 * math.sin(0.9 * seconds)
        reach = 1280 / self._size[0] * (0.85 + 0.15 * math.cos(0.6 * seconds))
        if self._zoom is not None:
            (x, y), reach = TARGET.pose(seconds)[:2, 2] + (32 + 30 * seconds, 15), 1 / self._zoom
        view = _pose(self._size, (x, y), 0.2 * math.sin(0.5 * seconds), reach)
        return np.linalg.inv(view).astype(np.float64)


@cache
def _ground_and_bridge() -> tuple[Image, Image]:
    """They take longer to draw than a dozen frames, so all flights share them."""
    rng = np.random.default_rng(0)
    return scenery.draw_ground(rng), scenery.draw_bridge(rng)


def _pose(
    size: tuple[int, int], centre: tuple[float, float], turn: float, zoom: float = 1.0
) -> NDArray[np.float64]:
    """The 3x3 map that lays a picture of `size` on the ground."""
    cos, sin = zoom * math.cos(turn), zoom * math.sin(turn)
    pose = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    pose[:2, 2] = centre - pose[:2, :2] @ np.subtract(size, 1) / 2
    return pose


def _outline(width: int, height: int) -> NDArray[np.float64]:
    """A picture's four outer corners as columns, with pixel centres on the integers."""
    left, top, right, bottom = -0.5, -0.5, width - 0.5, height - 0.5
    return np.array([[left, right, right, left], [top, top, bottom, bottom], [1, 1, 1, 1]])


def _draw(image: Image, sprite: Image, pose: NDArray[np.float64]) -> None:
    corners = (pose @ _outline(sprite.shape[1], sprite.shape[0]))[:2]
    left, top = np.floor(corners.min(1) - 1).clip(min=0).astype(int)
    right, bottom = np.ceil(corners.max(1) + 2).clip(min=0).astype(int)
    part = image[top:bottom, left:right]
    if part.size:
        matrix = pose[:2] - [[0, 0, left], [0, 0, top]]
        layer = cv2.warpAffine(cv2.cvtColor(sprite, cv2.COLOR_BGR2BGRA), matrix, part.shape[1::-1])
        part[:] = (part * (1 - layer[..., 3:] / 255) + layer[..., :3]).clip(max=255)
