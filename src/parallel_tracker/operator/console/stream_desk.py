"""The page's desk for a camera or a stream that this process reads itself."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from queue import Empty, Full, Queue
from threading import Lock, Thread
from typing import Any

from parallel_tracker.box import Box
from parallel_tracker.camera.decoding import decode_compressed
from parallel_tracker.camera.frames import Frame, Image, Picture
from parallel_tracker.errors import SourceError, TrackerError
from parallel_tracker.io.writers.row import Row
from parallel_tracker.live.engine_keeper import EngineKeeper
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.health import REPORT_PERIOD_S, Health
from parallel_tracker.live.session import Session, Shot
from parallel_tracker.live.settings import STREAM_SETTINGS
from parallel_tracker.live.sightings import Event, Sightings
from parallel_tracker.live.watchdog import WATCH_PERIOD_S
from parallel_tracker.operator.console.desk import TARGET_ACTIONS, Action, Seen, Show, Status
from parallel_tracker.operator.console.watch import TRACKING_PART, Arrival, Boxes, Report, Watch

# A stream's first seconds may come in a burst. A source that runs further ahead of the clock is a
# file on a server, and is slowed to its own pace so that there is time to pick.
MAX_LEAD_S = 3.0
# Rows that wait for the writers. With more than this, tracking waits too, and skips frames.
MAX_WAITING_ROWS = 4


@dataclass(frozen=True)
class _Numbered:
    """A `Shot.view` that remembers which frame of the source it is."""

    number: int
    image: Picture

    def __call__(self) -> Picture:
        return self.image


class StreamDesk:
    """Follows picks on the newest frames, as the node does. After Start it gives rows."""

    def __init__(self, settings: dict[str, Any]) -> None:
        """`settings` holds the keywords of `MultiTracker`."""
        timeouts = {name: setting.default for name, setting in STREAM_SETTINGS.items()}
        keeper, ids = EngineKeeper(settings), count(1)
        self._session = Session(keeper, settings | timeouts, self, Faults(), lambda: next(ids))
        self._health = Health(self._session, lambda: "the source is silent", "check its link")
        self._show: Show = lambda _: None
        self._watch = Watch("The tracker", lambda view: self._show(view))
        self._watch_lock, self._pick_lock = Lock(), Lock()
        self._rows: Queue[Row] = Queue(MAX_WAITING_ROWS)
        self._tracked: tuple[Frame, Sightings] | None = None
        self._threads: list[Thread] = []
        self._failure: Exception | None = None
        self._has_several: bool | None = None
        self._offered = self._done = -1
        self._reported_at, self._is_closed = -math.inf, False

    def wait_for_start(self, frames: Iterable[tuple[int, Frame]], show: Show) -> bool:
        """Returns whether there are several targets, which decides the form of the outputs."""
        self._show = show
        self._watch.listen(time.monotonic())
        self._threads = [self._spawn(lambda: self._read(frames)), self._spawn(self._session.run)]
        while self._has_several is None:
            if self._has_ended():
                raise SourceError("the source ended before Start was pressed")
            self._tend()
            time.sleep(WATCH_PERIOD_S)
        return self._has_several

    def rows(self) -> Iterator[Row]:
        while not (self._has_ended() and self._rows.empty()):
            self._tend()
            with suppress(Empty):
                yield self._rows.get(timeout=WATCH_PERIOD_S)

    def close(self) -> None:
        """The reader is left to end by itself, since a silent stream would hold it for seconds."""
        self._is_closed = True
        self._session.close()
        for tracking in self._threads[1:]:
            tracking.join()

    # What the page calls.

    def status(self) -> Status:
        status = self._watch.status(time.monotonic())
        if self._has_several is None:
            return replace(status, actions=(*TARGET_ACTIONS, Action.START))
        # The outputs of a single target have no place for a second.
        actions = [each for each in TARGET_ACTIONS if self._has_several or each is not Action.ADD]
        return replace(status, actions=actions, activity="Writing")

    def pick(self, gesture: Sequence[float], seen: Seen, add: bool) -> int:
        later = [Frame(decode_compressed(jpeg, "a picture"), stamp) for jpeg, stamp in seen.later]
        frames = Frame(seen.image, seen.stamp_ns), *later
        with self._pick_lock:
            if add and self._has_several is False:
                raise TrackerError("the outputs were started for one target")
            box = Box(*(*gesture, 0, 0)[:4])
            return self._session.picker.pick(box, add=add, seen=frames).track_id

    def remove(self, track_id: int) -> None:
        self._session.targets.remove(track_id)

    def clear(self) -> None:
        self._session.targets.clear()

    def start(self) -> None:
        with self._pick_lock:
            if not (sightings := self._session.sightings).results:
                raise TrackerError("pick a target first")
            if self._has_several is None:
                self._has_several = list(sightings.results) != [sightings.primary_id]

    # What the session calls.

    def on_event(self, event: Event) -> None:
        """The next frame's results show it."""

    def on_sightings(self, frame: Frame, sightings: Sightings, templates: list[Image]) -> None:
        self._tell_watch(sightings, frame.stamp_ns)
        self._tracked = None if self._has_several is None else (frame, sightings)

    def on_heartbeat(self, last_frame: Frame, sightings: Sightings) -> None:
        self._tell_watch(sightings, stamp_ns=-1)

    def on_done(self, shot: Shot) -> None:
        """A slow writer is waited for only here, where that holds up no pick."""
        assert isinstance(shot.view, _Numbered)
        while self._tracked and not self._is_closed:
            frame, (primary_id, results) = self._tracked
            with suppress(Full):
                row = Row(shot.view.number, frame, results, primary_id)
                self._rows.put(row, timeout=WATCH_PERIOD_S)
                self._tracked = None
        self._done = shot.view.number

    def _tell_watch(self, sightings: Sightings, stamp_ns: int) -> None:
        boxes = Boxes(sightings.results, sightings.primary_id, stamp_ns, time.monotonic())
        with self._watch_lock:
            self._watch.on_boxes(boxes)

    def _read(self, frames: Iterable[tuple[int, Frame]]) -> None:
        offset_s = None
        for number, frame in frames:
            offset_s = offset_s or time.monotonic() - frame.stamp
            time.sleep(min(max(frame.stamp + offset_s - time.monotonic() - MAX_LEAD_S, 0), 1))
            if self._is_closed:
                return
            view, self._offered = _Numbered(number, frame.image), number
            arrival = Arrival(view, frame.stamp_ns, frame.image.nbytes, time.monotonic())
            with self._watch_lock:
                self._watch.on_image(arrival)
            self._session.offer(Shot(frame.stamp_ns, frame.frame_id, view))

    def _tend(self) -> None:
        self._session.watch()
        if (now := time.monotonic()) - self._reported_at >= REPORT_PERIOD_S:
            self._reported_at, (level, message, values) = now, self._health.report()
            problem = message if level > logging.INFO else ""
            texts = {name: str(value) for name, value in values.items()}
            self._watch.on_report(
                TRACKING_PART, Report(problem, level >= logging.ERROR, texts, now)
            )

    def _has_ended(self) -> bool:
        """Raises what has made either thread fail, once the rows before that are written."""
        if self._failure is not None and self._rows.empty():
            raise self._failure
        is_read = not self._threads[0].is_alive() and self._failure is None
        return is_read and self._done == self._offered

    def _spawn(self, work: Callable[[], None]) -> Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._failure = error

        thread = Thread(target=guarded, daemon=True)
        thread.start()
        return thread
