"""The start of `mavlink_bridge`, apart from its node so that a missing pymavlink gets one line."""

from parallel_tracker.errors import needs_extra
from parallel_tracker_ros.running import ros_program, spin_until_stopped

NAME = "mavlink_bridge"


def main() -> None:
    with ros_program(NAME):
        with needs_extra("mavlink"):
            from parallel_tracker_ros.bridges.mavlink.node import MavlinkNode
        node = MavlinkNode(NAME)
        try:
            spin_until_stopped(node)
        finally:
            node.close()
