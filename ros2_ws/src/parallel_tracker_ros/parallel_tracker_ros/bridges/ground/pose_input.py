"""A subscription to a pose topic of any of the usual types."""

from collections.abc import Callable
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.errors import SettingError
from parallel_tracker.operator.ground.poses import PoseHistory
from parallel_tracker_ros.messages import POSE_TYPES

# Best effort hears a publisher of either reliability, and a lost pose is interpolated over.
QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)


class PoseInput:
    """Fills a `PoseHistory`, and calls `on_pose` after each message."""

    def __init__(
        self, node: Node, topic: str, history: PoseHistory, on_pose: Callable[[], None]
    ) -> None:
        self.frame_id = ""
        self._node, self._history, self._on_pose = node, history, on_pose
        try:
            self._topic: str = node.resolve_topic_name(topic)
        except (InvalidTopicNameException, RuntimeError):
            raise SettingError(f"pose_topic must name a topic, not {topic!r}") from None
        self._subscription: Any = None
        self.problem = ""

    def match(self) -> None:
        """Call this now and then. The topic's type is known only once it has a publisher."""
        if self._subscription is not None:
            return
        offered = {each.topic_type for each in self._node.get_publishers_info_by_topic(self._topic)}
        if known := sorted(offered & set(POSE_TYPES)):
            kind, self.problem = POSE_TYPES[known[0]], ""
            self._subscription = self._node.create_subscription(kind, self._topic, self._take, QOS)
        elif offered:
            self.problem = f"{self._topic} carries {min(offered)}, not {' or '.join(POSE_TYPES)}"
        else:
            self.problem = f"nothing publishes {self._topic}"

    def _take(self, message: Any) -> None:
        if not (stamp := stamp_ns(message.header)):
            self.problem = f"the poses on {self._topic} have no stamp"
            return
        if message.header.frame_id != self.frame_id:
            self.frame_id = message.header.frame_id
            self._history.clear()
        pose, variances = message.pose, (0.0,) * 6
        if hasattr(pose, "covariance"):
            pose, variances = pose.pose, pose.covariance[::7]
        at, turn = pose.position, pose.orientation
        self._history.add(
            stamp / 1e9, (at.x, at.y, at.z), (turn.w, turn.x, turn.y, turn.z), variances
        )
        self.problem = ""
        self._on_pose()
