"""A clock that never jumps back, and the place of a ROS stamp on it."""

import time

from rclpy.node import Node

# The ROS clock has been set if it moves by more than this against the steady one.
STEP_S = 0.005
# A stamp below this, on a machine that knows the date, is zero or counts from a camera's start.
SINCE_BOOT_S = 1e8


class SteadyTime:
    """The machine's steady clock, or the simulation's.

    A companion computer often sets its date in flight, and that must not look like a stale pose.
    """

    def __init__(self, node: Node) -> None:
        self._ros = node.get_clock()
        self._is_simulated = node.get_parameter("use_sim_time").value
        self._now = self._ahead_of_ros_s = 0.0

    def now(self) -> float:
        ros_now = self._ros.now().nanoseconds / 1e9
        if self._is_simulated:
            self._now = max(ros_now + self._ahead_of_ros_s, self._now)
        else:
            self._now = time.monotonic()
        if abs(self._now - ros_now - self._ahead_of_ros_s) > STEP_S:
            self._ahead_of_ros_s = self._now - ros_now
        return self._now

    def of_stamp(self, stamp_ns: int) -> float | None:
        """None for a stamp that is plainly not from the ROS clock."""
        ros_now = self.now() - self._ahead_of_ros_s
        if not stamp_ns or stamp_ns / 1e9 < SINCE_BOOT_S < ros_now:
            return None
        return stamp_ns / 1e9 + self._ahead_of_ros_s
