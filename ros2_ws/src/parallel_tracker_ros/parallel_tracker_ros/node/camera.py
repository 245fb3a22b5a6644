"""Subscriptions to a camera that follow the quality of service that it offers."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from parallel_tracker.camera.decoding import view_message
from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.live.session import Shot
from parallel_tracker_ros import topics

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
# Without that profile Fast DDS loses most large images of a best-effort camera.
DROP_FIX = "give the camera's process the Fast DDS profile"

log = logging.getLogger(__name__)


class MatchedSubscription:
    """A subscription that takes the type and the reliability that its publishers offer.

    It is reliable while every publisher is, and best effort otherwise. No fixed choice works: a
    reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses nearly
    all large images from a reliable one.
    """

    def __init__(self, node: Node, kind: type, name: str, callback: Callable[[Any], None]) -> None:
        """`kind` is the type until a publisher offers the other type of image."""
        self._node, self._kind, self._name, self._callback = node, kind, name, callback
        self.topic: str = node.resolve_topic_name(name)
        self._subscribe(*self._wanted())

    def match(self) -> None:
        """Subscribe anew if the publishers have changed. Humble has no event for that, so poll."""
        if not self._node.count_publishers(self.topic):
            return
        kind, qos = self._wanted()
        if (kind, qos) != (self._kind, self._qos):
            self.close()
            self._subscribe(kind, qos)
            log.info("matched the %s publisher of %s", qos.reliability.short_key, self.topic)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _wanted(self) -> tuple[type, QoSProfile]:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        kinds = [
            IMAGE_TYPES[each.topic_type] for each in publishers if each.topic_type in IMAGE_TYPES
        ]
        is_kept = self._kind is CameraInfo or self._kind in kinds or not kinds
        offers = [each.qos_profile for each in publishers]
        qos = QoSProfile(depth=1)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        # Some drivers publish their calibration once, latched. An old image is of no use.
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if latched and self._kind is CameraInfo:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return self._kind if is_kept else kinds[0], qos

    def _subscribe(self, kind: type, qos: QoSProfile) -> None:
        self._kind, self._qos = kind, qos
        self._subscription = self._node.create_subscription(
            self._kind, self._name, self._callback, qos
        )


class Camera:
    """Listens to a camera. Images go to `on_shot`, and the newest calibration is in `info`."""

    def __init__(self, node: Node, on_shot: Callable[[Shot], None]) -> None:
        self._node, self._on_shot = node, on_shot
        self.topic: str = node.resolve_topic_name(topics.IMAGE)
        self.info: CameraInfo | None = None
        self.is_rectified = topics.is_rectified(self.topic)
        # The type is guessed from the name, and corrected once a publisher says what it is.
        kind = CompressedImage if self.topic.endswith(topics.COMPRESSED) else Image
        info = topics.CAMERA_INFO
        if node.resolve_topic_name(info) == node.resolve_topic_name(info, only_expand=True):
            info = topics.sibling(self.topic, info)
        self._subscriptions = [
            MatchedSubscription(node, CameraInfo, info, self._on_info),
            MatchedSubscription(node, kind, topics.IMAGE, self._on_image),
        ]

    def match(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()

    def explain_silence(self) -> str:
        return f"no images on {self.topic}: {self._why_silent()}"

    def _why_silent(self) -> str:
        node = self._node
        offered = {each.topic_type for each in node.get_publishers_info_by_topic(self.topic)}
        if not offered:
            others = [
                name
                for name, kinds in node.get_topic_names_and_types()
                if set(kinds) & set(IMAGE_TYPES)
                and node.count_publishers(name)
                and f"/{topics.DEBUG_IMAGE}" not in name
            ]
            hint = f"set image_topic to one of {', '.join(sorted(others))}" if others else ""
            return f"nothing publishes it; {hint or 'check the camera node and ROS_DOMAIN_ID'}"
        if not offered & set(IMAGE_TYPES):
            return (
                f"it carries {', '.join(sorted(offered))}; the node reads Image or CompressedImage"
            )
        return (
            "its publisher sends none that arrive; the camera has stopped, a container lacks the "
            "host's IPC, or a best-effort camera lacks the Fast DDS profile"
        )

    def _on_image(self, message: Any) -> None:
        header = message.header
        self._on_shot(Shot(stamp_ns(header), header.frame_id, partial(view_message, message)))

    def _on_info(self, info: CameraInfo) -> None:
        self.info = info
