"""The debug image: drawn only while someone looks, and off the tracking thread."""

import time
from typing import NamedTuple

import cv2
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from parallel_tracker import Result
from parallel_tracker.camera.frames import Frame, Image, Picture, stamp_ns
from parallel_tracker.io.writers.drawing import preview
from parallel_tracker.live.mailbox import Mailbox
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import byte_array, image_message
from parallel_tracker_ros.node.parameters import Parameters

# About 20 kB a picture at the default width, which is under 1 Mbit/s at the default rate.
JPEG_QUALITY = 70


class _Scene(NamedTuple):
    header: Header
    image: Picture
    result: Result | None
    templates: list[Image]


class DebugImage:
    def __init__(self, node: Node, parameters: Parameters) -> None:
        self._parameters = parameters
        name = f"~/{topics.DEBUG_IMAGE}"
        self._raw = node.create_publisher(ImageMessage, name, 1)
        self._jpeg = node.create_publisher(
            CompressedImage, self._raw.topic_name + topics.COMPRESSED, 1
        )
        self.topic: str = self._raw.topic_name
        self.size = (0, 0)
        """Of the last picture published."""
        self.scenes: Mailbox[_Scene] = Mailbox()
        self._due = 0.0

    def offer(
        self, header: Header, image: Picture, result: Result | None, templates: list[Image]
    ) -> None:
        now, period = time.monotonic(), 1 / self._parameters["debug_rate"]
        if now >= self._due and any(p.get_subscription_count() for p in (self._raw, self._jpeg)):
            self._due = max(self._due + period, now + period / 2)
            self.scenes.put(_Scene(header, image, result, templates if result else []))

    def run(self) -> None:
        """Draw until `scenes` is closed."""
        while scene := self.scenes.take():
            header = scene.header
            results = {1: scene.result} if scene.result else {}
            picture = preview(
                scene.image, results, 1, scene.templates, self._parameters["debug_width"]
            )
            self.size = picture.shape[1], picture.shape[0]
            if self._raw.get_subscription_count():
                self._raw.publish(image_message(Frame(picture, stamp_ns(header), header.frame_id)))
            if self._jpeg.get_subscription_count():
                _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
                data = byte_array(jpeg.tobytes())
                self._jpeg.publish(
                    CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)
                )
