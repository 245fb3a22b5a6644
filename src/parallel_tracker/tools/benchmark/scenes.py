"""The footage that is timed: a few frames of the generated flight, played to and fro."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from parallel_tracker.camera.frames import Image
from parallel_tracker.result import Result, State
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker.tracking.states import COAST_S

Item = TypeVar("Item")

SIZES = {"480p": (854, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
TARGETS = ("tiny", "usual", "huge")
# The target of real footage is whatever its labels mark.
REAL = "real"
STATES = {"tracking": State.TRACKING, "searching": State.LOST}
# Frame pixels per ground pixel, at which the 64x30 car is 16 px long or 64 px in any frame.
# A huge one is half as long as the frame is high.
ZOOMS = {"tiny": 0.25, "usual": 1.0}
HUGE_ZOOM_PER_ROW = 1 / 128
FRAME_COUNT = 6


class Case(NamedTuple):
    """One combination of frame size, target size and tracker state to time."""

    size: str
    target: str = "usual"
    state: str = "tracking"
    format: str = "bgr8"
    targets: int = 1


class Scene:
    """The frames that put the tracker into a case, and the box to start from."""

    def __init__(self, case: Case) -> None:
        self.case, self.size = case, SIZES[case.size]
        zoom = ZOOMS.get(case.target, HUGE_ZOOM_PER_ROW * self.size[1])
        flight = GeneratedFlight(*self.size, zoom=zoom)
        self.box = flight.box(0)
        later = flight.frame if case.state == "tracking" else partial(flight.frame, cars=())
        frames = [flight.frame(0), *map(later, range(1, FRAME_COUNT))]
        self.images: list[Image] = [frame.image[:, :] for frame in frames]
        """`box` is on the first image. In a searching case, the others show an empty road."""

    def timed(self, items: Sequence[Item]) -> list[Item]:
        """Given an item for each of `images`, the loop to time: all but the first, to and fro."""
        return [*items[1:], *items[-2:1:-1]]

    def lead_in_frames(self, rate_hz: float) -> int:
        """How many untimed frames come first, to warm caches and let a missing target get LOST."""
        return math.ceil(1.2 * COAST_S * rate_hz) if self.case.state == "searching" else 8

    def share_as_meant(self, results: Sequence[Result | None]) -> float:
        """The share of the results that are in the state which the case is meant to time."""
        states = [result and result.state for result in results]
        return states.count(STATES[self.case.state]) / len(states)
