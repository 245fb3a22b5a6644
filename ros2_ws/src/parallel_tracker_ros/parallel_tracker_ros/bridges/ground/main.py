"""The target's place on the ground, from a ROS pose or odometry topic."""

from rclpy.node import Node

from parallel_tracker.errors import SettingError
from parallel_tracker.operator.ground.locator import Locator
from parallel_tracker.operator.ground.poses import Mount, PoseHistory
from parallel_tracker.operator.ground.settings import GROUND_SETTINGS
from parallel_tracker.operator.ground.views import View
from parallel_tracker_ros.bridges import health
from parallel_tracker_ros.bridges.ground.output import GroundOutput
from parallel_tracker_ros.bridges.ground.pose_input import PoseInput
from parallel_tracker_ros.bridges.views import Views
from parallel_tracker_ros.declaring import fixed_parameters
from parallel_tracker_ros.running import every, log_to_ros, ros_program, spin_until_stopped
from parallel_tracker_ros.stray_parameters import refuse_stray_parameters

NAME = "ground_publisher"
MATCH_PERIOD_S = 0.1


class GroundPublisher(Node):
    """Poses and bearings in, /tracker/ground out.

    It has a process of its own, so that hundreds of poses a second take no time from the tracker.
    """

    def __init__(self) -> None:
        super().__init__(NAME)
        log_to_ros(self)
        settings = fixed_parameters(self, GROUND_SETTINGS)
        refuse_stray_parameters(self, GROUND_SETTINGS)
        if not (topic := settings["pose_topic"]):
            raise SettingError("set pose_topic to a topic of poses or odometry")
        history = PoseHistory(f"pose on {topic}", Mount.parse(settings["camera_mount"]))
        self._locator = Locator(history.camera_pose, settings)
        self._output = GroundOutput(self)
        self._poses = PoseInput(self, topic, history, self._publish)
        Views(self, lambda stamp_ns: stamp_ns / 1e9 - settings["image_delay"], self._on_view)
        every(self, MATCH_PERIOD_S, self._poses.match)
        every(self, health.PERIOD_S, self._report)

    def _on_view(self, view: View) -> None:
        self._locator.add(view)
        self._publish()

    def _publish(self) -> None:
        for view, _, fix in self._locator.ready():
            if fix is not None:
                self._output.publish(view, fix, self._poses.frame_id)

    def _report(self) -> None:
        self._output.report(self._poses.problem or self._locator.problem, is_asked_for=True)


def main() -> None:
    with ros_program(NAME):
        spin_until_stopped(GroundPublisher())
