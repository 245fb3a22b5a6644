"""The one box type, and the checks on boxes that users supply."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from parallel_tracker.errors import BoxError


class Box(NamedTuple):
    """Top-left corner, width and height, in image pixels."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def from_centre(cls, x: float, y: float, width: float, height: float) -> Box:
        return cls(x - width / 2, y - height / 2, width, height)

    @classmethod
    def from_corners(cls, left: float, top: float, right: float, bottom: float) -> Box:
        """The box that two opposite corners span, whichever way round they are."""
        return cls(min(left, right), min(top, bottom), abs(right - left), abs(bottom - top))

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def corners(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.x + self.width, self.y + self.height

    @property
    def scale(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.width * self.height)

    def shared_area(self, other: Box) -> float:
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0.0) * max(height, 0.0)

    def overlap(self, other: Box) -> float:
        """The area that the two share, over the area that they cover (IoU)."""
        shared = self.shared_area(other)
        return shared and shared / (self.width * self.height + other.width * other.height - shared)

    def moved_to(self, centre: tuple[float, float]) -> Box:
        return Box.from_centre(*centre, self.width, self.height)

    def shifted(self, right: float, down: float) -> Box:
        return Box(self.x + right, self.y + down, self.width, self.height)

    def scaled(self, horizontal: float, vertical: float | None = None) -> Box:
        """The same region in a resized image."""
        vertical = horizontal if vertical is None else vertical
        return Box(
            self.x * horizontal, self.y * vertical, self.width * horizontal, self.height * vertical
        )

    def clipped(self, image_width: int, image_height: int) -> Box:
        """The part inside the image, which is empty if there is none."""
        left, top, right, bottom = self.corners
        return Box.from_corners(
            min(max(left, 0.0), image_width),
            min(max(top, 0.0), image_height),
            min(max(right, 0.0), image_width),
            min(max(bottom, 0.0), image_height),
        )

    def __str__(self) -> str:
        return ",".join(f"{value:g}" for value in self)


def numbers_in(value: str | Iterable[float | str]) -> list[float]:
    """Numbers, or text that holds them between commas, semicolons or white space."""
    fields = re.findall(r"[^\s,;()\[\]]+", value) if isinstance(value, str) else value
    return list(map(float, fields))


def parse_box(value: str | Iterable[float | str]) -> Box:
    """Four numbers, as `numbers_in` reads them."""
    try:
        return Box(*numbers_in(value))
    except (TypeError, ValueError):
        raise BoxError(f"a box is four numbers X,Y,W,H, not {value!r}") from None


def parse_target(value: str | Iterable[float]) -> Box:
    """A box that can be tracked: finite and not empty."""
    box = parse_box(value)
    if not all(map(math.isfinite, box)):
        raise BoxError(f"box {box} is not finite")
    if box.width < 1 or box.height < 1:
        raise BoxError(f"box {box} is empty: width and height must be at least 1 pixel")
    return box


def visible_target(value: str | Iterable[float], image_width: int, image_height: int) -> Box:
    """The part of a target's box that is inside the image."""
    box = parse_target(value)
    visible = box.clipped(image_width, image_height)
    if round(min(visible.width, visible.height), 6) < 1:
        raise BoxError(f"box {box} is outside the {image_width}x{image_height} image")
    return visible
