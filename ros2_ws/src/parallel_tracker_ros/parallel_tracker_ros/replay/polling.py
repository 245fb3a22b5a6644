"""A node for programs that drive the tracker, and listen only when they choose to."""

import time

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node


class PollingNode(Node):
    """Runs its callbacks only inside `poll` and `listen_until`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def poll(self, timeout_s: float) -> None:
        """Run one callback, if one comes in time."""
        self._spinner.spin_once(timeout_sec=timeout_s)

    def listen_until(self, deadline: float) -> None:
        """Run callbacks up to a `time.monotonic()`."""
        while (left := deadline - time.monotonic()) > 0:
            self.poll(left)

    def close(self) -> None:
        self.destroy_node()
