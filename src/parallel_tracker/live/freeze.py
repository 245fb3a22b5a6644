"""Tells a camera that has hung, and repeats its last picture, from one that still sees."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, Picture
from parallel_tracker.camera.lazy_images import camera_samples

# A region has changed when more than this share of its samples has. Sensor noise or any motion
# changes most of them, and a clock or a counter that is burnt into the picture only a few.
CHANGED_SHARE = 0.15
# A region is sampled on a grid with about this many points a side.
GRID_SIDE = 32


class _Still(NamedTuple):
    """The first and the newest picture of a run in which nothing has changed, with their times."""

    first: Image
    since: float
    newest: Image
    until: float


class FreezeWatch:
    """Measures how long a picture has stood still. One thread calls `add`, and any the rest.

    The picture moves if much of it changes, or if much of a target's box does. The second keeps
    alive a simulator without noise, or a fixed H.264 camera, in which only the target moves.
    """

    def __init__(self) -> None:
        self._still: _Still | None = None

    def add(self, picture: Picture, now: float, boxes: Iterable[Box]) -> None:
        """Take in the next picture. `boxes` are the targets' latest."""
        samples, still = camera_samples(picture), self._still
        whole = Box(0, 0, samples.shape[1], samples.shape[0])
        if still is None or any(_differs(still.first, samples, box) for box in (whole, *boxes)):
            self._still = _Still(samples, now, samples, now)
        else:
            self._still = still._replace(newest=samples, until=now)

    def still_s(self, box: Box | None = None) -> float:
        """Seconds for which the picture has stood still, or 0 if something has moved in `box`."""
        still = self._still
        if still is None or (box is not None and _differs(still.first, still.newest, box)):
            return 0.0
        return still.until - still.since


def _differs(before: Image, after: Image, box: Box) -> bool:
    if before.shape != after.shape:
        return True
    left, top, right, bottom = map(round, box.clipped(after.shape[1], after.shape[0]).corners)
    # An odd step reaches every colour of a Bayer mosaic.
    grid = (
        slice(top, bottom, (bottom - top) // GRID_SIDE | 1),
        slice(left, right, (right - left) // GRID_SIDE | 1),
    )
    changed = (before[grid] != after[grid]).any(axis=2)
    return bool(changed.sum() > CHANGED_SHARE * changed.size)
