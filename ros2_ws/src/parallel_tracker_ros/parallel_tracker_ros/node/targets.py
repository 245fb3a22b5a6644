"""Every way of picking and clearing the target."""

import logging
import time
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import Point
from parallel_tracker_msgs.msg import Target
from parallel_tracker_msgs.srv import SetTarget
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.errors import BoxError
from parallel_tracker.live.clicks import Clicks
from parallel_tracker.live.follower import Accepted, Follower
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import box_of, target_message
from parallel_tracker_ros.node.debug_image import DebugImage

# rqt_image_view publishes clicks under the name of the topic that it shows, with this added.
CLICK_SUFFIX = "_mouse_left"
# Hears a publisher of either reliability.
CLICK_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)

log = logging.getLogger(__name__)


class Targets:
    def __init__(self, node: Node, debug: DebugImage) -> None:
        self.follower: Follower | None = None
        """Set while the node is active."""
        self.initial_box: Box | None = None
        self._last_header = Header()
        self._clicks = Clicks()
        self._accepted = node.create_publisher(
            Target, f"~/{topics.TARGET_ACCEPTED}", topics.EVENT_QOS
        )
        self._cleared = node.create_publisher(
            Header, f"~/{topics.TARGET_CLEARED}", topics.EVENT_QOS
        )
        node.create_service(SetTarget, f"~/{topics.SET_TARGET}", self._on_set_request)
        node.create_service(Trigger, f"~/{topics.CLEAR_TARGET}", self._on_clear_request)
        node.create_subscription(Target, f"~/{topics.TARGET}", self._pick, topics.QOS)
        camera = node.resolve_topic_name(topics.IMAGE).removesuffix(topics.COMPRESSED)
        for shown, size in ((camera, lambda: (0, 0)), (debug.topic, lambda: debug.size)):
            for name in (shown, shown + topics.COMPRESSED):
                on_click = partial(self._on_click, size)
                node.create_subscription(Point, name + CLICK_SUFFIX, on_click, CLICK_QOS)

    def before(self, header: Header, frame: Frame) -> None:
        """Called by the tracking thread with each frame that it is about to process."""
        self._last_header = header
        box, self.initial_box = self.initial_box, None
        if box is not None and self.follower is not None:
            try:
                self._announce(self.follower.start_on(frame, box))
            except BoxError as error:
                log.error("initial_bbox: %s", error)

    def clear(self) -> None:
        self.initial_box = None
        if self.follower is not None:
            self.follower.clear_target()
            self._cleared.publish(self._last_header)

    def _pick(self, target: Target) -> SetTarget.Response:
        drawn_on = target.image_width, target.image_height
        try:
            if self.follower is None:
                raise BoxError("the node is not active")
            accepted = self.follower.set_target(box_of(target), stamp_ns(target.header), drawn_on)
        except BoxError as error:
            log.warning("refused a target: %s", error)
            return SetTarget.Response(message=str(error))
        message = self._announce(accepted)
        return SetTarget.Response(success=True, message=message, track_id=accepted.track_id)

    def _announce(self, accepted: Accepted) -> str:
        self._accepted.publish(target_message(accepted, self._last_header.frame_id))
        text = f"following {accepted.box} as track {accepted.track_id}"
        log.info(text)
        return text

    def _on_set_request(self, request: SetTarget.Request, _: object) -> SetTarget.Response:
        return self._pick(request.target)

    def _on_clear_request(self, *_: object) -> Trigger.Response:
        self.clear()
        return Trigger.Response(success=True)

    def _on_click(self, picture_size: Callable[[], tuple[int, int]], point: Point) -> None:
        if (box := self._clicks.add(point.x, point.y, time.monotonic())) is not None:
            target = Target(**box._asdict())
            target.image_width, target.image_height = picture_size()
            self._pick(target)
