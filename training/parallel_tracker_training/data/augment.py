"""Changes of shape, colour and image quality between two looks at one target."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image

THERMAL_SHARE = 0.08
# Subjects that are filmed at night or through haze, with a fraction of the usual contrast.
DIM_SHARE = 0.1
_LEVELS = np.linspace(0, 1, 256)[:, None, None]

Item = TypeVar("Item")


def pick(rng: Generator, items: Sequence[Item], weights: Sequence[float] | None = None) -> Item:
    if weights is None:
        return items[int(rng.integers(len(items)))]
    ends = list(accumulate(weights))
    return items[bisect(ends, rng.random() * ends[-1])]


def pick_by_share(rng: Generator, shares: Mapping[Item, float]) -> Item:
    return pick(rng, list(shares), list(shares.values()))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_pose(rng: Generator, degrees: float, stretch: float, flip: float) -> NDArray[np.float64]:
    """An area-preserving 2x2 map. `degrees` and `stretch` are deviations, `flip` a probability."""
    angle = math.radians(rng.normal(0, degrees))
    factor = math.exp(rng.normal(0, stretch) / 2)
    mirror = -1 if rng.random() < flip else 1
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]]) @ np.diag([mirror * factor, 1 / factor])


def relight(rng: Generator, image: Image, strength: float) -> Image:
    """Exposure, contrast and a slight change of white balance."""
    exposure, gamma, lift, *balance = strength * rng.normal(0, [0.15, 0.15] + [0.03] * 4)
    curve = np.exp(exposure + np.array(balance)) * _LEVELS ** math.exp(gamma) + lift
    return cv2.LUT(image, (255 * curve).clip(0, 255).astype(np.uint8))


def random_palette(rng: Generator) -> NDArray[np.float64]:
    """An affine colour map [3, 4] for all looks at a target, so that few clips stand for many."""
    if rng.random() < THERMAL_SHARE:
        # A thermal picture is grey, and either white or black is hot.
        grey = np.c_[np.full((3, 3), 1 / 3), np.zeros(3)]
        return grey if rng.random() < 0.6 else (0, 0, 0, 255) - grey
    mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.3 else np.eye(3)
    saturation = rng.uniform(0.6, 1.3)
    palette = np.c_[saturation * mixing + (1 - saturation) / 3, np.zeros(3)]
    if rng.random() < DIM_SHARE:
        contrast = rng.uniform(0.3, 0.7)
        palette *= contrast * np.exp(rng.normal(0, 0.15, (3, 1)))
        palette[:, 3] = (1 - contrast) * pick(rng, [0, 10, 150])
    return palette


def add_noise(rng: Generator, image: Image, deviation: float) -> Image:
    """A sensor's noise, the same in all three channels."""
    noise = deviation * rng.standard_normal((*image.shape[:2], 1), np.float32)
    return (image + noise).clip(0, 255).astype(np.uint8)


def degrade(rng: Generator, image: Image, detail: float) -> Image:
    """As a drone's camera would give it: `detail` of the resolution, blurred and compressed."""
    height, width = image.shape[:2]
    if rng.random() < 0.15:
        length = 2 * int(rng.integers(1, 6)) + 1
        image = cv2.blur(image, (length, 1) if rng.random() < 0.6 else (1, length))
    if detail < 1:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / detail)
        image = cv2.resize(image, (round(width * detail), round(height * detail)))
    if rng.random() < 0.1:
        image = add_noise(rng, image, rng.uniform(2, 10))
    if rng.random() < 0.7:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))]
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return cv2.resize(image, (width, height))
