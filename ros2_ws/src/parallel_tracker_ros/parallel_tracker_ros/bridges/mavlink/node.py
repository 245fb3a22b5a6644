"""The MAVLink bridge between a link and the tracker's topics and services."""

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from rclpy.node import Node

from parallel_tracker.operator.ground.locator import Located
from parallel_tracker.operator.ground.views import View
from parallel_tracker.operator.mavlink.bridge import Bridge
from parallel_tracker.operator.mavlink.link import Link
from parallel_tracker.operator.mavlink.settings import BRIDGE_SETTINGS, MAVLINK_SETTINGS
from parallel_tracker_ros import topics
from parallel_tracker_ros.bridges import health
from parallel_tracker_ros.bridges.ground.output import GROUND, GroundOutput, xyz
from parallel_tracker_ros.bridges.mavlink.steady_time import SteadyTime
from parallel_tracker_ros.bridges.mavlink.tracker_services import TrackerServices
from parallel_tracker_ros.bridges.views import Views
from parallel_tracker_ros.declaring import fixed_parameters
from parallel_tracker_ros.messages import header_of
from parallel_tracker_ros.running import every, log_to_ros
from parallel_tracker_ros.stray_parameters import refuse_stray_parameters

# The link is also read with every box, so this is the most that a command waits.
POLL_S = 0.02
# The autopilot's local frame, and the one that stands in until the autopilot has placed it.
LOCAL_FRAME, FIRST_FIX_FRAME = "map", "first_fix"


class MavlinkNode(Node):
    """Runs a `Bridge` on one thread, and publishes the camera's pose and the ground position."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        log_to_ros(self)
        settings = fixed_parameters(self, BRIDGE_SETTINGS)
        refuse_stray_parameters(self, MAVLINK_SETTINGS)
        self._image_delay_s = settings["image_delay"]
        self._time, self._tracker = SteadyTime(self), TrackerServices(self)
        self._link = Link(settings["connection"], settings["system_id"], settings["component_id"])
        self._bridge = Bridge(self._link.codec, self._tracker, settings, self._time.now())
        self._ground = None if settings["pose_topic"] else GroundOutput(self)
        pose_topic = f"{topics.NODE_NAME}/{topics.CAMERA_POSE}"
        self._poses = self.create_publisher(PoseStamped, pose_topic, topics.QOS)
        self._health = health.Health(self, "mavlink")
        Views(self, self._time_of, self._on_view, self._on_box)
        every(self, POLL_S, self._step)
        every(self, health.PERIOD_S, self._report)

    def close(self) -> None:
        self._bridge.close()
        self._link.close()

    def _time_of(self, stamp_ns: int) -> float:
        """Where the stamp is of no use, an image's arrival is good enough to point a gimbal by."""
        time = self._time.of_stamp(stamp_ns)
        return (self._time.now() if time is None else time) - self._image_delay_s

    def _on_box(self, view: View) -> None:
        self._bridge.on_box(view, self._time.now())

    def _on_view(self, view: View) -> None:
        self._bridge.on_view(view, is_timed=self._time.of_stamp(view.stamp_ns) is not None)
        self._step()

    def _step(self) -> None:
        messages = self._link.receive(self._time.now())
        # Read again, since a message must never seem to have arrived before it was sent.
        now = self._time.now()
        for message in messages:
            self._bridge.on_message(message, now)
        for located in self._bridge.tick(now):
            self._publish(located)

    def _publish(self, located: Located) -> None:
        view, pose, fix = located
        origin, frame_id = self._bridge.telemetry.local_origin, LOCAL_FRAME
        if origin is None:
            origin, frame_id = np.zeros(3), FIRST_FIX_FRAME
        if fix is not None and self._ground is not None:
            self._ground.publish(view, fix._replace(position=fix.position - origin), frame_id)
        if self._poses.get_subscription_count():
            message = PoseStamped(header=header_of(view.stamp_ns, frame_id))
            message.pose.position = Point(**xyz(pose.position - origin))
            rotation = pose.attitude.rotation
            message.pose.orientation = Quaternion(w=float(rotation[0]), **xyz(rotation[1:]))
            self._poses.publish(message)

    def _report(self) -> None:
        now = self._time.now()
        problems = [*self._link.problems(now), *self._bridge.problems(now)]
        if not self._tracker.is_ready():
            problems.append("the tracker node is not running")
        if self._ground is None and not self.count_publishers(self.resolve_topic_name(GROUND)):
            problems.append("pose_topic is set, but ground_publisher is not running")
        self._health.publish(problems, f"connected on {self._link.address}")
        if self._ground is not None:
            self._ground.report(self._bridge.ground_problem, is_asked_for=False)
