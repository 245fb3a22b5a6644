"""The console's subscriptions: the node's diagnostics always, and video while someone watches."""

import math
import time
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from parallel_tracker_msgs.msg import TrackedBoxes
from rclpy.node import Node
from sensor_msgs.msg import Image

from parallel_tracker.camera.decoding import view_message
from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.operator.console.watch import Arrival, Boxes, Report, Watch
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import result_of
from parallel_tracker_ros.node.camera import IMAGE_TYPES, MatchedSubscription

# The camera is kept for this long after the last viewer, so that a reload finds it ready.
LINGER_S = 5.0


class Listener:
    """Tells a `Watch` what arrives. With no viewer the camera does not send here at all."""

    def __init__(self, node: Node, tracker: str, watch: Watch) -> None:
        """`tracker` is the node's full name."""
        self._node, self._tracker, self._watch = node, tracker, watch
        self._camera: MatchedSubscription | None = None
        self._boxes: Any = None
        self._watched_at = -math.inf
        self._topic: str = node.resolve_topic_name(topics.IMAGE)
        self._is_remapped = self._topic != node.resolve_topic_name(topics.IMAGE, only_expand=True)
        node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_reports, topics.QOS)

    def tend(self, is_watched: bool) -> None:
        """Call this a few times a second."""
        now = time.monotonic()
        if is_watched:
            self._watched_at = now
        if now - self._watched_at > LINGER_S:
            self._rest()
            return
        if not self._is_remapped and (topic := self._trackers_camera()) not in (None, self._topic):
            self._rest()
            self._topic = topic
        if self._camera is None:
            self._camera = MatchedSubscription(self._node, Image, self._topic, self._on_image)
            self._boxes = self._node.create_subscription(
                TrackedBoxes, f"{self._tracker}/{topics.BOXES}", self._on_boxes, topics.QOS
            )
            self._watch.listen(now)
        self._camera.match()

    def _rest(self) -> None:
        if self._camera is not None:
            self._camera.close()
            self._camera = None
            self._node.destroy_subscription(self._boxes)
            self._watch.rest()

    def _trackers_camera(self) -> Any:
        """The image topic that the node listens to, or None while it listens to none."""
        namespace, _, name = self._tracker.rpartition("/")
        try:
            heard = self._node.get_subscriber_names_and_types_by_node(name, namespace or "/")
        except RuntimeError:  # rclpy's NodeNameNonExistentError
            return None
        return next((topic for topic, kinds in heard if IMAGE_TYPES.keys() & kinds), None)

    def _on_image(self, message: Any) -> None:
        decode, size = partial(view_message, message), len(message.data)
        self._watch.on_image(Arrival(decode, stamp_ns(message.header), size, time.monotonic()))

    def _on_boxes(self, message: TrackedBoxes) -> None:
        results = {
            box.track_id: result._replace(recoveries=recoveries)
            for box, recoveries in zip(message.boxes, message.recoveries, strict=False)
            if (result := result_of(box))
        }
        stamp = stamp_ns(message.header)
        self._watch.on_boxes(Boxes(results, message.primary_id, stamp, time.monotonic()))

    def _on_reports(self, message: DiagnosticArray) -> None:
        for status in message.status:
            node, _, part = status.name.partition(": ")
            if node == self._tracker.lstrip("/"):
                problem = "" if status.level == DiagnosticStatus.OK else status.message
                values = {each.key: each.value for each in status.values}
                is_error = status.level == DiagnosticStatus.ERROR
                report = Report(problem, is_error, values, time.monotonic())
                self._watch.on_report(part, report)
