"""Pictures that no photo set holds: blank or noisy views, and plain shapes such as markers."""

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.camera.frames import Image
from parallel_tracker_training.data.augment import log_uniform

SHAPE_PX = 64


def blank_view(rng: Generator, size: int) -> Image:
    """A colour or a gradient, under noise of any grain and strength."""
    colours = (
        rng.uniform(0, 255) + rng.normal(0, 30, 3) + rng.normal(0, 15, (2, 2, 1)) * rng.random()
    )
    view = cv2.resize(colours.astype(np.float32), (size, size))
    for _ in range(rng.integers(3)):
        rows = round(log_uniform(rng, size / 6, size))
        columns = round(rows * rng.choice([1, 1, 0.4]))
        noise = rng.standard_normal((rows, columns, 3), np.float32) * log_uniform(rng, 2, 80)
        if rng.random() < 0.5:
            noise = noise[..., [0, 0, 0]]
        view += cv2.resize(noise, (size, size))
    return view.clip(0, 255).astype(np.uint8)


def plain_shape(rng: Generator) -> Image:
    """A BGRA rectangle, ellipse or triangle, of one colour, in patches or with a pattern."""
    width, height = SHAPE_PX, round(SHAPE_PX * log_uniform(rng, 0.4, 2.0))
    patches = rng.choice([1, 1, 2, 4, 8, 16], 2) if rng.random() < 0.6 else (1, 1)
    colours = rng.integers(256, size=(*patches, 3), dtype=np.uint8)
    face = cv2.resize(colours, (width, height), interpolation=cv2.INTER_NEAREST)
    for _ in range(rng.integers(3)):
        left, top, right, bottom = (rng.uniform(0.1, 0.9, 4) * ((width, height) * 2)).astype(int)
        cv2.rectangle(face, (left, top), (right, bottom), rng.uniform(0, 255, 3).tolist(), -1)
    alpha, kind = np.zeros((height, width), np.uint8), rng.random()
    if kind < 0.6:
        alpha[:] = 255
    elif kind < 0.9:
        cv2.ellipse(alpha, ((width / 2, height / 2), (width, height), 0), 255, -1)
    else:
        cv2.fillConvexPoly(alpha, np.array([(0, height), (width // 2, 0), (width, height)]), 255)
    return np.dstack([face, alpha])
