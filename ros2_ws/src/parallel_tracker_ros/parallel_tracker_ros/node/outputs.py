"""What the node publishes about its images and its targets."""

import logging

from parallel_tracker_msgs.msg import Target, TargetEvent, TrackedBox, TrackedBoxes
from rclpy.node import Node
from std_msgs.msg import Header

from parallel_tracker.camera.frames import Frame, Image, image_size
from parallel_tracker.live.session import Shot
from parallel_tracker.live.sightings import Action, Event, Sightings
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import box_message, boxes_message, header_of, target_message
from parallel_tracker_ros.node import HAS_VISION_MSGS
from parallel_tracker_ros.node.bearing import Bearing
from parallel_tracker_ros.node.debug_image import DebugImage

if HAS_VISION_MSGS:
    from parallel_tracker_ros.node.detections import Detection2DArray, detections_message

log = logging.getLogger(__name__)


class Publishers:
    """Turns a session's news into messages. It is the node's `live.session.Outputs`."""

    def __init__(self, node: Node, bearing: Bearing, debug: DebugImage) -> None:
        self._clock, self._bearing, self._debug = node.get_clock(), bearing, debug
        self._last_header = Header()
        create = node.create_publisher
        self._bbox = create(TrackedBox, f"~/{topics.BBOX}", topics.QOS)
        self._boxes = create(TrackedBoxes, f"~/{topics.BOXES}", topics.QOS)
        self._events = create(TargetEvent, f"~/{topics.TARGET_EVENTS}", topics.EVENT_QOS)
        self._accepted = create(Target, f"~/{topics.TARGET_ACCEPTED}", topics.EVENT_QOS)
        self._cleared = create(Header, f"~/{topics.TARGET_CLEARED}", topics.EVENT_QOS)
        self._done = create(Header, f"~/{topics.FRAME_DONE}", topics.LATCHED_QOS)
        if HAS_VISION_MSGS:
            self._detections = create(Detection2DArray, f"~/{topics.DETECTIONS}", topics.QOS)

    def on_sightings(self, frame: Frame, sightings: Sightings, templates: list[Image]) -> None:
        header = self._last_header = header_of(frame.stamp_ns, frame.frame_id)
        size = image_size(frame.image)
        self._publish_boxes(header, size, sightings)
        if primary := sightings.seen.get(sightings.primary_id):
            self._bearing.publish(header, primary.box, size)
        self._debug.offer(frame, sightings, templates)

    def on_heartbeat(self, last_frame: Frame, sightings: Sightings) -> None:
        header = Header(stamp=self._clock.now().to_msg(), frame_id=last_frame.frame_id)
        self._publish_boxes(header, image_size(last_frame.image), sightings)

    def on_done(self, shot: Shot) -> None:
        self._done.publish(header_of(shot.stamp_ns, shot.frame_id))

    def on_event(self, event: Event) -> None:
        action, target, header = event.action, event.target, self._last_header
        message = TargetEvent(action=getattr(TargetEvent, action.name))
        message.track_id = target.track_id if target else 0
        if target and action in (Action.SET, Action.ADD):
            message.target = target_message(target)
            log.info("following %s as track %d", target.box, target.track_id)
            if event.is_primary:
                self._accepted.publish(message.target)
        else:
            message.target.header = header
            if event.is_primary:
                self._cleared.publish(header)
        self._events.publish(message)

    def _publish_boxes(self, header: Header, size: tuple[int, int], sightings: Sightings) -> None:
        self._bbox.publish(box_message(header, size, sightings.primary_id, sightings.primary))
        if self._boxes.get_subscription_count():
            self._boxes.publish(boxes_message(header, size, sightings))
        if HAS_VISION_MSGS and self._detections.get_subscription_count():
            self._detections.publish(detections_message(header, sightings))
