"""What a flight's bag holds beside its images: the targets picked and the calibration."""

import logging
from collections import deque
from collections.abc import Iterator

from parallel_tracker_msgs.msg import Target
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.io.sources.record import Record
from parallel_tracker.live.history import SPAN_NS
from parallel_tracker_ros import topics

TARGET_CHOICES = ("all", "later", "none")
# A recorder misses a camera's first few images. A target from before that has moved since.
MAX_HEAD_START_NS = 2 * 10**8

log = logging.getLogger(__name__)


class RecordedFlight:
    def __init__(self, tracker: str, targets: str, info_topic: str) -> None:
        """`tracker` is the node's full name. "later" targets are those after the first image."""
        self._tracker, self._targets, self._info_topic = tracker, targets, info_topic
        self._is_rectified = False
        self._kinds: dict[str, type] = {}
        self._picks: deque[Target | Header] = deque()
        self._first_ns: int | None = None
        self._played_ns: int | None = None

    def choose_topics(self, image_topic: str, names: set[str]) -> set[str]:
        """Those of a bag's topics that are replayed with its images."""
        self._is_rectified = topics.is_rectified(image_topic)
        info = self._info_topic or topics.sibling(image_topic, topics.CAMERA_INFO)
        self._kinds = {"/" + info.lstrip("/"): CameraInfo}
        suffix = f"/{topics.TARGET_ACCEPTED}"
        trackers = [name.removesuffix(suffix) for name in names if name.endswith(suffix)]
        tracker = trackers[0] if len(trackers) == 1 else self._tracker
        if len(trackers) > 1 and tracker not in trackers:
            log.warning("set namespace to replay the targets of one of %s", ", ".join(trackers))
        if self._targets != "none":
            self._kinds[tracker + suffix] = Target
            self._kinds[f"{tracker}/{topics.TARGET_CLEARED}"] = Header
        return names & set(self._kinds)

    def before(self, record: Record) -> Iterator[CameraInfo | Target | Header]:
        """What is due ahead of this image. A Header stands for clearing the target."""
        if self._first_ns is None:
            self._first_ns = record.stamp_ns
        for topic, data in record.preceded_by:
            message = deserialize_message(data, self._kinds[topic])
            if isinstance(message, CameraInfo):
                # The replayed topic's name does not tell the node that the distortion is gone.
                if self._is_rectified and message.p[0] > 0:
                    message.k = message.p.reshape(3, 4)[:, :3].flatten()
                    message.distortion_model, message.d = "", []
                yield message
            elif self._is_wanted(_stamp_ns(message) - self._first_ns):
                self._picks.append(message)
        # A recorder can log a target ahead of the large image that it was drawn on.
        while self._picks and self._played_ns is not None:
            if 0 < _stamp_ns(self._picks[0]) - self._played_ns <= SPAN_NS:
                break
            yield self._picks.popleft()
        self._played_ns = record.stamp_ns

    def _is_wanted(self, after_first_ns: int) -> bool:
        if self._played_ns is None and after_first_ns < -MAX_HEAD_START_NS:
            log.warning("passed over a recorded target from before the first image played")
            return False
        return self._targets == "all" or after_first_ns > 0


def _stamp_ns(pick: Target | Header) -> int:
    return stamp_ns(pick.header if isinstance(pick, Target) else pick)
