"""The poses in a flight's bag, published again between its images."""

import logging
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.record import Record
from parallel_tracker_ros.messages import POSE_TYPES

# Enough for the poses that a fast source records between two images.
QUEUE_DEPTH = 200

log = logging.getLogger(__name__)


class RecordedPoses:
    """Publishes one topic of poses or odometry, or nothing if no topic is named."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic = node, topic and f"/{topic.lstrip('/')}"
        self._publisher: Any = None
        self._offered: list[str] = []

    def choose(self, types: dict[str, str], replayed_topic: str) -> set[str]:
        """The topic to read, of those that a bag has."""
        self._offered = sorted(name for name, kind in types.items() if kind in POSE_TYPES)
        for name in self._offered:
            if f"/{name.lstrip('/')}" == self._topic:
                self._topic, kind = name, POSE_TYPES[types[name]]
                # A bag of several files asks once for each.
                if self._publisher is None:
                    self._publisher = self._node.create_publisher(kind, replayed_topic, QUEUE_DEPTH)
                return {name}
        return set()

    def has_listener(self) -> bool:
        if self._topic and self._publisher is None:
            offered = ", ".join(self._offered) or "none"
            raise SourceError(f"the recording has no poses on {self._topic}; it has {offered}")
        return not self._topic or self._publisher.get_subscription_count() > 0

    def play(self, record: Record) -> Record:
        """Publish the poses that came before an image, and return its record without them."""
        others = []
        for topic, data in record.preceded_by:
            if topic != self._topic:
                others.append((topic, data))
                continue
            try:
                self._publisher.publish(deserialize_message(data, self._publisher.msg_type))
            except RuntimeError:
                log.warning("passed over a damaged message on %s", topic)
        return record._replace(preceded_by=tuple(others))
