"""The commands that start and stop tracking. Each is acknowledged with the tracker's own answer."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.box import Box
from parallel_tracker.operator.ground.views import View
from parallel_tracker.operator.mavlink.commands import Command, tell_operator

POINT, RECTANGLE = mavlink.MAV_CMD_CAMERA_TRACK_POINT, mavlink.MAV_CMD_CAMERA_TRACK_RECTANGLE
STOP = mavlink.MAV_CMD_CAMERA_STOP_TRACKING
TRACKING_COMMANDS = (POINT, RECTANGLE, STOP)
# A sender that missed its acknowledgement repeats the command within this time. Not every sender
# marks its repeats, so a pick with exactly the same coordinates also counts as one.
REPEAT_S = 10.0
# A ground station gives up on a command that it hears nothing of, some within two seconds.
PROGRESS_PERIOD_S = 0.8
GIVE_UP_S = 5.0


class Answer(NamedTuple):
    """What the tracker said to a request."""

    success: bool
    message: str = ""
    track_id: int = 0


class TrackerClient(Protocol):
    """Requests to the tracker. Each returns at once, and calls `on_answer` later, if ever."""

    def is_ready(self) -> bool: ...

    def pick(self, gesture: Box, stamp_ns: int, on_answer: Callable[[Answer], None]) -> None:
        """A gesture of no size is a click. A stamp of zero is the newest frame."""

    def clear(self, on_answer: Callable[[Answer], None]) -> None: ...

    def remove(self, track_id: int) -> None: ...


@dataclass
class _Request:
    """A tracking command, and what has become of it."""

    command: Command
    arrived_at: float
    reported_at: float
    result: int = mavlink.MAV_RESULT_IN_PROGRESS
    track_id: int = 0
    is_overtaken: bool = False
    """Whether the target has changed since it was answered."""


class Picks:
    """Hands tracking commands to the tracker one at a time, and each only once."""

    def __init__(self, codec: Any, tracker: TrackerClient, video_delay_s: float) -> None:
        self._codec, self._tracker, self._video_delay_s = codec, tracker, video_delay_s
        self._newest: View | None = None
        self._open: deque[_Request] = deque()
        """The request that the tracker is working on, and perhaps a stop that waits for it."""
        self._answered: deque[_Request] = deque(maxlen=16)
        self._give_up_at: float | None = None
        """For the request that the tracker is working on. A stop's wait for it does not count."""

    def on_box(self, view: View) -> None:
        if self._newest is not None and view.track_id != self._newest.track_id:
            self._overtake_all_but(view.track_id)
        self._newest = view

    def handle(self, command: Command, now: float) -> None:
        if (earlier := self._earlier(command, now)) is not None:
            command.acknowledge(self._codec, earlier.result)
        elif command.number != STOP and not all(0 <= each <= 1 for each in _corners(command)):
            self._refuse(command, mavlink.MAV_RESULT_DENIED, "coordinates must be from 0 to 1")
        elif cause := self._why_not_now(command):
            self._refuse(command, mavlink.MAV_RESULT_TEMPORARILY_REJECTED, cause)
        else:
            self._open.append(_Request(command, now, now))
            if len(self._open) == 1:
                self._ask(self._open[0])

    def tick(self, now: float) -> None:
        if self._open:
            self._give_up_at = self._give_up_at or now + GIVE_UP_S
            if now > self._give_up_at:
                self._on_answer(self._open[0], Answer(False, "the node did not answer"))
        for request in self._open:
            if now - request.reported_at >= PROGRESS_PERIOD_S:
                request.reported_at = now
                request.command.acknowledge(self._codec, request.result)

    def _earlier(self, command: Command, now: float) -> _Request | None:
        """The request that this command repeats."""
        # All stops look alike, so one that is marked as a repeat may be a new stop whose first copy
        # was lost. Stopping twice does no harm, and acknowledging a stop that was not made does.
        answered = () if command.number == STOP else reversed(self._answered)
        for request in (*self._open, *answered):
            if request.command.identity != command.identity or now - request.arrived_at > REPEAT_S:
                continue
            # Unless it is marked as a repeat, a pick that was refused or replaced is tried again.
            still_holds = request.track_id and not request.is_overtaken
            is_open = request.result == mavlink.MAV_RESULT_IN_PROGRESS
            return request if command.is_resent or is_open or still_holds else None
        return None

    def _why_not_now(self, command: Command) -> str:
        if not self._tracker.is_ready():
            return "the node is not running"
        # A stop may wait behind a pick. Nothing else waits.
        if len(self._open) >= (2 if command.number == STOP else 1):
            return "the last command is not done"
        return "" if self._newest or command.number == STOP else "the node has no images"

    def _ask(self, request: _Request) -> None:
        on_answer, view = partial(self._on_answer, request), self._newest
        if request.command.number == STOP or view is None:
            self._tracker.clear(on_answer)
            return
        # A point's radius is not used: QGroundControl sends the same one for every object.
        gesture = Box.from_corners(*_corners(request.command)).scaled(*view.frame_size)
        # The newest box's image is itself some time old, which is a part of the video's delay.
        back_s = self._video_delay_s - max(request.arrived_at - view.time, 0)
        seen_ns = max(view.stamp_ns - round(back_s * 1e9), 0) if back_s > 0 else 0
        self._tracker.pick(gesture, seen_ns, on_answer)

    def _on_answer(self, request: _Request, answer: Answer) -> None:
        if request.result != mavlink.MAV_RESULT_IN_PROGRESS:
            # The operator has been told that this pick failed, so the gimbal must not follow it.
            if answer.track_id:
                self._tracker.remove(answer.track_id)
            return
        self._answered.append(self._open.popleft())
        self._give_up_at = None
        if answer.success:
            request.result, request.track_id = mavlink.MAV_RESULT_ACCEPTED, answer.track_id
            request.command.acknowledge(self._codec, request.result)
            self._overtake_all_but(answer.track_id)
        else:
            request.result = mavlink.MAV_RESULT_FAILED
            self._refuse(request.command, request.result, answer.message)
        if self._open:
            self._ask(self._open[0])

    def _overtake_all_but(self, track_id: int) -> None:
        for request in self._answered:
            request.is_overtaken = request.track_id != track_id

    def _refuse(self, command: Command, result: int, cause: str) -> None:
        command.acknowledge(self._codec, result)
        tell_operator(self._codec, cause)


def _corners(command: Command) -> tuple[float, ...]:
    """Two opposite corners, as shares of the picture. A point is both of them."""
    corners = command.values[:2] * 2 if command.number == POINT else command.values
    # A sender's rounding can put the picture's edge just outside it.
    return tuple(1.0 if math.isclose(each, 1, rel_tol=1e-6) else each for each in corners)
