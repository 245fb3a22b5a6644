"""A subject is one target that can be drawn again and again, a little different each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from parallel_tracker.box import Box
from parallel_tracker.crops import PADDING, Window, crop
from parallel_tracker.frames import Image
from parallel_tracker_training.data.augment import pick, random_pose
from parallel_tracker_training.data.paste import backdrop, paste, paste_shadow, shape_sprite

# Room around a shot for the corners that rotation brings in.
ROTATION_MARGIN = 1.25


class Shot(NamedTuple):
    """A square canvas, and the place and scale of the target on it, in pixels."""

    size: int
    centre: tuple[float, float]
    scale: float

    def near(self, rng: Generator, closest: float, farthest: float) -> tuple[float, float]:
        """A random place at a distance from the target, in multiples of its scale."""
        angle, distance = rng.uniform(0, 2 * np.pi), self.scale * rng.uniform(closest, farthest)
        return self.centre[0] + distance * np.cos(angle), self.centre[1] + distance * np.sin(angle)


class Subject(Protocol):
    def draw(self, rng: Generator, shot: Shot) -> tuple[Image, Box]: ...


@dataclass
class Photographed:
    """A target in its real surroundings: some frames of a clip, or one still."""

    looks: Sequence[tuple[Image, Box]]
    mirrored: bool

    def draw(self, rng: Generator, shot: Shot) -> tuple[Image, Box]:
        photo, box = pick(rng, self.looks)
        # A still has no motion of its own, so it is posed harder.
        strength = 1.0 if len(self.looks) == 1 else 0.5
        flip = 0.2 * strength
        pose = random_pose(rng, 11 * strength, 0.3 * strength, 1 - flip if self.mirrored else flip)

        # Cut out what the pose will bring into view, at the shot's scale.
        step = box.scale / shot.scale
        middle = box.centre + step * np.linalg.solve(pose, shot.size / 2 - np.array(shot.centre))
        size = round(shot.size * ROTATION_MARGIN)
        left, top = middle - size * step / 2
        patch = crop(photo, Window(left, top, size * step, size))
        offset = (shot.size - 1) / 2 - pose @ np.full(2, (size - 1) / 2)
        canvas = cv2.warpAffine(
            patch, np.c_[pose, offset], (shot.size, shot.size), borderValue=(PADDING,) * 3
        )
        # A turned object's box is nearer that of an ellipse than that of a turned rectangle.
        width, height = np.linalg.norm(pose * (box.width, box.height), axis=1) / step
        return canvas, Box.from_centre(*shot.centre, width, height)


@dataclass
class Staged:
    """A cut-out target on a borrowed background, among lookalikes."""

    cutout: Image
    lookalikes: Sequence[Image]
    base_pose: NDArray[np.float64]
    backgrounds: Sequence[tuple[Image, NDArray[np.float64]]]
    """Photos, each with the place in it that the target stays near."""
    background_zoom: float
    has_shadow: bool
    agility: float
    """Scales how far it turns and stretches between looks."""

    def draw(self, rng: Generator, shot: Shot) -> tuple[Image, Box]:
        photo, place = pick(rng, self.backgrounds)
        zoom = self.background_zoom
        canvas = backdrop(photo, place + rng.normal(0, shot.scale / zoom, 2), zoom, shot.size)
        for lookalike in self.lookalikes:
            if rng.random() < 0.75:
                sprite = self._sprite(rng, lookalike, shot.scale * rng.uniform(0.75, 1.25))
                paste(canvas, sprite, shot.near(rng, 0.5, 0.7 * shot.size / shot.scale))
        sprite = self._sprite(rng, self.cutout, shot.scale)
        if self.has_shadow:
            paste_shadow(rng, canvas, sprite, shot.centre)
        return canvas, paste(canvas, sprite, shot.centre)

    def _sprite(self, rng: Generator, cutout: Image, scale: float) -> Image:
        pose = random_pose(rng, 8 * self.agility**2, 0.17 * self.agility, flip=0.2)
        return shape_sprite(rng, cutout, pose @ self.base_pose, scale)
