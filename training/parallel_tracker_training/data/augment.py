"""Changes of shape, colour and image quality between two looks at one target."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image

_LEVELS = np.linspace(0, 1, 256)[:, None, None]

Item = TypeVar("Item")


def pick(rng: Generator, items: Sequence[Item], weights: Sequence[float] | None = None) -> Item:
    if weights is None:
        return items[int(rng.integers(len(items)))]
    return items[rng.choice(len(items), p=np.divide(weights, sum(weights)))]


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
    """A 3x3 colour map for all looks at a target, so that few clips stand for many."""
    mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.4 else np.eye(3)
    saturation = 0.0 if rng.random() < 0.04 else rng.uniform(0.6, 1.3)
    return saturation * mixing + (1 - saturation) / 3


def redress(rng: Generator, cutout: Image) -> Image:
    """The same BGRA shape in clearly other colours, above and below apart, like clothes."""
    dressed = cutout.copy()
    for half in np.array_split(dressed, 2):
        colours = half[..., rng.permutation(3)]
        if rng.random() < 0.3:
            colours = 255 - colours
        half[..., :3] = (0.6 * colours + rng.uniform(-20, 130, 3)).clip(0, 255)
    return dressed


def camouflage(cutout: Image, surroundings: Image, strength: float) -> Image:
    """A BGRA cutout with its mean colour moved towards that of `surroundings`."""
    own = np.array(cv2.mean(cutout, cutout[..., 3].copy())[:3])
    faded = cutout.copy()
    colours = own + (cutout[..., :3] - own) * (1 - strength / 3)
    faded[..., :3] = (colours + strength * (cv2.mean(surroundings)[:3] - own)).clip(0, 255)
    return faded


def degrade(rng: Generator, image: Image, detail: float) -> Image:
    """As a drone's camera would give it: `detail` of the resolution, blurred and compressed."""
    height, width = image.shape[:2]
    if rng.random() < 0.15:
        length = 2 * int(rng.integers(1, 6)) + 1
        image = cv2.blur(image, (length, 1) if rng.random() < 0.6 else (1, length))
    if detail < 1:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / detail)
        image = cv2.resize(image, (round(width * detail), round(height * detail)))
    if rng.random() < 0.7:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))]
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return cv2.resize(image, (width, height))
