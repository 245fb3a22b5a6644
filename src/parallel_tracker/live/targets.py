"""The targets of a live stream, which can be set, added and removed at any moment."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from threading import RLock

import numpy as np

from parallel_tracker.box import Box, visible_target
from parallel_tracker.camera.frames import Frame, Image, image_size
from parallel_tracker.errors import BoxError, TrackerError
from parallel_tracker.live.history import SPAN_NS, History, is_reduced
from parallel_tracker.live.reduced import ReducedImage
from parallel_tracker.live.sightings import NO_TRACK, Accepted, Action, Event, Sightings
from parallel_tracker.result import Result, State
from parallel_tracker.tracker import MultiTracker
from parallel_tracker.tracking.loop import SAME_OBJECT_IOU

# Each target costs a look for each frame. This many fit a 30 Hz camera on a fast core or a GPU.
MAX_TARGETS = 8
# Other targets get no boxes while one catches up, so it takes only some of the frames that it has
# missed: 12 a second, or twice as many in all if it is more than two seconds behind.
CATCH_UP_FRAMES = 24
# A target of this size in a small copy tracks as well from that as from the whole frame. A smaller
# one starts again on the first whole frame, at the price of the box being the tracker's own.
SHARP_ENOUGH_PX = 24
# A target's recent boxes show whether a pick on an older frame is of the same object.
TRAIL_FRAMES = 240
# A replay may not be able to start a target on a frame that is older than this. Such a target is
# announced a second time, with its box in the first frame after it has caught up.
REPLAYABLE_NS = SPAN_NS * 7 // 8


class _Target:
    """One target, from the moment that it is accepted."""

    def __init__(self, accepted: Accepted, frames: Sequence[Frame]) -> None:
        self.accepted = accepted
        # Until the tracking thread has reached it, its box is only a prediction.
        self.result = Result(accepted.box, 0.0, State.COASTING)
        self.trail = deque([(accepted.stamp_ns, accepted.box)], maxlen=TRAIL_FRAMES)
        self.backlog = deque(frames)
        """The frames that came with the pick and are still to be tracked, its own first."""
        self.key: int | None = None
        """Its id in the `MultiTracker`, once it has been started there."""
        self.reached_ns = accepted.stamp_ns
        self.is_behind = True
        image = frames[0].image
        self.is_blurred = (
            isinstance(image, ReducedImage) and image.zoom * accepted.box.scale < SHARP_ENOUGH_PX
        )
        """Whether its first template is from a copy that shows too little of it."""

    def is_on(self, box: Box, stamp_ns: int) -> bool:
        """Whether it follows the object that is in `box` on the frame of that stamp."""
        _, own = min(reversed(self.trail), key=lambda seen: abs(seen[0] - stamp_ns))
        return self.result.state is not State.LOST and own.overlap(box) > SAME_OBJECT_IOU


class LiveTargets:
    """Keeps a `MultiTracker` in step with the targets that other threads ask for.

    Only the tracking thread calls `catch_up`, `update` and `templates`. The other methods are for
    any thread, and never wait for the network.
    """

    def __init__(
        self,
        tracker: MultiTracker,
        history: History,
        next_id: Callable[[], int],
        announce: Callable[[Event], None],
    ) -> None:
        self.lock = RLock()
        """No target changes while this is held, so hold it to read and publish `sightings`."""
        self._tracker, self._history = tracker, history
        self._next_id, self._announce = next_id, announce
        self._targets: dict[int, _Target] = {}
        self._primary_id = NO_TRACK

    @property
    def sightings(self) -> Sightings:
        with self.lock:
            results = {track_id: target.result for track_id, target in self._targets.items()}
            return Sightings(self._primary_id, results)

    def accept(self, box: Box, frames: Sequence[Frame], add: bool = False) -> Accepted:
        """Take `box` on the first of `frames` as a target. A refusal changes nothing.

        It replaces the primary target, unless `add` is set. If there is no primary target, it
        becomes that in either case.
        """
        size, stamp_ns = image_size(frames[0].image), frames[0].stamp_ns
        box = visible_target(box, *size)
        with self.lock:
            same = [key for key, each in self._targets.items() if each.is_on(box, stamp_ns)]
            if add and same:
                raise BoxError(f"track {same[0]} already follows that object")
            # Two tracks on one object would compete for it, and the new one might lose.
            replaced = set() if add else {*same, self._primary_id}
            if len(self._targets.keys() - replaced) >= MAX_TARGETS:
                raise TrackerError(f"the limit is {MAX_TARGETS} targets: remove one first")
            for track_id in sorted(replaced - {self._primary_id}):
                self.remove(track_id)
            accepted = Accepted(self._next_id(), box, stamp_ns, frames[0].frame_id, size)
            self._targets[accepted.track_id] = _Target(accepted, frames)
            if is_primary := not add or self._primary_id == NO_TRACK:
                self._targets.pop(self._primary_id, None)
                self._primary_id = accepted.track_id
            self._announce(Event(Action.SET if is_primary else Action.ADD, accepted, is_primary))
            return accepted

    def remove(self, track_id: int) -> None:
        """Drop a target. No other becomes the primary one, since a vehicle would turn to it."""
        with self.lock:
            if track_id not in self._targets:
                raise TrackerError(f"there is no track {track_id}")
            if is_primary := track_id == self._primary_id:
                self._primary_id = NO_TRACK
            self._announce(Event(Action.REMOVE, self._targets.pop(track_id).accepted, is_primary))

    def clear(self) -> None:
        with self.lock:
            self._targets, self._primary_id = {}, NO_TRACK
            self._announce(Event(Action.CLEAR, None, is_primary=True))

    def catch_up(self) -> None:
        """Bring new targets up to the history's newest frame, and forget the removed ones.

        After an `EngineError`, the next call goes on from where this one stopped.
        """
        with self.lock:
            targets = list(self._targets.values())
        for key in self._tracker.results.keys() - {target.key for target in targets}:
            self._tracker.remove(key)
        for target in targets:
            if target.is_behind:
                self._catch_up(target)

    def update(self, frame: Frame, is_first: bool = False) -> None:
        """Find the targets in a frame. `is_first` says that they have just been started on it."""
        tracker = self._tracker
        results = tracker.results if is_first else tracker.update(frame.image, frame.stamp)
        with self.lock:
            for target in self._targets.values():
                if target.key is not None:
                    target.result = results[target.key]
                    if target.result.state is State.TRACKING:
                        self._note_sighting(target, frame)

    def templates(self) -> list[Image]:
        """Pictures of the primary target's templates."""
        target = self._targets.get(self._primary_id)
        return [] if target is None or target.key is None else self._tracker.templates(target.key)

    def _note_sighting(self, target: _Target, frame: Frame) -> None:
        first_ns, _ = target.trail[-1]
        is_first = len(target.trail) == 1
        target.trail.append((frame.stamp_ns, target.result.box))
        if is_first and frame.stamp_ns - first_ns > REPLAYABLE_NS:
            again = target.accepted._replace(box=target.result.box, stamp_ns=frame.stamp_ns)
            action = Action.SET if again.track_id == self._primary_id else Action.ADD
            self._announce(Event(action, again, is_primary=False))

    def _catch_up(self, target: _Target) -> None:
        tracker = self._tracker
        if target.key is None:
            first = target.backlog[0]
            target.key = tracker.add(first.image, target.accepted.box, first.stamp)
            target.backlog.popleft()
        last_ns = target.backlog[-1].stamp_ns if target.backlog else target.reached_ns
        target.backlog = _thinned([*target.backlog, *self._history.after(last_ns)])
        while target.backlog:
            frame = target.backlog.popleft()
            target.reached_ns = frame.stamp_ns
            result = tracker.catch_up(target.key, frame.image, frame.stamp)
            if target.is_blurred and not is_reduced(frame) and result.state is State.TRACKING:
                # The first template lasts as long as the track, so it is taken again, sharp.
                blurred, target.key = target.key, tracker.add(frame.image, result.box, frame.stamp)
                tracker.remove(blurred)
                target.is_blurred = False
        target.is_behind = False


def _thinned(frames: list[Frame]) -> deque[Frame]:
    """At most as many as a catch-up may take, evenly spread, and with the last among them."""
    if len(frames) <= CATCH_UP_FRAMES:
        return deque(frames)
    is_long = frames[-1].stamp_ns - frames[0].stamp_ns > SPAN_NS
    count = min(CATCH_UP_FRAMES * (2 if is_long else 1), len(frames))
    ends = np.linspace(0, len(frames), count + 1)[1:].round().astype(int)
    return deque(frames[end - 1] for end in ends)
