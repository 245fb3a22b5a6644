"""The replay player: publishes a bag, a video or an image folder as a camera would."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from parallel_tracker_msgs.msg import TargetEvent
from parallel_tracker_msgs.srv import RemoveTarget, SetTarget
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from parallel_tracker.errors import FrameError, TrackerError
from parallel_tracker.io.sources.record import Record
from parallel_tracker.tools.cli.running import at_least
from parallel_tracker.tools.cli.source_options import add_source_options, open_source
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import header_of, image_message, raw_message
from parallel_tracker_ros.replay.polling import PollingNode
from parallel_tracker_ros.replay.processes import START_TIMEOUT_S
from parallel_tracker_ros.replay.recorded import TARGET_CHOICES, RecordedFlight
from parallel_tracker_ros.replay.recorded_poses import RecordedPoses
from parallel_tracker_ros.running import log_to_ros, ros_program
from parallel_tracker_ros.transport import use_shipped_profile

# DDS repeats a missed discovery message after 3 s. Until then the tracker may not know of a
# subscriber to its boxes, which would miss the first ones.
DEFAULT_DELAY_S = 3.5
POLL_S = 0.05
# The player waits this long at the end, so that the last box is out before launch stops the node.
LINGER_S = 0.5
TARGET_SERVICES = {
    TargetEvent.SET: (SetTarget, topics.SET_TARGET),
    TargetEvent.ADD: (SetTarget, topics.ADD_TARGET),
    TargetEvent.REMOVE: (RemoveTarget, topics.REMOVE_TARGET),
    TargetEvent.CLEAR: (Trigger, topics.CLEAR_TARGET),
}
# The id that a node gives to the target of its initial box.
INITIAL_TRACK_ID = 1


class Player(PollingNode):
    """Publishes a recording's images, and repeats the requests that the tracker got in flight."""

    def __init__(
        self, timeout_s: float, targets: str, info_topic: str, pose_topic: str = ""
    ) -> None:
        super().__init__("replay_player")
        log_to_ros(self)
        tracker = self.resolve_topic_name(topics.NODE_NAME)
        self.flight = RecordedFlight(tracker, targets, info_topic)
        self._poses = RecordedPoses(self, pose_topic)
        self._timeout_s = timeout_s
        self._last_done: Header | None = None
        self._images = self.create_publisher(Image, topics.IMAGE, 5)
        self._acknowledgements = self.create_subscription(
            Header, f"{tracker}/{topics.FRAME_DONE}", self._on_done, topics.LATCHED_QOS
        )
        info = topics.sibling(self._images.topic_name, topics.CAMERA_INFO)
        self._infos = self.create_publisher(CameraInfo, info, topics.LATCHED_QOS)
        self._target_clients = {
            action: self.create_client(kind, f"{tracker}/{name}")
            for action, (kind, name) in TARGET_SERVICES.items()
        }
        self._track_ids: dict[int, int] = {}
        """For each recorded track id, the one that its target has in this replay."""

    def choose_topics(self, image_topic: str, types: dict[str, str]) -> set[str]:
        """Those of a bag's topics that are replayed with its images."""
        replayed = topics.sibling(self._images.topic_name, topics.POSE)
        return self.flight.choose_topics(image_topic, types) | self._poses.choose(types, replayed)

    def wait_for_listener(self, tracker: bool) -> None:
        """Wait for the tracker node, or else for any subscriber."""
        self._wait(self._poses.has_listener, "ground_publisher to listen to the poses")
        listener = "the tracker" if tracker else "a subscriber"
        self._wait(
            lambda: self._images.get_subscription_count() and (not tracker or self._has_tracker()),
            f"{listener} to listen to {self._images.topic_name}",
        )

    def play(self, records: Iterable[Record], speed: float, lockstep: bool) -> None:
        """`speed` is a multiple of real time, or 0 for no pauses."""
        played, due, previous_ns = 0, time.monotonic(), None
        for index, record in enumerate(records):
            for event in self.flight.before(self._poses.play(record)):
                self._reenact(event)
            try:
                message = _message(record)
            except FrameError as error:
                self.get_logger().warning(f"skipped frame {index}: {error}")
                continue
            if speed and previous_ns is not None:
                # A late frame delays all that follow, because catching up would send a burst.
                due = max(due + (record.time_ns - previous_ns) / 1e9 / speed, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
            previous_ns = record.time_ns
            self._last_done = None
            self._images.publish(message)
            # The initial box is on the first frame, so the tracker must not skip that one.
            if lockstep or (index == 0 and self._has_tracker()):
                self._wait_until_done(message.header, index)
            played += 1
        time.sleep(LINGER_S)
        self.get_logger().info(f"played {played} frames")

    def _reenact(self, event: CameraInfo | TargetEvent) -> None:
        if isinstance(event, CameraInfo):
            self._infos.publish(event)
        elif self._has_tracker():
            self._request(event)

    def _request(self, event: TargetEvent) -> None:
        """A refusal needs no handling here, because the node itself logs it."""
        client = self._target_clients[event.action]
        if event.action == TargetEvent.CLEAR:
            self._call(client, Trigger.Request())
        elif event.action != TargetEvent.REMOVE:
            # A target that started on a very old frame is announced twice. Either will do.
            if not (event.track_id and self._track_ids.get(event.track_id)):
                answer = self._call(client, SetTarget.Request(target=event.target))
                self._track_ids[event.track_id] = answer.track_id
        else:
            ids = {self.flight.passed_over_id: INITIAL_TRACK_ID} | self._track_ids
            if track_id := ids.get(event.track_id):
                self._call(client, RemoveTarget.Request(track_id=track_id))

    def _call(self, client: Any, request: Any) -> Any:
        self._wait(client.service_is_ready, client.srv_name)
        answer = client.call_async(request)
        self._wait(answer.done, client.srv_name)
        return answer.result()

    def _wait_until_done(self, header: Header, index: int) -> None:
        self._wait(lambda: self._last_done == header, f"the tracker on frame {index}")

    def _on_done(self, header: Header) -> None:
        self._last_done = header

    def _has_tracker(self) -> bool:
        """Whether the node that acknowledges frames is among the subscribers."""
        return any(
            (tracker.node_namespace, tracker.node_name) == (each.node_namespace, each.node_name)
            for tracker in self.get_publishers_info_by_topic(self._acknowledgements.topic_name)
            for each in self.get_subscriptions_info_by_topic(self._images.topic_name)
        )

    def _wait(self, is_over: Callable[[], bool], awaited: str) -> None:
        deadline = time.monotonic() + self._timeout_s
        while not is_over():
            if time.monotonic() > deadline:
                raise TrackerError(f"gave up after waiting {self._timeout_s:g} s for {awaited}")
            self.poll(POLL_S)


def _message(record: Record) -> Image:
    """A bag's raw image as it was recorded, and anything else as bgr8."""
    if record.raw is None:
        return image_message(record.frame())
    return raw_message(header_of(record.stamp_ns, record.frame_id), record.raw)


def main() -> None:
    parser = argparse.ArgumentParser(prog="replay_player", description=__doc__)
    add_source_options(parser)
    add = parser.add_argument
    add("--speed", type=at_least(0.0), default=1.0, help="times real time; 0 for no pauses")
    add("--lockstep", action="store_true", help="wait for the tracker after every frame")
    add("--wait-for-tracker", action="store_true", help="start for it alone, not for a viewer")
    add("--timeout", type=at_least(0.0), default=START_TIMEOUT_S, help="seconds to wait for it")
    add("--delay", type=at_least(0.0), default=DEFAULT_DELAY_S, help="further seconds to wait")
    add("--targets", choices=TARGET_CHOICES, default="all", help="which of a bag's to reapply")
    add("--info-topic", default="", help="the bag's CameraInfo; default: beside its images")
    add("--pose-topic", default="", help="the bag's poses, played as pose beside the images")
    arguments = parser.parse_args(remove_ros_args(sys.argv)[1:])
    use_shipped_profile()
    with ros_program(parser.prog):
        player = Player(
            arguments.timeout, arguments.targets, arguments.info_topic, arguments.pose_topic
        )
        records = open_source(arguments, player.choose_topics)
        # The initial box belongs to the first frame, so that one must be readable.
        first = next(records)
        first.decode()
        player.wait_for_listener(tracker=arguments.lockstep or arguments.wait_for_tracker)
        time.sleep(arguments.delay)
        player.play(chain([first], records), arguments.speed, arguments.lockstep)
