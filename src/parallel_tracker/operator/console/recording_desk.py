"""The page's desk for a recording, which waits on its first frame until Start is pressed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from threading import Event, Lock

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError, TrackerError
from parallel_tracker.io.writers.row import Row
from parallel_tracker.operator.console.desk import (
    TARGET_ACTIONS,
    Action,
    Seen,
    Show,
    Status,
    View,
)
from parallel_tracker.result import Result, State
from parallel_tracker.tracker import MultiTracker
from parallel_tracker.tracking.loop import SAME_OBJECT_IOU


class RecordingDesk:
    """Gathers the boxes to start from, and then shows the progress. The first box is primary."""

    def __init__(self, tracker: MultiTracker, first: Frame) -> None:
        self._tracker, self._first = tracker, first
        self._boxes: list[Box] = []
        self._lock, self._started = Lock(), Event()
        self._show: Show = lambda _: None
        self._status = Status(actions=())

    def wait_for_start(self, show: Show) -> list[Box]:
        with self._lock:
            self._show = show
            self._change_to([])
        self._started.wait()
        return self._boxes

    def shown(self, rows: Iterable[Row], total: int | None) -> Iterator[Row]:
        """The same rows, each of which the page is offered as it passes."""
        for row in rows:
            progress = f"{row.number + 1} of {total}" if total else str(row.number + 1)
            figures = {"Frame": progress}
            self._status = Status(row.results, row.primary_id, (), "Running", figures=figures)
            self._show(View.of(row.frame, row.results, row.primary_id))
            yield row

    def status(self) -> Status:
        return self._status

    def pick(self, gesture: Sequence[float], seen: Seen, add: bool) -> int:
        # Rounded, so that the --box which the command prints repeats this run exactly.
        box = Box(*(round(each, 1) for each in self._tracker.select(self._first.image, gesture)))
        with self._lock:
            if add:
                check_is_new(box, self._boxes)
                self._change_to([*self._boxes, box])
                return len(self._boxes)
            others = [each for each in self._boxes[1:] if each.overlap(box) <= SAME_OBJECT_IOU]
            self._change_to([box, *others])
            return 1

    def remove(self, track_id: int) -> None:
        with self._lock:
            if not 1 <= track_id <= len(self._boxes):
                raise TrackerError(f"there is no target {track_id}")
            self._change_to(self._boxes[: track_id - 1] + self._boxes[track_id:])

    def clear(self) -> None:
        with self._lock:
            self._change_to([])

    def start(self) -> None:
        with self._lock:
            if not self._boxes:
                raise TrackerError("pick a target first")
            self._started.set()

    def _change_to(self, boxes: list[Box]) -> None:
        if self._started.is_set():
            raise TrackerError("the targets cannot change once tracking has started")
        self._boxes = boxes
        results = {n: Result(box, 1.0, State.TRACKING) for n, box in enumerate(boxes, 1)}
        self._status = Status(results, 1, (*TARGET_ACTIONS, Action.START), "First frame")
        self._show(View.of(self._first, results, 1))


def check_is_new(box: Box, earlier: Sequence[Box]) -> None:
    """Two tracks on one object would compete for it, and one of them would always be unseen."""
    for track_id, each in enumerate(earlier, 1):
        if each.overlap(box) > SAME_OBJECT_IOU:
            raise BoxError(f"target {track_id} is already on the object at {box}")
