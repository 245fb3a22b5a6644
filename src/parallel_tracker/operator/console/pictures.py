"""Frames as JPEG: each is encoded when it is first wanted, and once for all viewers."""

from __future__ import annotations

import time
from collections import deque
from functools import cached_property
from itertools import count

import cv2
import numpy as np

from parallel_tracker.camera.frames import Picture, image_size, thumbnail
from parallel_tracker.errors import BoxError
from parallel_tracker.live.picking import MAX_SEEN_FRAMES
from parallel_tracker.operator.console.desk import Still, View

# The longer side of a picture, in pixels. Few sizes, so that viewers share them.
SIDES = 320, 480, 640, 960, 1280, 1920
JPEG_QUALITY = 75
# The tracker follows drone footage well at 10 Hz and 720p, which is cheap to keep.
TRAIL_PERIOD_S, TRAIL_SIDE = 0.1, 1280
TRAIL_SPAN_S = 20
MAX_LATER_STILLS = MAX_SEEN_FRAMES - 1


def as_jpeg(image: Picture, side: int | None = None, quality: int = JPEG_QUALITY) -> bytes:
    """Scaled down until its longer side is at most `side`."""
    width, height = image_size(image)
    zoom = side / max(width, height) if side else 1
    if zoom < 1:
        image = thumbnail(image, (max(round(width * zoom), 2), max(round(height * zoom), 2)))
    return cv2.imencode(".jpg", image[:, :], (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


class Shot:
    """A view, with the number by which a browser refers to it."""

    _numbers = count(1)

    def __init__(self, view: View) -> None:
        self.view, self.number, self.time = view, next(self._numbers), time.monotonic()
        self._jpegs: dict[int, bytes] = {}

    @cached_property
    def image(self) -> Picture:
        return self.view.decode()

    def jpeg(self, side: int) -> bytes:
        side = min(side, max(image_size(self.image)))
        if side not in self._jpegs:
            self._jpegs[side] = as_jpeg(self.image, side)
        return self._jpegs[side]


class Trail:
    """Pictures that a slow viewer has missed. Its pick is carried through them to the present."""

    def __init__(self) -> None:
        self._stills: deque[tuple[int, Still]] = deque()
        self._added_at = 0.0
        self._lost_number = 0

    def keep(self, newest: Shot, oldest_seen: Shot) -> None:
        """Nothing is encoded while every viewer keeps up."""
        while self._stills and self._stills[0][0] <= oldest_seen.number:
            self._stills.popleft()
        if newest.time - max(self._added_at, oldest_seen.time) >= TRAIL_PERIOD_S:
            self._added_at = newest.time
            still = Still(newest.jpeg(TRAIL_SIDE), newest.view.stamp_ns)
            self._stills.append((newest.number, still))
            if len(self._stills) > TRAIL_SPAN_S / TRAIL_PERIOD_S:
                self._lost_number, _ = self._stills.popleft()

    def after(self, seen: Shot) -> list[Still]:
        """Evenly spread, and ending with the newest."""
        if seen.number < self._lost_number:
            raise BoxError(f"that picture is more than {TRAIL_SPAN_S} s old: pick on a newer one")
        later = [still for number, still in self._stills if number > seen.number]
        ends = np.linspace(0, len(later), min(len(later), MAX_LATER_STILLS) + 1)[1:]
        return [later[round(end) - 1] for end in ends]
