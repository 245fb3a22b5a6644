"""What the node publishes about each image."""

from importlib import import_module
from importlib.util import find_spec

from geometry_msgs.msg import Vector3, Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.node import Node
from std_msgs.msg import Header

from parallel_tracker.camera.lens import Ray
from parallel_tracker.live.follower import Sighting
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import box_message


class Outputs:
    def __init__(self, node: Node) -> None:
        create = node.create_publisher
        self._boxes = create(TrackedBox, f"~/{topics.BBOX}", topics.QOS)
        self._bearings = create(Vector3Stamped, f"~/{topics.BEARING}", topics.QOS)
        self._done = create(Header, f"~/{topics.FRAME_DONE}", topics.LATCHED_QOS)
        self._detections = None
        if find_spec("vision_msgs"):
            module = import_module("parallel_tracker_ros.node.detections")
            self._detections = create(module.Detection2DArray, f"~/{topics.DETECTIONS}", topics.QOS)
            self._detections_message = module.detections_message

    @property
    def wants_bearing(self) -> bool:
        return self._bearings.get_subscription_count() > 0

    def box(self, header: Header, frame_size: tuple[int, int], sighting: Sighting) -> None:
        self._boxes.publish(box_message(header, frame_size, sighting))

    def detections(self, header: Header, sighting: Sighting) -> None:
        if self._detections is not None and self._detections.get_subscription_count():
            self._detections.publish(self._detections_message(header, sighting))

    def bearing(self, header: Header, ray: Ray) -> None:
        x, y, z = ray
        self._bearings.publish(Vector3Stamped(header=header, vector=Vector3(x=x, y=y, z=z)))

    def done(self, header: Header) -> None:
        self._done.publish(header)
