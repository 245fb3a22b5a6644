"""The replay player: publishes a bag, a video or an image folder as a camera would."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from itertools import chain

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from parallel_tracker.cli.running import at_least
from parallel_tracker.cli.source_options import add_source_options, open_source
from parallel_tracker.errors import FrameError, TrackerError
from parallel_tracker.sources.record import Record
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import image_message
from parallel_tracker_ros.running import ros_program

# Long enough for the node to load a model on a small board.
DEFAULT_TIMEOUT_S = 60.0
# DDS repeats a missed discovery message after 3 s. Until then the tracker may not know of a
# subscriber to its boxes, which would miss the first ones.
DEFAULT_DELAY_S = 3.5
POLL_S = 0.05
# Time for the last box to reach its subscribers before launch stops the node.
LINGER_S = 0.5


class Player(Node):
    def __init__(self, timeout_s: float) -> None:
        super().__init__("replay_player")
        self._timeout_s = timeout_s
        self._last_done: Header | None = None
        self._images = self.create_publisher(Image, topics.IMAGE, 5)
        self._acknowledgements = self.create_subscription(
            Header, f"{topics.NODE_NAME}/{topics.FRAME_DONE}", self._on_done, topics.FRAME_DONE_QOS
        )
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def wait_for_listener(self, tracker: bool) -> None:
        """Wait for the tracker node, or else for any subscriber."""
        listener = "the tracker" if tracker else "a subscriber"
        self._wait(
            lambda: self._images.get_subscription_count() and (not tracker or self._has_tracker()),
            f"{listener} to listen to {self._images.topic_name}",
        )

    def play(self, records: Iterable[Record], speed: float, lockstep: bool) -> None:
        """`speed` is a multiple of real time, or 0 for no pauses."""
        played, due, previous_ns = 0, time.monotonic(), None
        for index, record in enumerate(records):
            try:
                message = image_message(record)
            except FrameError as error:
                self.get_logger().warning(f"skipped frame {index}: {error}")
                continue
            if speed and previous_ns is not None:
                # A late frame delays the rest. Catching up would send a burst.
                due = max(due + (record.time_ns - previous_ns) / 1e9 / speed, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
            previous_ns = record.time_ns
            self._last_done = None
            self._images.publish(message)
            # The first frame is never left to be overtaken, because the initial box is on it.
            if lockstep or (index == 0 and self._has_tracker()):
                self._wait_until_done(message.header, index)
            played += 1
        time.sleep(LINGER_S)
        self.get_logger().info(f"played {played} frames")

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
            self._spinner.spin_once(timeout_sec=POLL_S)


def main() -> None:
    parser = argparse.ArgumentParser(prog="replay_player", description=__doc__)
    add_source_options(parser)
    add = parser.add_argument
    add("--speed", type=at_least(0.0), default=1.0, help="times real time; 0 for no pauses")
    add("--lockstep", action="store_true", help="wait for the tracker after every frame")
    add("--wait-for-tracker", action="store_true", help="start for it alone, not for a viewer")
    add("--timeout", type=at_least(0.0), default=DEFAULT_TIMEOUT_S, help="seconds to wait for it")
    add("--delay", type=at_least(0.0), default=DEFAULT_DELAY_S, help="further seconds to wait")
    arguments = parser.parse_args(remove_ros_args(sys.argv)[1:])
    with ros_program(parser.prog):
        records = open_source(arguments)
        # The initial box belongs to the first frame, so that one must be readable.
        first = next(records)
        first.decode()
        player = Player(arguments.timeout)
        player.wait_for_listener(tracker=arguments.lockstep or arguments.wait_for_tracker)
        time.sleep(arguments.delay)
        player.play(chain([first], records), arguments.speed, arguments.lockstep)
