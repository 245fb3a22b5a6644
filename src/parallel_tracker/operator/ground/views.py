"""What the tracker saw in each image, held until the camera's pose for that image is known."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from parallel_tracker.camera.lens import Ray
from parallel_tracker.operator.ground.timeline import MAX_GAP_S, NoPoseError
from parallel_tracker.result import Result, State

# A pose that comes later than this after its image is too old to act on.
MAX_WAIT_S = 1.0
# This bounds the wait of images whose stamps stand still.
MAX_WAITING = 256
NO_BEARING = "the tracker gives no bearing: calibrate the camera, or set its horizontal_fov"

Known = TypeVar("Known")


class View(NamedTuple):
    """The primary target in one image."""

    time: float
    """When the image was taken, in seconds on the clock of the poses."""
    stamp_ns: int
    track_id: int
    result: Result | None
    """None while there is no target."""
    frame_size: tuple[int, int]
    ray: Ray | None = None

    @property
    def is_tracking(self) -> bool:
        return self.result is not None and self.result.state is State.TRACKING


class WaitingViews(Generic[Known]):
    """Pairs each view with what is known of the camera at its time, once that has arrived."""

    def __init__(self, camera_at: Callable[[float], Known]) -> None:
        self.problem = ""
        """Why the last view found no pose, or nothing if it found one."""
        self._camera_at = camera_at
        self._views: deque[View] = deque(maxlen=MAX_WAITING)

    def add(self, view: View) -> None:
        views = self._views
        if views and (view.track_id != views[-1].track_id or view.time < views[-1].time):
            views.clear()
        views.append(view)
        while view.time - views[0].time > MAX_WAIT_S:
            views.popleft()

    def ready(self) -> Iterator[tuple[View, Known]]:
        while self._views:
            try:
                known = self._camera_at(self._views[0].time)
            except NoPoseError as error:
                if error.behind_s:
                    self._note_if_stale()
                    return
                self.problem = str(error)
                self._views.popleft()
            else:
                self.problem = ""
                yield self._views.popleft(), known

    def _note_if_stale(self) -> None:
        """Poses may come a little late. They are stale once far behind the newest image."""
        try:
            self._camera_at(self._views[-1].time)
        except NoPoseError as error:
            if error.behind_s > MAX_GAP_S:
                self.problem = str(error)
