"""Training crops: objects at every zoom that `select` will see them at, and places with none."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.folder import read_image
from parallel_tracker.model.picker import CROP_SIZE
from parallel_tracker.selection.views import view_of, window_at
from parallel_tracker_training.data.augment import (
    degrade,
    log_uniform,
    pick,
    pick_by_share,
    random_palette,
    random_pose,
    relight,
)
from parallel_tracker_training.data.figures import Figure
from parallel_tracker_training.data.paint import camouflage
from parallel_tracker_training.data.paste import Shadow, paste, paste_shadow, shape_sprite
from parallel_tracker_training.data.stills import load_cutout
from parallel_tracker_training.picker.drawn import blank_view, draw_wake, plain_shape
from parallel_tracker_training.picker.photos import Photo

PHOTOGRAPHED_SHARE, STAGED_SHARE, PLACE_SHARE, SCENE_SHARE = 0.5, 0.32, 0.08, 0.1
# Of staged objects: those with views from the air, plain shapes, and those that are made faint.
FIGURE_SHARE, SHAPE_SHARE, CAMOUFLAGE_SHARE = 0.55, 0.08, 0.3
# An object's longer side in the crop. Most fit well. The large ones teach that a part is not an
# object, and the small ones that a group is not.
LENGTH_RANGES_PX = ((34, 84), (84, 260), (14, 34))
LENGTH_SHARES = (0.67, 0.19, 0.14)
# How far a gesture is from the object's middle, as a deviation in object sizes.
AIM_DEVIATION = 0.2
# Smaller objects are a smudge, and so is any photo that is enlarged more than this.
MIN_LENGTH_PX, MAX_ENLARGEMENT = 12, 5.0
# A small photo in a wider border than this would show where its object is.
MAX_VIEW_OF_PHOTO = 1.3
# Each is drawn at random: how many objects are staged, and the deviation of an object's tilt.
CAST_SIZES, TILTS_DEGREES = (1, 1, 2, 3, 4), (3, 6, 6, 6, 6, 40)
# Cutouts this close in the order of aspect ratio have much the same outline.
ALIKE_CUTOUTS = 200
SHADOW_SHARE, WAKE_SHARE = 0.55, 0.15
# Smaller cutouts have rough outlines, and smaller photos are all object.
MIN_CUTOUT_PX, MIN_BACKGROUND_PX = 30, 240

# A run passes over each of them many times, so all stay decoded.
_image_of, _cutout_of = cache(read_image), cache(load_cutout)


class Sample(NamedTuple):
    """A crop, with boxes in its pixels."""

    image: Image
    objects: list[Box]
    unsure: list[Box]


class Sampler:
    """Draws samples from sets of photos."""

    def __init__(self, sets: Sequence[list[Photo]], figures: Sequence[list[Figure]] = ()) -> None:
        self._figure_sets = list(filter(None, figures))
        usable = [[photo for photo in photos if _targets(photo)] for photos in sets]
        self._sets = list(filter(None, usable))
        if not self._sets:
            raise SourceError(f"no photo has a target of {MIN_LENGTH_PX} px or more")
        self._weights = list(map(_weight, self._sets))
        roomy = [[p for p in photos if min(p.size) >= MIN_BACKGROUND_PX] for photos in sets]
        self._backgrounds = list(filter(None, roomy)) or self._sets
        self._background_weights = [len(photos) ** 0.3 for photos in self._backgrounds]
        masked = (each for photos in sets for photo in photos for each in photo.masked)
        self._cutouts = sorted(
            (each for each in masked if each.box.scale >= MIN_CUTOUT_PX),
            key=lambda each: each.box.width / each.box.height,
        )

    def sample(self, rng: Generator) -> Sample:
        kinds = {
            self._photographed: PHOTOGRAPHED_SHARE,
            self._staged: STAGED_SHARE,
            self._place: PLACE_SHARE,
            self._scene: SCENE_SHARE,
        }
        sample = pick_by_share(rng, kinds)(rng)
        return mirrored_or_turned(rng, sample._replace(image=_filmed(rng, sample.image)))

    def _photographed(self, rng: Generator) -> Sample:
        photo = pick(rng, pick(rng, self._sets, self._weights))
        targets = _targets(photo)
        box = pick(rng, targets, [min(each.scale, 50) for each in targets])
        step = max(max(box.width, box.height) / _length(rng), 1 / MAX_ENLARGEMENT)
        step = min(step, max(photo.size) / CROP_SIZE * MAX_VIEW_OF_PHOTO)
        return _view(photo, box.centre + _aim(rng, box), step)

    def _place(self, rng: Generator) -> Sample:
        """Anywhere, which is mostly where there is no object."""
        if rng.random() < 0.15:
            return Sample(blank_view(rng, CROP_SIZE), [], [])
        photo = pick(rng, pick(rng, self._backgrounds))
        step = log_uniform(rng, 0.3, max(min(photo.size) / CROP_SIZE / 1.5, 0.3))
        return _view(photo, rng.uniform(0.05, 0.95, 2) * photo.size, step)

    def _scene(self, rng: Generator) -> Sample:
        """A 16:9 frame from afar, as the widest zooms see it. A road or a shore is no object."""
        photo = pick(rng, pick(rng, self._backgrounds, self._background_weights))
        width = min(photo.size[0], photo.size[1] * 16 / 9) * rng.uniform(0.4, 1)
        size = np.array([width, width * 9 / 16])
        left, top = (rng.random(2) * (photo.size - size)).astype(int).tolist()
        frame = Box(left, top, *np.ceil(size).astype(int).tolist())
        middle = rng.random(2) * size + (left, top)
        return _view(photo, middle, width * log_uniform(rng, 0.4, 1.4) / CROP_SIZE, frame)

    def _staged(self, rng: Generator) -> Sample:
        """A cut-out object on a borrowed background, often with a shadow and neighbours."""
        canvas, behind, unsure = self._place(rng)
        length = min(_length(rng), 1.5 * CROP_SIZE)
        cast = self._cast(rng, pick(rng, CAST_SIZES))
        sprites = [_sprite(rng, cutout, canvas, length) for cutout in cast]
        first = Box(0, 0, *sprites[0].shape[1::-1])
        middle = CROP_SIZE / 2 + _aim(rng, first)
        centres = [tuple(middle)]
        for angle in rng.uniform(0, 2 * np.pi, len(sprites) - 1):
            away = rng.uniform(0.7, 1.6) * np.array([math.cos(angle), math.sin(angle)])
            centres.append(tuple(middle + away * (first.scale + np.array(first[2:])) / 2))
        if rng.random() < WAKE_SHARE:
            draw_wake(rng, canvas, first.moved_to(centres[0]))
        elif rng.random() < SHADOW_SHARE:
            sun, reach = rng.uniform(0, 2 * np.pi), rng.uniform(0.4, 1.3)
            shadow = Shadow(rng.uniform(0.35, 0.85), reach * math.cos(sun), reach * math.sin(sun))
            for sprite, centre in zip(sprites, centres, strict=True):
                paste_shadow(canvas, sprite, centre, shadow)
        pasted = [paste(canvas, *each) for each in zip(sprites[::-1], centres[::-1], strict=True)]
        # What was there before may now be hidden.
        return Sample(canvas, pasted, behind + unsure)

    def _cast(self, rng: Generator, count: int) -> list[Image]:
        """Cutouts of one kind, since a group of like objects is the easiest to take for one."""
        kind = rng.random()
        if kind < FIGURE_SHARE and self._figure_sets:
            weights = [math.sqrt(len(figures)) for figures in self._figure_sets]
            figures = pick(rng, self._figure_sets, weights)
            chosen = [pick(rng, figures) for _ in range(count)]
            return [each.cutout(int(rng.integers(len(each.directions)))) for each in chosen]
        if kind < 1 - SHAPE_SHARE and self._cutouts:
            # Leaning to the upright end, since drones so often follow people.
            first = int(len(self._cutouts) * rng.random() ** 1.5)
            alike = self._cutouts[first : first + ALIKE_CUTOUTS]
            return [_cutout_of(pick(rng, alike)) for _ in range(count)]
        return [plain_shape(rng) for _ in range(count)]


def _sprite(rng: Generator, cutout: Image, canvas: Image, length: float) -> Image:
    """The cutout in some pose, with a longer side of about `length`."""
    if rng.random() < CAMOUFLAGE_SHARE:
        cutout = camouflage(cutout, canvas, rng.uniform(0.2, 0.65)).on(cutout)
    thickness, longer = sorted(cutout.shape[:2])
    scale = length * rng.uniform(0.85, 1.15) * math.sqrt(thickness / longer)
    pose = random_pose(rng, pick(rng, TILTS_DEGREES), stretch=0.2, flip=0.5)
    return shape_sprite(rng, cutout, pose, scale)


def _targets(photo: Photo) -> list[Box]:
    return [box for box in photo.objects if max(box.width, box.height) >= MIN_LENGTH_PX]


def _weight(photos: list[Photo]) -> float:
    """The root keeps small sets from being drowned out."""
    return math.sqrt(sum(len(_targets(photo)) for photo in photos))


def _length(rng: Generator) -> float:
    return log_uniform(rng, *pick(rng, LENGTH_RANGES_PX, LENGTH_SHARES))


def _aim(rng: Generator, box: Box) -> Image:
    return rng.normal(0, AIM_DEVIATION, 2).clip(-0.5, 0.5) * (box.width, box.height)


def _view(photo: Photo, middle: Image, step: float, frame: Box | None = None) -> Sample:
    """`frame` is the part of the photo that stands for a camera's picture: by default, all."""
    frame = frame or Box(0, 0, *photo.size)
    left, top, right, bottom = map(int, frame.corners)
    side = step * CROP_SIZE
    window = window_at((middle[0] - left, middle[1] - top), side)
    seen = Box(window.left + left, window.top + top, side, side)
    size = right - left, bottom - top
    objects, unsure = (
        [
            window.to_crop(shown)
            for box in boxes
            if box.overlap(seen) and (shown := box.shifted(-left, -top).clipped(*size)).scale
        ]
        for boxes in (photo.objects, photo.unsure)
    )
    return Sample(view_of(_image_of(photo.path)[top:bottom, left:right], window), objects, unsure)


def _filmed(rng: Generator, image: Image) -> Image:
    """In other colours and light, or as a thermal camera's grey, and with less detail."""
    if rng.random() < 0.5:
        image = cv2.transform(image, random_palette(rng))
    image = relight(rng, image, pick(rng, [0.6, 1.0, 1.0, 2.0]))
    return degrade(rng, image, min(log_uniform(rng, 0.3, 1.6), 1)) if rng.random() < 0.45 else image


def mirrored_or_turned(rng: Generator, sample: Sample) -> Sample:
    """Mirrored half of the time, and now and then on its side, as things are from above."""
    image, *groups = sample
    if rng.random() < 0.08:
        image = cv2.transpose(image)
        groups = [[Box(b.y, b.x, b.height, b.width) for b in boxes] for boxes in groups]
    if rng.random() < 0.5:
        image = cv2.flip(image, 1)
        groups = [[b._replace(x=CROP_SIZE - b.x - b.width) for b in boxes] for boxes in groups]
    return Sample(image, *groups)
