"""From a request for a target, exact or rough, to a box on the frame that it was made on."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from parallel_tracker.box import Box, parse_target, visible_target
from parallel_tracker.camera.frames import Frame, has_same_aspect, image_size
from parallel_tracker.errors import BoxError
from parallel_tracker.live.history import MAX_LEAD_NS, History
from parallel_tracker.live.reduced import ReducedImage
from parallel_tracker.live.sightings import Accepted
from parallel_tracker.live.targets import LiveTargets
from parallel_tracker.tracker import MultiTracker
from parallel_tracker.tracking.clock import MAX_PERIOD_S

# A second click this soon after a pick, and this near or on the same object, is a double click.
DOUBLE_CLICK_S, DOUBLE_CLICK_PX = 1.0, 8.0
# A detector runs behind the camera. Its boxes count for a click on a frame this far from theirs.
MAX_DETECTION_OFFSET_NS = MAX_LEAD_NS
# Two seconds of a detector's output at 60 Hz.
DETECTED_FRAMES = 120
# The most frames that a gesture may bring with it: about five seconds at 10 Hz.
MAX_SEEN_FRAMES = 48


class _Click(NamedTuple):
    point: tuple[float, float]
    add: bool
    accepted: Accepted
    time: float


class Picker:
    """Turns requests into targets. One thread at a time makes them, and a refusal is an error."""

    def __init__(
        self,
        tracker: MultiTracker,
        history: History,
        targets: LiveTargets,
        check_stream: Callable[[Box], None],
    ) -> None:
        """`check_stream` raises if the camera cannot be trusted to show a target in that box."""
        self._tracker, self._history, self._targets = tracker, history, targets
        self._check_stream = check_stream
        self._detections: deque[tuple[int, Sequence[Box]]] = deque(maxlen=DETECTED_FRAMES)
        self._last_click: _Click | None = None

    def take_box(
        self,
        box: Iterable[float],
        stamp_ns: int = 0,
        add: bool = False,
        drawn_on: tuple[int, int] = (0, 0),
    ) -> Accepted:
        """Take a box exactly as it is, on the frame of that stamp, or for zero on the newest.

        `drawn_on` is the width and height of the picture it was drawn on, if that was resized.
        """
        target, frame = parse_target(box), self._history.frame_at(stamp_ns)
        zoom = _zoom(frame, drawn_on)
        if any(drawn_on):
            target = visible_target(target, *drawn_on).scaled(*zoom)
        return self._accept(target, [frame], add)

    def pick(
        self,
        gesture: Box,
        stamp_ns: int = 0,
        add: bool = False,
        drawn_on: tuple[int, int] = (0, 0),
        seen: Iterable[Frame] = (),
    ) -> Accepted:
        """Take the object that a rough box shows, or a click, which is a box of no size.

        `seen` may hold the frame that the person saw and then later ones. It takes the place of
        `stamp_ns`, and may be older than any frame that is kept here.
        """
        frames = self._brought_frames(seen) or [self._history.frame_at(stamp_ns)]
        gesture = gesture.scaled(*_zoom(frames[0], drawn_on))
        if gesture.width or gesture.height:
            return self._accept(self._tracker.select(frames[0].image, gesture), frames, add)
        point = gesture.x, gesture.y
        if (accepted := self._first_of_double_click(point, add)) is None:
            box, frames = self._detected(point, frames) or (
                self._tracker.select(frames[0].image, point),
                frames,
            )
            accepted = self._accept(box, frames, add)
            self._last_click = _Click(point, add, accepted, time.monotonic())
        return accepted

    def note_detections(self, stamp_ns: int, boxes: Sequence[Box]) -> None:
        """Remember what a detector found in the frame of that stamp. Any thread may call this."""
        if not stamp_ns and (frames := self._history.after(-1)):
            stamp_ns = frames[-1].stamp_ns
        self._detections.append((stamp_ns, boxes))

    def _accept(self, box: Box, frames: Sequence[Frame], add: bool) -> Accepted:
        with self._targets.lock:
            self._check_stream(box)
            return self._targets.accept(box, frames, add)

    def _first_of_double_click(self, point: tuple[float, float], add: bool) -> Accepted | None:
        last = self._last_click
        if last is None or last.add != add or time.monotonic() - last.time > DOUBLE_CLICK_S:
            return None
        is_near = math.dist(point, last.point) <= DOUBLE_CLICK_PX
        is_kept = last.accepted.track_id in self._targets.sightings.results
        return last.accepted if is_kept and (is_near or _holds(last.accepted.box, point)) else None

    def _detected(
        self, point: tuple[float, float], frames: list[Frame]
    ) -> tuple[Box, list[Frame]] | None:
        """The smallest detected box that holds a point, and the frames to start it on."""
        clicked_ns = frames[0].stamp_ns
        stamp_ns, boxes = min(
            reversed(self._detections.copy()),
            key=lambda found: abs(found[0] - clicked_ns),
            default=(0, ()),
        )
        holding = [box for box in boxes if _holds(box, point)]
        if not holding or abs(stamp_ns - clicked_ns) > MAX_DETECTION_OFFSET_NS:
            return None
        if stamp_ns != clicked_ns:
            try:
                frames = [self._history.frame_at(stamp_ns)]
            except BoxError:
                return None
        return min(holding, key=lambda box: box.scale), frames

    def _brought_frames(self, seen: Iterable[Frame]) -> list[Frame]:
        """A gesture's own frames at the camera's size. All but the first are stored small."""
        newest = self._history.newest
        size, frames = image_size(newest.image), list[Frame]()
        for frame in seen:
            if len(frames) == MAX_SEEN_FRAMES:
                raise BoxError(f"a gesture can bring at most {MAX_SEEN_FRAMES} pictures")
            if not has_same_aspect(image_size(frame.image), size):
                raise BoxError(
                    f"a gesture's picture is not a view of the {size[0]}x{size[1]} image"
                )
            if frames and frame.stamp_ns < frames[-1].stamp_ns:
                raise BoxError("a gesture's pictures must come oldest first")
            if frame.stamp_ns - newest.stamp_ns > MAX_PERIOD_S * 1e9:
                raise BoxError("a gesture's picture is stamped well after the newest image")
            if frames or image_size(frame.image) != size:
                frame = frame._replace(image=ReducedImage(frame.image, size))
            frames.append(frame._replace(frame_id=newest.frame_id))
        if frames and frames[0].stamp_ns:
            frames[0] = self._history.whole_frame(frames[0].stamp_ns) or frames[0]
        return frames


def _zoom(frame: Frame, drawn_on: tuple[int, int]) -> tuple[float, float]:
    """The frame's pixels for each one of the picture that was drawn on, across and down."""
    if not any(drawn_on):
        return 1.0, 1.0
    if not all(drawn_on):
        raise BoxError("give both image_width and image_height, or neither")
    width, height = image_size(frame.image)
    return width / drawn_on[0], height / drawn_on[1]


def _holds(box: Box, point: tuple[float, float]) -> bool:
    left, top, right, bottom = box.corners
    return left <= point[0] < right and top <= point[1] < bottom
