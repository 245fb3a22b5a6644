"""The `console` executable: the operator's page, in a process of its own."""

import os
import signal
from contextlib import closing
from pathlib import Path

import cv2
import rclpy
from rclpy.node import Node

from parallel_tracker.operator.console.access import DEFAULT_PORT, LOOPBACK, Access
from parallel_tracker.operator.console.server import DEFAULT_MAX_RATE, Console
from parallel_tracker.operator.console.watch import Watch
from parallel_tracker.settings import Setting
from parallel_tracker_ros import topics
from parallel_tracker_ros.bridges.console.desk import NodeDesk
from parallel_tracker_ros.bridges.console.listener import Listener
from parallel_tracker_ros.declaring import fixed_parameters
from parallel_tracker_ros.running import every, log_to_ros, ros_program
from parallel_tracker_ros.stray_parameters import refuse_stray_parameters

PARAMETERS = {
    "port": Setting(DEFAULT_PORT, "the page's TCP port; 0 for any free one"),
    "host": Setting(LOOPBACK, "the address to listen on; beyond loopback the page needs a token"),
    "token_file": Setting("", "holds the token, and is made if it is missing"),
    # Updates any rarer than one a second would look like a broken link to the page.
    "max_rate": Setting(DEFAULT_MAX_RATE, "the most pictures a second for a viewer", (1.0, 120.0)),
}
TEND_PERIOD_S = 0.25
# On a core that it has to share with the tracker, the page then gets a quarter of the time.
NICENESS = 5


def main() -> None:
    cv2.setNumThreads(0)
    # Ctrl-Z must not suspend it. Fast DDS would go on sending it images for 20 s, and large ones
    # would then reach the tracker late. A shorter lease is no cure: Fast DDS often fails to match a
    # process again once its lease has ended.
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    with ros_program("console"):
        node = Node("console")
        # This applies to this thread and those that it starts later. The middleware's are running
        # already and keep their priority, because a camera sends again what is acknowledged late.
        os.nice(NICENESS)
        log_to_ros(node)
        port, host, token_file, max_rate = fixed_parameters(node, PARAMETERS).values()
        refuse_stray_parameters(node, PARAMETERS)
        access = Access(host, Path(token_file) if token_file else None)
        tracker = node.resolve_topic_name(topics.NODE_NAME)
        watch = Watch(f"The node {tracker}", lambda view: console.show(view))
        listener, desk = Listener(node, tracker, watch), NodeDesk(node, tracker, watch)
        console = Console(desk, access, port, max_rate)
        with closing(console), closing(desk):
            # Not through the ROS log, which would publish the token on /rosout.
            print(f"Open {console.address}", flush=True)
            every(node, TEND_PERIOD_S, lambda: listener.tend(console.is_watched))
            rclpy.spin(node)
