"""A subscription to a camera that follows the camera's reliability."""

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

CHECK_PERIOD_S = 0.25


class CameraSubscription:
    """Reliable while every publisher is, and best effort otherwise.

    No fixed choice works: a reliable subscriber hears nothing from a best-effort camera, and a
    best-effort one loses nearly all large images from a reliable one.
    """

    def __init__(self, node: Node, topic: str, on_image: Callable[[Any], None]) -> None:
        self._node = node
        self._unresolved_topic = topic
        self.topic: str = node.resolve_topic_name(topic)
        self._on_image = on_image
        self._subscribe(ReliabilityPolicy.RELIABLE)
        # A steady clock, because simulated time may not be running yet.
        node.create_timer(
            CHECK_PERIOD_S, self._match, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _match(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        lossy = any(p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in publishers)
        wanted = ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE
        if publishers and wanted != self._reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)
            self._node.get_logger().info(f"matched the {wanted.short_key} camera on {self.topic}")

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._reliability = reliability
        self._subscription = self._node.create_subscription(
            CompressedImage if self.topic.endswith("/compressed") else Image,
            self._unresolved_topic,
            self._on_image,
            QoSProfile(depth=1, reliability=reliability),
        )
