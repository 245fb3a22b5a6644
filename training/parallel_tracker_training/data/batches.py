"""Batches of templates and search regions, cropped as the tracker crops them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from parallel_tracker.box import Box
from parallel_tracker.crops import PADDING, TEMPLATE_CONTEXT, TEMPLATE_SIZE, crop_template
from parallel_tracker.frames import Image
from parallel_tracker_training.data import augment
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.paste import backdrop, paste, shape_sprite
from parallel_tracker_training.data.subjects import Shot, Subject

TARGET_PX = TEMPLATE_SIZE / TEMPLATE_CONTEXT
# A template is cut from a canvas with room for a slightly misplaced box.
TEMPLATE_SHOT = Shot(160, (80, 80), TARGET_PX)
# Deviations, in log scale and box sizes, of the errors that a tracker feeds back to itself.
SEARCH_SCALE_JITTER = 0.33
TEMPLATE_JITTER = 0.04
# A box that has swallowed a neighbour makes its target look small, and must shrink back.
SEARCH_SCALE_RANGE = (0.4, 1.6)
# The target's centre stays this far inside a search region.
EDGE_PX = 44
# From the air a target often has a fifth of the 64 px that it is cropped to.
LEAST_DETAIL = 0.2


class Batch(NamedTuple):
    templates: Tensor
    """[B, 128, 128, 4] uint8."""
    pairs: Tensor
    """[B, 2]: each sample's first and online template, as indices into `templates`."""
    searches: Tensor
    """[B, S, S, 3] uint8."""
    boxes: Tensor
    """[B, 4]: the target's corners in its search region."""
    present: Tensor
    """[B] bool: whether the target can be seen there."""


def make_batch(
    catalogue: Catalogue, rng: Generator, size: int, search_size: int, absent_share: float
) -> Batch:
    """`size` samples, two per subject, which share the cost of two templates.

    One has distinct templates. The other has the same one twice, as before the first update.
    """
    templates, pairs, searches, boxes, present = [], [], [], [], []
    for first in range(0, size, 2):
        subject = catalogue.subject(rng)
        palette = augment.random_palette(rng)
        detail = augment.log_uniform(rng, LEAST_DETAIL, 2.0)
        pairs += [(first, first + 1), (first + 1, first + 1)]
        for _ in range(2):
            present.append(rng.random() >= absent_share)
            draw = _draw_search if present[-1] else _draw_without_target
            views = [subject.draw(rng, TEMPLATE_SHOT), draw(catalogue, rng, subject, search_size)]
            template, search = (
                augment.degrade(
                    rng,
                    augment.relight(rng, cv2.transform(canvas, palette)),
                    detail * augment.log_uniform(rng, 0.7, 1.4),
                )
                for canvas, _ in views
            )
            templates.append(crop_template(template, _jitter(rng, views[0][1])))
            searches.append(search)
            boxes.append(views[1][1].corners)
    return Batch(
        torch.from_numpy(np.stack(templates)),
        torch.tensor(pairs),
        torch.from_numpy(np.stack(searches)),
        torch.tensor(boxes, dtype=torch.float32),
        torch.tensor(present),
    )


def _jitter(rng: Generator, box: Box) -> Box:
    right, down, wider, taller = rng.normal(0, TEMPLATE_JITTER, 4)
    x, y = box.shifted(right * box.width, down * box.height).centre
    return Box.from_centre(x, y, box.width * math.exp(wider), box.height * math.exp(taller))


def _search_shot(rng: Generator, size: int) -> Shot:
    x, y = rng.uniform(EDGE_PX, size - EDGE_PX, 2)
    zoom = np.clip(math.exp(rng.normal(0, SEARCH_SCALE_JITTER)), *SEARCH_SCALE_RANGE)
    return Shot(size, (x, y), TARGET_PX * float(zoom))


def _draw_search(
    catalogue: Catalogue, rng: Generator, subject: Subject, size: int
) -> tuple[Image, Box]:
    shot = _search_shot(rng, size)
    canvas, box = subject.draw(rng, shot)
    if rng.random() < 0.25 and (passer_by := catalogue.cutout(rng)) is not None:
        pose = augment.random_pose(rng, degrees=20, stretch=0.5, flip=0.5)
        sprite = shape_sprite(rng, passer_by, pose, shot.scale * rng.uniform(0.5, 1.0))
        paste(canvas, sprite, shot.near(rng, 0.45, 1.3))
    if rng.random() < 0.08:
        _cut_at_frame_edge(rng, canvas, box)
    return canvas, box


def _cut_at_frame_edge(rng: Generator, canvas: Image, box: Box) -> None:
    left, top, right, bottom = (max(round(edge), 0) for edge in box.corners)
    gap = int(rng.integers(int(TARGET_PX)))
    outside = (
        canvas[:, : max(left - gap, 0)],
        canvas[: max(top - gap, 0)],
        canvas[:, right + gap :],
        canvas[bottom + gap :],
    )
    outside[rng.integers(4)].fill(PADDING)


def _draw_without_target(
    catalogue: Catalogue, rng: Generator, subject: Subject, size: int
) -> tuple[Image, Box]:
    """Another object, the target's own surroundings, or the target behind a cover."""
    shot = _search_shot(rng, size)
    kind = rng.choice(["impostor", "surroundings", "cover"], p=[0.5, 0.25, 0.25])
    if kind == "impostor":
        return catalogue.impostor(rng, subject).draw(rng, shot)
    if kind == "surroundings":
        middle = shot._replace(centre=(size / 2, size / 2))
        clear = 0.75 * size / shot.scale + 0.7
        return subject.draw(rng, shot._replace(centre=middle.near(rng, clear, clear)))
    canvas, box = subject.draw(rng, shot)
    scenery, _ = catalogue.subject(rng).draw(rng, Shot(TEMPLATE_SIZE, (-64, 64), TARGET_PX))
    cover = backdrop(scenery, np.full(2, TEMPLATE_SIZE / 2), 1.0, size)
    mask = np.zeros((size, size), np.uint8)
    axes = tuple(rng.uniform(1.3, 2.5, 2) * (box.width, box.height))
    cv2.ellipse(mask, (box.centre, axes, 0), (255,), cv2.FILLED)
    paste(canvas, np.dstack([cover, cv2.blur(mask, (7, 7))]), (size / 2, size / 2))
    return canvas, box
