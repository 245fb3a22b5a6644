"""Pictures that no photo set holds: blank or noisy views, wakes, and plain shapes like markers."""

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker_training.data.augment import log_uniform

SHAPE_PX = 64
_SIDES = np.array([-1, 1])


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
        view = cv2.add(view, cv2.resize(noise, (size, size)))
    # Road markings, kerbs and the edges of fields cross the whole view.
    for _ in range(rng.choice([0, 0, 1, 2])):
        through, angle = rng.uniform(0, size, 2), rng.uniform(0, np.pi)
        along = 2 * size * np.array([np.cos(angle), np.sin(angle)])
        start, end = ((through + each).astype(int).tolist() for each in (-along, along))
        colour = rng.uniform(0, 255) + rng.normal(0, 25, 3)
        cv2.line(view, start, end, colour.tolist(), round(log_uniform(rng, 1, size)))
    return view.clip(0, 255).astype(np.uint8)


def draw_wake(rng: Generator, canvas: Image, box: Box) -> None:
    """Foam or dust that fans out behind an object, and is no part of it."""
    size = len(canvas)
    start = np.add(box.centre, (0, 0.35 * box.height))
    heading, spread = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 0.5)
    reach = rng.uniform(1.2, 4) * box.scale
    ends = [start + reach * np.array([np.cos(a), np.sin(a)]) for a in heading + spread * _SIDES]
    fan = np.zeros((size, size), np.float32)
    cv2.polylines(
        fan, [np.array([ends[0], start, ends[1]], np.int32)], False, 1, int(box.scale / 3) + 1
    )
    cv2.fillConvexPoly(fan, np.array([start, *ends], np.int32), rng.uniform(0.3, 1))
    grain = int(rng.integers(size // 6, size // 2))
    foam = cv2.resize(rng.random((grain, grain), np.float32) + rng.uniform(0, 0.6), (size, size))
    cover = (cv2.blur(fan, (5, 5)) * foam).clip(0, 1)
    white = np.full_like(canvas, rng.integers(190, 256))
    canvas[:] = cv2.blendLinear(white, canvas, cover, 1 - cover)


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
