"""The footage that is timed: a few frames, generated or real, played to and fro."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import cv2

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker.result import Result, State
from parallel_tracker.tools.benchmark.footage import labelled_images
from parallel_tracker.tools.evaluation import dataset
from parallel_tracker.tools.generated.flight import DISTRACTORS, TARGET, GeneratedFlight
from parallel_tracker.tools.generated.pixels import encoded
from parallel_tracker.tracking.states import COAST_S

Item = TypeVar("Item")

SIZES = {"480p": (854, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
GENERATED_TARGETS = ("tiny", "usual", "huge")
# The target of real footage is whatever its labels mark.
REAL = "real"
STATES = {"tracking": State.TRACKING, "searching": State.LOST}
# Frame pixels per ground pixel, at which the 64x30 car is 16 px long or 64 px in any frame.
# A huge one is half as long as the frame is high.
ZOOMS = {"tiny": 0.25, "usual": 1.0}
HUGE_ZOOM_PER_ROW = 1 / 128
FRAME_COUNT = 6
# Several targets drive in one lane at one speed. Eight of them, this far apart, fit a 480p frame.
_PAINTS = (TARGET.paint, *(car.paint for car in DISTRACTORS), (30, 130, 240))
CONVOY = tuple(
    TARGET._replace(paint=paint, start_x=TARGET.start_x + 90 * place)
    for paint, place in zip(_PAINTS, (0, 1, -1, 2, -2, 3, -3, 4), strict=True)
)
# A new track works harder in its first frames, which are therefore not timed.
LEAD_IN_FRAMES = 24
BGR, JPEG = "bgr8", "jpeg"
# Cameras commonly use about this. The time to decode a JPEG grows with its quality.
JPEG_QUALITY = 80


class Case(NamedTuple):
    """One combination of camera, target and tracker state to time."""

    size: str
    target: str = "usual"
    state: str = "tracking"
    format: str = BGR
    targets: int = 1


class Scene:
    """The frames that put the tracker into a case, and the boxes to start from."""

    def __init__(self, case: Case, footage: Sequence[dataset.Sequence] = ()) -> None:
        """A real target is the one at the start of the first sequence of `footage`."""
        self.case, self.size, self._footage = case, SIZES[case.size], footage

    @property
    def images(self) -> list[Image]:
        """In a searching case, all but the first show an empty road."""
        return self._content[0]

    @property
    def boxes(self) -> list[Box]:
        """The targets, on the first image."""
        return self._content[1]

    def message_fields(self, format_name: str) -> list[dict[str, Any]]:
        """Each image as the fields of a `sensor_msgs` Image, or of a CompressedImage for JPEG."""
        if format_name != JPEG:
            return [encoded(image, format_name) for image in self.images]
        quality = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
        files = (cv2.imencode(".jpg", image, quality)[1].tobytes() for image in self.images)
        return [{"format": JPEG, "data": file} for file in files]

    def timed(self, items: Sequence[Item]) -> list[Item]:
        """Given an item for each of `images`, the loop to time: all but the first, to and fro."""
        return [*items[1:], *items[-2:1:-1]]

    def lead_in_frames(self, rate_hz: float) -> int:
        """How many untimed frames come first, to settle a track or let a missing one get LOST."""
        losing = math.ceil(1.2 * COAST_S * rate_hz) if self.case.state == "searching" else 0
        return max(losing, LEAD_IN_FRAMES)

    def share_as_meant(self, results: Sequence[Result | None]) -> float:
        """The share of the results that are in the state which the case is meant to time."""
        states = [result and result.state for result in results]
        return states.count(STATES[self.case.state]) / len(states)

    @cached_property
    def _content(self) -> tuple[list[Image], list[Box]]:
        return self._real() if self.case.target == REAL else self._generated()

    def _real(self) -> tuple[list[Image], list[Box]]:
        shown = list(islice(labelled_images(self._footage[0], self.size), FRAME_COUNT))
        if len(shown) < FRAME_COUNT:
            raise SourceError(f"{self._footage[0].place} has fewer than {FRAME_COUNT} frames")
        return [image for image, _ in shown], [shown[0][1]]

    def _generated(self) -> tuple[list[Image], list[Box]]:
        case, targets = self.case, CONVOY[: self.case.targets]
        zoom = ZOOMS.get(case.target, HUGE_ZOOM_PER_ROW * self.size[1])
        flight = GeneratedFlight(*self.size, zoom=zoom)
        cars = targets if case.targets > 1 else (*DISTRACTORS, TARGET)
        images = [
            flight.frame(index, () if index and case.state == "searching" else cars).image[:, :]
            for index in range(FRAME_COUNT)
        ]
        return images, [flight.box(0, car) for car in targets]
