"""A lockstep replay through the real node, with its boxes collected."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from parallel_tracker_msgs.msg import TrackedBox
from rclpy.qos import HistoryPolicy, QoSProfile

from parallel_tracker import Box, TrackerError
from parallel_tracker.io.sources.addresses import without_secrets
from parallel_tracker_ros import topics
from parallel_tracker_ros.replay.polling import PollingNode
from parallel_tracker_ros.replay.processes import START_TIMEOUT_S, parameter_options, running

POLL_S = 0.1


class _Listener(PollingNode):
    def __init__(self) -> None:
        super().__init__("replay_listener")
        self._received: list[TrackedBox] = []
        self._topic = f"/{topics.NODE_NAME}/{topics.BBOX}"
        keep_all = QoSProfile(history=HistoryPolicy.KEEP_ALL)
        self.create_subscription(TrackedBox, self._topic, self._received.append, keep_all)

    def hears_tracker(self) -> bool:
        return self.count_publishers(self._topic) > 0

    def take(self) -> TrackedBox | None:
        self.poll(POLL_S)
        return self._received.pop() if self._received else None


def replay(
    source: Path | str,
    box: Box,
    topic: str = "",
    player_options: Sequence[str] = (),
    node_options: Sequence[str] = (),
) -> Generator[TrackedBox, None, None]:
    """The messages on /tracker/bbox as they arrive. ROS must be up in this process."""
    settings = {"initial_bbox": ",".join(map(str, box)), "image_timeout": 0, "frozen_timeout": 0}
    fixed = parameter_options(settings | {"autostart": True})
    with (
        closing(_Listener()) as listener,
        running("tracker_node", ["--ros-args", *node_options, *fixed]) as tracker,
    ):
        deadline = time.monotonic() + START_TIMEOUT_S
        while not listener.hears_tracker():
            if tracker.poll() is not None or time.monotonic() > deadline:
                raise TrackerError("the tracker node did not start")
            time.sleep(POLL_S)
        options = ["--lockstep", "--speed=0", "--targets=none", f"--topic={topic}", *player_options]
        with running("replay_player", [*options, source]) as player:
            while (message := listener.take()) is not None or player.poll() is None:
                if message is not None:
                    yield message
                elif tracker.poll() is not None:
                    raise TrackerError("the tracker node stopped during the replay")
            if player.returncode:
                raise TrackerError(f"the replay of {without_secrets(source)} failed")
