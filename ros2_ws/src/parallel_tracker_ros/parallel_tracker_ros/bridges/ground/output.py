"""/tracker/ground and its diagnostics, for whichever program has the camera's pose."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node

from parallel_tracker.operator.ground.locator import Fix
from parallel_tracker.operator.ground.rotations import Matrix, Vector
from parallel_tracker.operator.ground.views import View
from parallel_tracker_ros import topics
from parallel_tracker_ros.bridges.health import Health
from parallel_tracker_ros.messages import header_of

GROUND = f"{topics.NODE_NAME}/{topics.GROUND}"
# Which way the target faces, and how it turns, are not measured.
UNKNOWN_VARIANCE = 1e6


class GroundOutput:
    """Publishes each fix, and says why when there is none."""

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(Odometry, GROUND, topics.QOS)
        self._health = Health(node, topics.GROUND)
        self._has_published = False

    def publish(self, view: View, fix: Fix, frame_id: str) -> None:
        # The child frame is not turned, so the twist is along the pose frame's axes.
        message = Odometry(
            header=header_of(view.stamp_ns, frame_id), child_frame_id=f"target_{view.track_id}"
        )
        message.pose.pose.position = Point(**xyz(fix.position))
        message.pose.covariance = _with_angles(fix.position_covariance)
        message.twist.twist.linear = Vector3(**xyz(fix.velocity))
        message.twist.covariance = _with_angles(fix.velocity_covariance)
        self._publisher.publish(message)
        self._has_published = True

    def report(self, problem: str, is_asked_for: bool) -> None:
        """A problem is a warning only if the user has asked for a position, or listens for one."""
        state = "the target is located" if self._has_published else "no target is TRACKING"
        self._has_published = False
        if problem:
            state = f"no ground position: {problem}"
        is_wanted = is_asked_for or self._publisher.get_subscription_count()
        self._health.publish([state] if problem and is_wanted else [], state)


def xyz(vector: Vector) -> dict[str, float]:
    return dict(zip("xyz", vector.tolist(), strict=True))


def _with_angles(covariance: Matrix) -> Vector:
    whole = np.eye(6) * UNKNOWN_VARIANCE
    whole[:3, :3] = covariance
    return whole.ravel()
