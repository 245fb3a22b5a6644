"""The line of sight to the primary target."""

from collections.abc import Mapping
from typing import Any

from geometry_msgs.msg import Vector3, Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import Header

from parallel_tracker import Box
from parallel_tracker.camera.lens import Ray, is_calibrated, ray_from_fov, ray_from_info
from parallel_tracker.errors import LensError
from parallel_tracker.live.faults import Faults
from parallel_tracker_ros import topics
from parallel_tracker_ros.node.camera import Camera


class Bearing:
    """Publishes the bearing of a box, or reports why there is none if someone is waiting for it."""

    def __init__(self, node: Node, parameters: Mapping[str, Any], faults: Faults) -> None:
        self.camera: Camera | None = None
        """Set while the node is active."""
        self._parameters, self._faults = parameters, faults
        self._publisher = node.create_publisher(Vector3Stamped, f"~/{topics.BEARING}", topics.QOS)

    def publish(self, header: Header, box: Box, frame_size: tuple[int, int]) -> None:
        try:
            x, y, z = self._ray(box.centre, frame_size)
        except LensError as error:
            if self._publisher.get_subscription_count():
                self._faults.report(f"no bearing: {error}")
        else:
            self._publisher.publish(Vector3Stamped(header=header, vector=Vector3(x=x, y=y, z=z)))

    def _ray(self, pixel: tuple[float, float], frame_size: tuple[int, int]) -> Ray:
        camera = self.camera
        if camera is not None and is_calibrated(info := camera.info):
            return ray_from_info(pixel, frame_size, info, camera.is_rectified)
        if field_of_view := self._parameters["horizontal_fov"]:
            return ray_from_fov(pixel, frame_size, field_of_view)
        raise LensError("there is no calibrated camera_info, nor a horizontal_fov")
