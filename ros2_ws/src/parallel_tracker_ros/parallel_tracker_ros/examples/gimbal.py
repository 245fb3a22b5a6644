"""An example consumer: gimbal rates that bring the target to the middle of the picture."""

import math
import time

from geometry_msgs.msg import Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.duration import Duration
from rclpy.node import Node

from parallel_tracker_ros.running import every, ros_program, spin_until_stopped

GAIN_PER_S = 3.0
MAX_RATE_RAD_S = 1.0
# The tracker may die without sending LOST, so a bearing is also dropped for its age.
STALE_S = 0.3
PERIOD_S = 0.02
STOP_WAIT_S = 1


class GimbalExample(Node):
    """Publishes `gimbal/rates` in rad/s: y pitches the camera up, and z yaws it to the right."""

    def __init__(self) -> None:
        super().__init__("gimbal_example")
        self._is_tracking = False
        self._bearing, self._heard_at = Vector3Stamped(), -math.inf
        self._rates = self.create_publisher(Vector3Stamped, "gimbal/rates", 1)
        self.create_subscription(TrackedBox, "tracker/bbox", self._on_box, 1)
        self.create_subscription(Vector3Stamped, "tracker/bearing", self._on_bearing, 1)
        every(self, PERIOD_S, self._command)

    def stop(self) -> None:
        """Call this before the program ends, or the gimbal goes on turning at the last rates."""
        self._is_tracking = False
        self._command()
        self._rates.wait_for_all_acked(Duration(seconds=STOP_WAIT_S))

    def _on_box(self, box: TrackedBox) -> None:
        self._is_tracking = box.state == TrackedBox.TRACKING

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        self._bearing, self._heard_at = bearing, time.monotonic()

    def _command(self) -> None:
        rates = Vector3Stamped()
        rates.header.stamp = self.get_clock().now().to_msg()
        if self._is_tracking and time.monotonic() - self._heard_at < STALE_S:
            ray = self._bearing.vector  # The optical frame: x right, y down, z ahead.
            rates.vector.y = _rate(math.atan2(-ray.y, math.hypot(ray.x, ray.z)))
            rates.vector.z = _rate(math.atan2(ray.x, ray.z))
        self._rates.publish(rates)


def _rate(error_rad: float) -> float:
    return min(max(GAIN_PER_S * error_rad, -MAX_RATE_RAD_S), MAX_RATE_RAD_S)


def main() -> None:
    with ros_program("gimbal_example"):
        node = GimbalExample()
        try:
            spin_until_stopped(node)
        finally:
            node.stop()
