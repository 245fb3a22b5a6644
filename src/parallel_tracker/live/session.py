"""A live stream from end to end: images in on one thread, and boxes out on another."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Frame, Image, Picture
from parallel_tracker.errors import BoxError, EngineError, FrameError
from parallel_tracker.live.engine_keeper import EngineKeeper
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.feed import FeedWatch
from parallel_tracker.live.freeze import FreezeWatch
from parallel_tracker.live.history import History
from parallel_tracker.live.mailbox import Mailbox
from parallel_tracker.live.meter import Meter
from parallel_tracker.live.picking import Picker
from parallel_tracker.live.sightings import Event, Sightings
from parallel_tracker.live.targets import LiveTargets
from parallel_tracker.live.watchdog import WATCH_PERIOD_S, Watchdog
from parallel_tracker.settings import LIVE_SETTINGS

FROZEN = (
    "the feed is frozen: the camera or its driver has hung, or the scene is still and has no "
    "noise, as in a simulator, which needs a frozen_timeout of 0"
)

log = logging.getLogger(__name__)


class Shot(NamedTuple):
    """An image as the camera delivered it. One that a newer one overtakes is never decoded."""

    stamp_ns: int
    frame_id: str
    view: Callable[[], Picture]
    """May raise `FrameError`."""


class Outputs(Protocol):
    """Where a session's news goes. No target changes during the first three calls."""

    def on_event(self, event: Event) -> None:
        """The set of targets has changed."""

    def on_sightings(self, frame: Frame, sightings: Sightings, templates: list[Image]) -> None:
        """These are the results for a frame, with the primary target's templates."""

    def on_heartbeat(self, last_frame: Frame, sightings: Sightings) -> None:
        """Boxes are overdue, so every target is LOST."""

    def on_done(self, shot: Shot) -> None:
        """An image has been tracked or refused."""


class _Arrival(NamedTuple):
    shot: Shot
    number: int
    time: float


