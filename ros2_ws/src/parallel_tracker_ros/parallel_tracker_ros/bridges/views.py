"""The tracker's boxes and bearings, joined into one view of each image."""

from collections import deque
from collections.abc import Callable

from geometry_msgs.msg import Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.node import Node

from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.camera.lens import Ray
from parallel_tracker.operator.ground.views import View
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import result_of

# The two topics can run this many images apart. A bearing that is later than that is not coming.
MAX_APART = 10


class Views:
    """Calls `on_box` with each box at once, and `on_view` when its bearing is there too."""

    def __init__(
        self,
        node: Node,
        time_of: Callable[[int], float],
        on_view: Callable[[View], None],
        on_box: Callable[[View], None] = lambda _: None,
    ) -> None:
        """`time_of` gives the time at which an image was taken, from its stamp."""
        self._time_of, self._on_view, self._on_box = time_of, on_view, on_box
        self._boxes: deque[View] = deque()
        self._rays: deque[tuple[int, Ray]] = deque(maxlen=MAX_APART)
        subscribe, tracker = node.create_subscription, topics.NODE_NAME
        subscribe(TrackedBox, f"{tracker}/{topics.BBOX}", self._take_box, topics.QOS)
        subscribe(Vector3Stamped, f"{tracker}/{topics.BEARING}", self._take_bearing, topics.QOS)

    def _take_box(self, box: TrackedBox) -> None:
        stamp, size = stamp_ns(box.header), (box.image_width, box.image_height)
        view = View(self._time_of(stamp), stamp, box.track_id, result_of(box), size)
        self._boxes.append(view)
        self._on_box(view)
        self._join()

    def _take_bearing(self, bearing: Vector3Stamped) -> None:
        ray = bearing.vector.x, bearing.vector.y, bearing.vector.z
        self._rays.append((stamp_ns(bearing.header), ray))
        self._join()

    def _join(self) -> None:
        boxes = self._boxes
        while boxes:
            view, rays = boxes[0], dict(self._rays)
            if view.is_tracking and view.stamp_ns in rays:
                view = view._replace(ray=rays[view.stamp_ns])
                self._rays.remove((view.stamp_ns, rays[view.stamp_ns]))
            elif view.is_tracking and self._may_get_bearing():
                return
            boxes.popleft()
            self._on_view(view)

    def _may_get_bearing(self) -> bool:
        """Bearings come in order, so a later box's shows that the oldest box has none."""
        stamps = {box.stamp_ns for box in self._boxes}
        return len(self._boxes) <= MAX_APART and stamps.isdisjoint(dict(self._rays))
