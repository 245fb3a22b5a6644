"""What a flight's bag holds beside its images: the targets picked and the calibration."""

import logging
from collections import deque
from collections.abc import Iterator

from parallel_tracker_msgs.msg import Target, TargetEvent
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.io.sources.record import Record
from parallel_tracker.live.history import SPAN_NS
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import header_of

TARGET_CHOICES = ("all", "later", "none")
TARGET_TOPICS = {
    topics.TARGET_EVENTS: TargetEvent,
    topics.TARGET_ACCEPTED: Target,
    topics.TARGET_CLEARED: Header,
}
# A recorder misses a camera's first few images, so a target may be this much older than the first
# one. An older target has moved too far for its box to hold.
MAX_HEAD_START_NS = 2 * 10**8

log = logging.getLogger(__name__)


class RecordedFlight:
    """Says which recorded targets and calibrations are due before each image of a replay."""

    def __init__(self, tracker: str, targets: str, info_topic: str) -> None:
        """`tracker` is the node's full name. "later" targets are those after the first image."""
        self._tracker, self._targets, self._info_topic = tracker, targets, info_topic
        self._is_rectified = False
        self._kinds: dict[str, type] = {}
        self._picks: deque[TargetEvent] = deque()
        self.passed_over_id = 0
        """The recorded id of the primary target that an initial box stands in for."""
        self._first_ns: int | None = None
        self._played_ns: int | None = None

    def choose_topics(self, image_topic: str, types: dict[str, str]) -> set[str]:
        """Those of a bag's topics that are replayed with its images."""

        def named(*kinds: str) -> list[str]:
            return [name for name, kind in types.items() if kind.rpartition("/")[2] in kinds]

        self._is_rectified = topics.is_rectified(image_topic)
        info = (self._info_topic or topics.sibling(image_topic, topics.CAMERA_INFO)).lstrip("/")
        infos = named("CameraInfo")
        cameras = [
            name for name in named("Image", "CompressedImage") if topics.DEBUG_IMAGE not in name
        ]
        # The only calibration in a bag of one camera is that camera's, whatever its name.
        if self._info_topic or not len(infos) == len(cameras) == 1:
            infos = [name for name in infos if name.lstrip("/") == info]
        self._kinds = dict.fromkeys(infos, CameraInfo)
        places = (name.rpartition("/") for name in named("Target", "TargetEvent"))
        trackers = sorted({node for node, _, name in places if name in TARGET_TOPICS})
        tracker = trackers[0] if len(trackers) == 1 else self._tracker
        if len(trackers) > 1 and tracker not in trackers:
            log.warning("set namespace to replay the targets of one of %s", ", ".join(trackers))
        if self._targets != "none":
            recorded = {
                f"{tracker}/{name}": kind
                for name, kind in TARGET_TOPICS.items()
                if f"{tracker}/{name}" in named(kind.__name__)
            }
            # The events cover every target, and the other two topics repeat the primary one's.
            events = {name: kind for name, kind in recorded.items() if kind is TargetEvent}
            self._kinds |= events or recorded
        return set(self._kinds)

    def before(self, record: Record) -> Iterator[CameraInfo | TargetEvent]:
        """What is due ahead of this image."""
        if self._first_ns is None:
            self._first_ns = record.stamp_ns
        for topic, data in record.preceded_by:
            try:
                message = deserialize_message(data, self._kinds[topic])
            except RuntimeError:
                log.warning("passed over a damaged message on %s", topic)
                continue
            if isinstance(message, CameraInfo):
                # The replayed topic's name does not tell the node that the distortion is gone.
                if self._is_rectified and message.p[0] > 0:
                    message.k = message.p.reshape(3, 4)[:, :3].flatten()
                    message.distortion_model, message.d = "", []
                yield message
                continue
            event = _as_event(message)
            if event.action > TargetEvent.CLEAR:
                log.warning("passed over a damaged message on %s", topic)
                continue
            if _stamp_ns(event) == record.replaced_stamp_ns:
                # The camera's stamps were useless, so this was picked on the newest image.
                newest_ns = self._first_ns if self._played_ns is None else self._played_ns
                event.target.header.stamp = header_of(newest_ns, "").stamp
            if self._is_wanted(event, _stamp_ns(event) - self._first_ns):
                self._picks.append(event)
            elif event.action == TargetEvent.SET:
                self.passed_over_id = event.track_id
        # A recorder can log a target ahead of the large image that it was drawn on.
        while self._picks and self._played_ns is not None:
            if 0 < _stamp_ns(self._picks[0]) - self._played_ns <= SPAN_NS:
                break
            yield self._picks.popleft()
        self._played_ns = record.stamp_ns

    def _is_wanted(self, event: TargetEvent, after_first_ns: int) -> bool:
        if self._played_ns is None and after_first_ns < -MAX_HEAD_START_NS:
            log.warning("passed over a recorded target from before the first image played")
            return False
        # An initial box stands in for the primary target alone.
        is_replaced = after_first_ns <= 0 and event.action in (TargetEvent.SET, TargetEvent.CLEAR)
        return self._targets == "all" or not is_replaced


def _as_event(message: TargetEvent | Target | Header) -> TargetEvent:
    if isinstance(message, Target):
        return TargetEvent(action=TargetEvent.SET, target=message)
    if isinstance(message, Header):
        return TargetEvent(action=TargetEvent.CLEAR, target=Target(header=message))
    return message


def _stamp_ns(event: TargetEvent) -> int:
    return stamp_ns(event.target.header)
