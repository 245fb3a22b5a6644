"""Generated scenery, seen from above: fields, a road, trees, a bridge and cars."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.camera.frames import Image

GROUND_SIZE = (3400, 1700)
ROAD_WIDTH = 110
CAR_SIZE = (64, 30)
BRIDGE_SIZE = (130, 300)
FIELD_COLOURS = ((70, 125, 90), (85, 150, 150), (60, 105, 75), (95, 130, 160), (80, 145, 115))

Colour = tuple[int, int, int]


def road_y(x: float) -> float:
    """The road's centre line, in ground pixels."""
    return float(GROUND_SIZE[1] / 2 + 130 * np.sin(x / 330))


def draw_ground(rng: Generator) -> Image:
    width, height = GROUND_SIZE
    patchwork = np.array(FIELD_COLOURS, np.uint8)[rng.integers(len(FIELD_COLOURS), size=(7, 12))]
    ground = cv2.resize(patchwork, GROUND_SIZE, interpolation=cv2.INTER_NEAREST)
    for x, y, radius in rng.integers((0, 0, 10), (width, height, 28), (420, 3)).tolist():
        cv2.circle(ground, (x + 7, y + 7), radius, (35, 55, 40), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(ground, (x, y), radius, (45, 70 + 2 * radius, 55), cv2.FILLED, cv2.LINE_AA)
    road = np.array([(x, road_y(x)) for x in range(0, width + 1, 20)], np.int32)
    cv2.polylines(ground, [road], False, (150, 160, 165), ROAD_WIDTH + 12, cv2.LINE_AA)
    cv2.polylines(ground, [road], False, (88, 86, 84), ROAD_WIDTH, cv2.LINE_AA)
    dashes = [road[start : start + 2] for start in range(0, len(road) - 1, 3)]
    cv2.polylines(ground, dashes, False, (215, 215, 215), 2, cv2.LINE_AA)
    for grain, contrast in ((2, 18), (7, 16), (50, 20)):
        noise = rng.integers(contrast, size=(height // grain, width // grain), dtype=np.uint8)
        ground = cv2.add(ground, cv2.cvtColor(cv2.resize(noise, GROUND_SIZE), cv2.COLOR_GRAY2BGR))
    return cv2.convertScaleAbs(ground, beta=-27)


def draw_car(paint: Colour) -> Image:
    """Facing right."""
    length, width = CAR_SIZE
    car = np.full((width, length, 3), paint, np.uint8)
    car[[0, 1, -2, -1]] //= 2
    car[3:-3, 11:48] = (60, 45, 35)
    car[5:-5, 18:39] = np.minimum(np.add(paint, 25), 255)
    car[3:9, -3:] = car[-9:-3, -3:] = (215, 245, 250)
    car[3:8, :2] = car[-8:-3, :2] = (30, 30, 140)
    return car


def draw_bridge(rng: Generator) -> Image:
    width, length = BRIDGE_SIZE
    bridge = rng.integers(150, 170, (length, width, 1), np.uint8).repeat(3, 2)
    bridge[:, :7] = bridge[:, -7:] = (205, 205, 200)
    bridge[::30] = 120
    return bridge
