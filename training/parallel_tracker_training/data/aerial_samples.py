"""Samples that stage what goes wrong in the air: lookalikes, cover, tiny blurred targets."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.model.crops import PADDING, TARGET_PX, TEMPLATE_SIZE, crop_template
from parallel_tracker_training.data import augment
from parallel_tracker_training.data.batches import Sample
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.paste import backdrop, paste, shape_sprite
from parallel_tracker_training.data.subjects import Beside, Shot, Subject

# A template is cut from a canvas with room for a misplaced box.
TEMPLATE_CANVAS = 176
# Deviations in log scale of the sides of a template's box. A user draws the first. The tracker
# makes the second, and sometimes badly: the network must mend that error, or it feeds on itself.
FIRST_ERROR = 0.04
ONLINE_ERROR_SHARES = {0.07: 0.35, 0.18: 0.35, 0.4: 0.3}
ONLINE_SHARES = {"recent": 0.7, "old": 0.08, "first": 0.18, "impostor": 0.04}
RECENT_CHANGE = (0.15, 0.55)
SEARCH_SCALE_JITTER = 0.22
# A box that has swallowed a neighbour makes its target look small, and must shrink back.
SEARCH_SCALE_RANGE = (0.42, 1.7)
# The target's centre stays this far inside a search region.
EDGE_PX = 24
# From the air a target often has a fifth of the 64 px that it is cropped to.
LEAST_DETAIL = 0.2
PASSER_BY_SHARE, SCENERY_SHARE, FRAME_EDGE_SHARE = 0.1, 0.1, 0.08
ABSENCE_SHARES = {"impostor": 0.5, "surroundings": 0.28, "cover": 0.22}
# Where something else stands in for the target: how often the tracker has already drifted onto it.
DRIFTED_SHARE = 0.4


def aerial_samples(
    catalogue: Catalogue, rng: Generator, size: int, absent_share: float
) -> Iterator[Sample]:
    """Without end, two per subject, which share the cost of its first template."""
    while True:
        subject = catalogue.subject(rng)
        camera = _Camera(rng)
        first = camera.template(subject, _box_error(rng, FIRST_ERROR), long_ago=True)
        for _ in range(2):
            shown = followed = subject.changed(rng, 1.0 if rng.random() < 0.9 else 0.4)
            absent = rng.random() < absent_share
            absence = augment.pick_by_share(rng, ABSENCE_SHARES) if absent else None
            if absence in ("impostor", "surroundings"):
                impostor = catalogue.impostor(rng, shown) if absence == "impostor" else None
                shown = impostor or Beside.out_of_sight(rng, shown, size)
                followed = shown if rng.random() < DRIFTED_SHARE else followed

            error = _box_error(rng, augment.pick_by_share(rng, ONLINE_ERROR_SHARES))
            kind = augment.pick_by_share(rng, ONLINE_SHARES)
            online = first
            if kind == "recent":
                online = camera.template(followed.changed(rng, rng.uniform(*RECENT_CHANGE)), error)
            elif kind == "old":
                online = camera.template(subject.changed(rng, 1.0), error, long_ago=True)
            elif kind == "impostor" and (impostor := catalogue.impostor(rng, subject)):
                online = camera.template(impostor, error)

            # The box that made a recent template also sets the search region's scale.
            shot = _search_shot(rng, size, 1 / error.scale)
            canvas, box = _draw_search(catalogue, rng, shown, shot)
            if absence == "cover":
                width, height = rng.uniform(1.3, 2.5, 2) * (box.width, box.height)
                _cover(catalogue, rng, canvas, (box.centre, (width, height), 0))
            yield Sample(first, online, camera.develop(canvas), box, not absent)


class _Camera:
    """The colours and the sharpness that all looks at one subject have in common."""

    def __init__(self, rng: Generator) -> None:
        self._rng = rng
        self._palette = augment.random_palette(rng)
        self._detail = augment.log_uniform(rng, LEAST_DETAIL, 2.0)

    def develop(self, canvas: Image, long_ago: bool = False) -> Image:
        light, zoom = (1.5, 2.0) if long_ago else (0.6, 1.2)
        lit = augment.relight(self._rng, cv2.transform(canvas, self._palette), light)
        detail = self._detail * augment.log_uniform(self._rng, 1 / zoom, zoom)
        return augment.degrade(self._rng, lit, max(detail, 0.8 * LEAST_DETAIL))

    def template(self, subject: Subject, error: Box, long_ago: bool = False) -> Image:
        middle = TEMPLATE_CANVAS / 2
        shot = Shot(TEMPLATE_CANVAS, (middle, middle), TARGET_PX / error.scale)
        canvas, box = subject.draw(self._rng, shot)
        drawn = error.scaled(box.width, box.height).shifted(*box.centre)
        return crop_template(self.develop(canvas, long_ago), drawn)


def _box_error(rng: Generator, deviation: float) -> Box:
    """A box drawn around a target that is a unit square about the origin."""
    growth = rng.normal(0, 0.7 * deviation) + rng.normal(0, 0.8 * deviation, 4)
    return Box.from_corners(*np.exp(growth.clip(-1.2, 1.2)) * (-0.5, -0.5, 0.5, 0.5))


def _search_shot(rng: Generator, size: int, zoom: float) -> Shot:
    x, y = size / 2 + rng.triangular(-1, 0, 1, 2) * (size / 2 - EDGE_PX)
    zoom = np.clip(zoom * math.exp(rng.normal(0, SEARCH_SCALE_JITTER)), *SEARCH_SCALE_RANGE)
    return Shot(size, (x, y), TARGET_PX * zoom)


def _draw_search(
    catalogue: Catalogue, rng: Generator, subject: Subject, shot: Shot
) -> tuple[Image, Box]:
    canvas, box = subject.draw(rng, shot)
    if rng.random() < PASSER_BY_SHARE and (passer_by := catalogue.cutout(rng)) is not None:
        pose = augment.random_pose(rng, degrees=20, stretch=0.5, flip=0.5)
        sprite = shape_sprite(rng, passer_by, pose, shot.scale * rng.uniform(0.4, 0.85))
        paste(canvas, sprite, shot.near(rng, 0.5, 1.2))
    if rng.random() < SCENERY_SHARE:
        # A pole, a branch or a wall, over part of the target.
        across = rng.uniform(0.15, 0.8) * min(box.width, box.height)
        centre = shot.near(rng, 0.5 * across / shot.scale, 0.5 * across / shot.scale + 0.35)
        _cover(catalogue, rng, canvas, (centre, (across, 4 * shot.scale), rng.normal(0, 40)))
    if rng.random() < FRAME_EDGE_SHARE:
        box = _cut_at_frame_edge(rng, canvas, box)
    return canvas, box


def _cut_at_frame_edge(rng: Generator, canvas: Image, box: Box) -> Box:
    """Pad one side as the end of a frame does. Returns the part of the box that is left."""
    corners = list(box.corners)
    side = int(rng.integers(4))
    axis, is_far = side % 2, side >= 2
    gap = rng.uniform(-0.45, 0.7) * box[2 + axis]
    edge = int(np.clip(corners[side] + (gap if is_far else -gap), 0, len(canvas)))
    canvas.swapaxes(0, 1 - axis)[slice(edge, None) if is_far else slice(edge)] = PADDING
    corners[side] = (min if is_far else max)(corners[side], edge)
    return Box.from_corners(*corners)


def _cover(
    catalogue: Catalogue, rng: Generator, canvas: Image, ellipse: cv2.typing.RotatedRect
) -> None:
    """Fill an ellipse with scenery from elsewhere."""
    size = len(canvas)
    scenery, _ = catalogue.subject(rng).draw(rng, Shot(TEMPLATE_SIZE, (-40, 64), TARGET_PX))
    cover = backdrop(scenery, np.full(2, TEMPLATE_SIZE / 2), 1.0, size)
    mask = np.zeros((size, size), np.uint8)
    cv2.ellipse(mask, ellipse, (255,), cv2.FILLED)
    paste(canvas, np.dstack([cover, cv2.blur(mask, (5, 5))]), (size / 2, size / 2))
