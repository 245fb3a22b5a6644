"""A `Tracker` whose target can be set and cleared at any moment."""

from __future__ import annotations

import math
from collections.abc import Iterable
from threading import Lock
from typing import NamedTuple

from parallel_tracker.box import Box, parse_target, visible_target
from parallel_tracker.camera.frames import Frame, image_size
from parallel_tracker.errors import BoxError
from parallel_tracker.live.history import History
from parallel_tracker.result import Result, State
from parallel_tracker.tracker import Tracker

IDLE_TRACK_ID = 0
# Catching up must be brief, or its box is an old one. This is 12 Hz over the two seconds kept.
MAX_CATCH_UP_FRAMES = 24


class Accepted(NamedTuple):
    """A target as it was taken: in the pixels of the frame that it starts on."""

    track_id: int
    box: Box
    stamp_ns: int
    frame_size: tuple[int, int]


class Sighting(NamedTuple):
    track_id: int
    result: Result | None
    """None while there is no target."""

    @property
    def is_tracking(self) -> bool:
        return self.result is not None and self.result.state is State.TRACKING


class Follower:
    """One thread calls `process`. Others call the rest, which never wait for the network."""

    def __init__(self, tracker: Tracker, targets_before: int = 0) -> None:
        self.tracker = tracker
        self.targets_accepted = targets_before
        self._lock = Lock()
        self._history = History()
        self._target: Accepted | None = None
        self._last_box = Box(0, 0, 0, 0)
        # From the frame that a new target was drawn on to the newest.
        self._catch_up: list[Frame] | None = None

    def set_target(
        self, box: Iterable[float], stamp_ns: int = 0, drawn_on: tuple[int, int] = (0, 0)
    ) -> Accepted:
        """Accept a box on a recent frame. A refusal changes nothing.

        `drawn_on` is the width and height of the picture it was drawn on, if that was resized.
        """
        target = parse_target(box)
        if any(drawn_on) and not all(drawn_on):
            raise BoxError("give both image_width and image_height, or neither")
        with self._lock:
            frames = self._history.since(stamp_ns)
            size = image_size(frames[0].image)
            if any(drawn_on):
                target = visible_target(target, *drawn_on)
                target = target.scaled(size[0] / drawn_on[0], size[1] / drawn_on[1])
            return self._accept(
                target, frames[0], frames[:: math.ceil(len(frames) / MAX_CATCH_UP_FRAMES)]
            )

    def start_on(self, frame: Frame, box: Box) -> Accepted:
        """Accept a box on the frame that `process` gets next."""
        with self._lock:
            return self._accept(box, frame, [])

    def clear_target(self) -> None:
        with self._lock:
            self._target = self._catch_up = None

    def process(self, frame: Frame) -> Sighting:
        with self._lock:
            self._history.add(frame)
            target, earlier, self._catch_up = self._target, self._catch_up, None
        if target is None:
            return Sighting(IDLE_TRACK_ID, None)
        if earlier is None:
            result = self.tracker.update(frame.image, frame.stamp)
        else:
            *_, (_, result) = self.tracker.follow([*earlier, frame], target.box)
        with self._lock:
            if target is self._target:
                self._last_box = result.box
        return Sighting(target.track_id, result)

    def blind(self) -> Sighting:
        """What there is to say without a frame to go by."""
        with self._lock:
            if self._target is None:
                return Sighting(IDLE_TRACK_ID, None)
            return Sighting(self._target.track_id, Result(self._last_box, 0.0, State.LOST))

    def _accept(self, box: Box, drawn_on: Frame, catch_up: list[Frame]) -> Accepted:
        size = image_size(drawn_on.image)
        self._last_box = visible_target(box, *size)
        self.targets_accepted += 1
        self._target = Accepted(self.targets_accepted, self._last_box, drawn_on.stamp_ns, size)
        self._catch_up = catch_up
        return self._target