class Session:
    """Tracks in the newest image of a stream, and says LOST whenever it cannot vouch for a box.

    One thread calls `run`. Another calls `offer` with each image, and `watch` ten times a second.
    Targets come and go through `picker` and `targets`.
    """

    def __init__(
        self,
        keeper: EngineKeeper,
        settings: Mapping[str, Any],
        outputs: Outputs,
        faults: Faults,
        next_id: Callable[[], int],
        take_initial_box: Callable[[], Box | None] = lambda: None,
    ) -> None:
        """`settings` has `LIVE_SETTINGS` and `STREAM_SETTINGS`, whose values may change later."""
        self.keeper, self.settings, self.faults = keeper, settings, faults
        self.meter, self.watchdog = Meter(time.monotonic()), Watchdog()
        self._history = History()
        self.targets = LiveTargets(keeper.tracker, self._history, next_id, outputs.on_event)
        self.picker = Picker(keeper.tracker, self._history, self.targets, self._check_stream)
        self._outputs, self._take_initial_box = outputs, take_initial_box
        self._images: Mailbox[_Arrival] = Mailbox()
        self._feed, self._freeze = FeedWatch(faults), FreezeWatch()
        self._frame: Frame | None = None
        self._is_blind = False
        """Whether the tracker's latest results cannot be vouched for."""
        self._has_gap = False
        """Whether time has passed that the tracks have not been told of."""
        self._looked_at: float | None = None
        """The arrival of the last image that told the tracker anything."""

    @property
    def sightings(self) -> Sightings:
        """What can be said of the targets now."""
        sightings = self.targets.sightings
        return sightings.as_lost() if self._is_blind else sightings

    def offer(self, shot: Shot) -> None:
        now = time.monotonic()
        self.watchdog.arrived(now)
        self._images.put(_Arrival(shot, self.meter.arrived(now, shot.stamp_ns), now))

    def watch(self) -> None:
        """Send a heartbeat if one is due, so that nothing goes on steering by an old box."""
        with self.targets.lock:
            if self._frame and self.watchdog.beat(time.monotonic(), self.settings["image_timeout"]):
                self._is_blind = self._has_gap = True
                self._outputs.on_heartbeat(self._frame, self.sightings)

    def run(self) -> None:
        """Track until `close` is called."""
        while not self._images.is_closed:
            self.step()

    def step(self) -> None:
        """Track in the newest image, if one is waiting or comes in a moment."""
        self.keeper.hand_over()
        if arrival := self._images.take(WATCH_PERIOD_S):
            self.meter.taken(time.monotonic(), arrival.number)
            self._process(arrival)
            self._outputs.on_done(arrival.shot)
            self._history.shrink()

    def close(self) -> None:
        """Drop every target, and take no more images or targets."""
        with self.targets.lock:
            self._images.close()
            if self.targets.sightings.results:
                self.targets.clear()

    def _process(self, arrival: _Arrival) -> None:
        shot = arrival.shot
        try:
            frame = Frame(shot.view(), shot.stamp_ns, shot.frame_id)
        except FrameError as error:
            self.meter.refused += 1
            self.faults.report(f"refused an image: {error}", logging.ERROR)
            return
        start = time.monotonic()
        self.watchdog.begin(start)
        is_first, self._frame = self._frame is None, frame
        self._feed.check(frame)
        if is_first:
            self._start_initial_target(frame)
        is_trusted = self._track(frame, arrival.time, is_first)
        end = time.monotonic()
        if self.watchdog.is_too_long(end - arrival.time, self.settings["image_timeout"]):
            is_trusted = False
            self.faults.report(
                f"a box took {end - arrival.time:.1f} s, which is too late to steer by: the engine "
                "stalled, or the computer is too busy",
                logging.ERROR,
            )
        with self.targets.lock:
            self._history.add(frame)
            self._is_blind = not is_trusted
            self._outputs.on_sightings(frame, self.sightings, self.targets.templates())
            now = time.monotonic()
            self.watchdog.answered(now)
        self.meter.answered(arrival.time, end - start, now)

    def _start_initial_target(self, frame: Frame) -> None:
        with self.targets.lock:
            if box := self._take_initial_box():
                try:
                    self.targets.accept(box, [frame])
                except BoxError as error:
                    log.error("initial_bbox: %s", error)

    def _track(self, frame: Frame, now: float, is_first: bool) -> bool:
        """Give the tracker a frame if that is of use. Returns whether its results hold."""
        sightings = self.targets.sightings
        self._freeze.add(frame.image, now, [result.box for result in sightings.results.values()])
        if is_frozen := self._is_frozen():
            self.faults.report(FROZEN, logging.ERROR)
        # The search for a lost target goes on, since finding it in motion would end the freeze.
        if is_frozen and sightings.seen:
            self._has_gap, self._looked_at = True, now - self._freeze.still_s()
            return False
        tracker = self.keeper.tracker
        tracker.change_settings(**{name: self.settings[name] for name in LIVE_SETTINGS})
        try:
            self.targets.catch_up()
            self._report_gap(now)
            self.targets.update(frame, is_first)
        except EngineError as error:
            self.faults.report(str(error), logging.ERROR)
            self.keeper.note_outcome(has_failed=True)
            return False
        self.keeper.note_outcome(has_failed=False)
        return not is_frozen

    def _report_gap(self, now: float) -> None:
        """Tell the tracks' clocks of a freeze or a dropout, which the stamps may not show."""
        gap_s = 0.0 if self._looked_at is None else now - self._looked_at
        if self._has_gap or self.watchdog.is_too_long(gap_s, self.settings["image_timeout"]):
            self.keeper.tracker.mark_unseen(gap_s)
        self._has_gap, self._looked_at = False, now

    def _is_frozen(self, box: Box | None = None) -> bool:
        return bool(0 < self.settings["frozen_timeout"] < self._freeze.still_s(box))

    def _check_stream(self, box: Box) -> None:
        """Refuse a target on a picture that may be long out of date."""
        if self._images.is_closed:
            raise BoxError("tracking has stopped")
        if self.watchdog.is_overdue(time.monotonic(), self.settings["image_timeout"]):
            raise BoxError("the newest image is out of date: the camera or the engine has stopped")
        if self._is_frozen(box):
            raise BoxError(FROZEN)
