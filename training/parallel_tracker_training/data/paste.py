"""Drawing cut-out objects and backgrounds onto a canvas."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image

# A 4x4 grid of random offsets bends limbs and wings without tearing the object.
BEND_GRID = 4


def shape_sprite(rng: Generator, cutout: Image, pose: NDArray[np.float64], scale: float) -> Image:
    """A BGRA cutout posed, bent at random and trimmed to a box of about `scale` pixels."""
    height, width = cutout.shape[:2]
    zoom = scale / math.sqrt(width * height)
    if zoom < 0.7:
        size = max(round(width * zoom), 2), max(round(height * zoom), 2)
        cutout = cv2.resize(cutout, size, interpolation=cv2.INTER_AREA)
        (width, height), zoom = size, 1.0
    extent = 1.25 * zoom * np.abs(pose) @ (width, height) + 4
    # Resizing a coarse map keeps its affine part exact between the outer grid points.
    along = (np.arange(BEND_GRID + 2) + 0.5) / (BEND_GRID + 2) - 0.5
    grid = np.dstack(np.meshgrid(along, along)) * extent * 1.2
    grid = grid @ np.linalg.inv(zoom * pose).T + (width / 2, height / 2)
    grid += rng.normal(0, rng.uniform(0, 0.06), grid.shape) * (width, height)
    source = cv2.resize(grid.astype(np.float32), (int(extent[0] * 1.2), int(extent[1] * 1.2)))
    sprite = cv2.remap(cutout, source[..., 0], source[..., 1], cv2.INTER_LINEAR)
    left, top, width, height = cv2.boundingRect((sprite[..., 3] > 100).view(np.uint8))
    return sprite[top : top + height, left : left + width] if width > 1 < height else cutout


def paste(canvas: Image, sprite: Image, centre: tuple[float, float]) -> Box:
    """Blend a BGRA sprite into the canvas. Returns its box, which may reach outside."""
    height, width = sprite.shape[:2]
    left, top = round(centre[0] - width / 2), round(centre[1] - height / 2)
    box = Box(left, top, width, height)
    x0, y0, x1, y1 = map(int, box.clipped(canvas.shape[1], canvas.shape[0]).corners)
    if x1 > x0 and y1 > y0:
        part = sprite[y0 - top : y1 - top, x0 - left : x1 - left]
        # A soft edge, so that a hard outline does not give a pasted object away.
        alpha = cv2.blur(part[..., 3], (2, 2)).astype(np.float32) / 255
        colours = cv2.cvtColor(part, cv2.COLOR_BGRA2BGR)
        canvas[y0:y1, x0:x1] = cv2.blendLinear(colours, canvas[y0:y1, x0:x1], alpha, 1 - alpha)
    return box


class Shadow(NamedTuple):
    """The shadow that the sun gives every object of a staged scene."""

    darkness: float
    right: float
    down: float
    """Where the top of an object falls, from its foot and in multiples of its height."""


def paste_shadow(canvas: Image, sprite: Image, centre: tuple[float, float], shadow: Shadow) -> None:
    """The sprite's outline laid on the ground. It moves with a target but is not in its box."""
    height, width = sprite.shape[:2]
    along = np.array([shadow.right, shadow.down])
    # An upright object's shadow turns about its foot. A low one's only shows at its side.
    if height > width:
        shape = np.column_stack([(-along[1], along[0]) / np.hypot(*along), -along])
        offset = (centre[0], centre[1] + 0.45 * height) - shape @ (width / 2, height)
    else:
        shape, offset = np.eye(2), centre + 0.35 * height * along - (width / 2, height / 2)
    cover = cv2.warpAffine(sprite[..., 3], np.c_[shape, offset], canvas.shape[1::-1])
    shade = cv2.multiply(canvas, cv2.merge([cover] * 3), scale=shadow.darkness / 255)
    cv2.subtract(canvas, shade, canvas)


def backdrop(photo: Image, place: NDArray[np.float64], zoom: float, size: int) -> Image:
    """A square of the photo about `place`, mirrored where the photo ends."""
    offset = size / 2 - zoom * place
    matrix = np.array([[zoom, 0, offset[0]], [0, zoom, offset[1]]])
    return cv2.warpAffine(photo, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)
