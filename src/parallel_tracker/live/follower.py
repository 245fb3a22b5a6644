"""A `Tracker` whose target can be set and cleared at any moment."""

from __future__ import annotations

from collections.abc import Iterable
from threading import Lock
from typing import NamedTuple

from parallel_tracker.box import Box, parse_target, visible_target
from parallel_tracker.errors import BoxError
from parallel_tracker.frames import Frame, image_size
from parallel_tracker.live.history import History
from parallel_tracker.result import Result
from parallel_tracker.tracker import Tracker

IDLE_TRACK_ID = 0


class _Start(NamedTuple):
    box: Box
    frames: list[Frame]
    """From the one that the box was drawn on to the newest."""


class Follower:
    """One thread calls `process`. Others call the rest, which never wait for the network."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._lock = Lock()
        self._history = History()
        self._targets_accepted = 0
        self._track_id = IDLE_TRACK_ID
        self._start: _Start | None = None

    def set_target(
        self, box: Iterable[float], stamp_ns: int = 0, drawn_on: tuple[int, int] = (0, 0)
    ) -> int:
        """Accept a box on a recent frame, and return its track id. A refusal changes nothing.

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
            return self._accept(visible_target(target, *size), frames)

    def start_on(self, frame: Frame, box: Box) -> int:
        """Accept a box on the frame that `process` gets next."""
        with self._lock:
            return self._accept(visible_target(box, *image_size(frame.image)), [])

    def clear_target(self) -> None:
        with self._lock:
            self._track_id, self._start = IDLE_TRACK_ID, None

    def process(self, frame: Frame) -> tuple[int, Result | None]:
        """The track id and the result for this frame, which is None while there is no target."""
        with self._lock:
            self._history.add(frame)
            track_id, start, self._start = self._track_id, self._start, None
        if start is not None:
            *_, (_, result) = self._tracker.follow([*start.frames, frame], start.box)
            return track_id, result
        if track_id == IDLE_TRACK_ID:
            return track_id, None
        return track_id, self._tracker.update(frame.image, frame.stamp)

    def _accept(self, box: Box, frames: list[Frame]) -> int:
        self._targets_accepted += 1
        self._track_id, self._start = self._targets_accepted, _Start(box, frames)
        return self._track_id
