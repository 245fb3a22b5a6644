"""The debug image, which shows the boxes and the primary target's templates."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import cv2
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage

from parallel_tracker.camera.frames import Frame, Image, image_size
from parallel_tracker.io.writers.drawing import preview
from parallel_tracker.live.mailbox import Mailbox
from parallel_tracker.live.sightings import Sightings
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import byte_array, header_of, image_message

# About 20 kB a picture at the default width, which is under 1 Mbit/s at the default rate.
JPEG_QUALITY = 70


class Shown(NamedTuple):
    """The picture that a viewer's click refers to. Zeros stand for the camera's newest image."""

    stamp_ns: int = 0
    size: tuple[int, int] = (0, 0)


class DebugImage:
    """Draws and publishes the debug image on a thread of its own, and only while someone looks."""

    def __init__(self, node: Node, parameters: Mapping[str, Any]) -> None:
        self._parameters = parameters
        self._raw = node.create_publisher(ImageMessage, f"~/{topics.DEBUG_IMAGE}", 1)
        self.topic: str = self._raw.topic_name
        self._jpeg = node.create_publisher(CompressedImage, self.topic + topics.COMPRESSED, 1)
        self.shown = Shown()
        self._scenes: Mailbox[tuple[Frame, Sightings, list[Image]]] = Mailbox()
        self._due = 0.0

    def offer(self, frame: Frame, sightings: Sightings, templates: list[Image]) -> None:
        now, period = time.monotonic(), 1 / self._parameters["debug_rate"]
        if now >= self._due and any(p.get_subscription_count() for p in (self._raw, self._jpeg)):
            self._due = max(self._due + period, now + period / 2)
            self._scenes.put((frame, sightings, templates))

    def run(self) -> None:
        """Draw until `close` is called."""
        while scene := self._scenes.take():
            self._draw(*scene)

    def close(self) -> None:
        self._scenes.close()

    def _draw(self, frame: Frame, sightings: Sightings, templates: list[Image]) -> None:
        width = self._parameters["debug_width"]
        picture = preview(frame.image, sightings.results, sightings.primary_id, templates, width)
        self.shown = Shown(frame.stamp_ns, image_size(picture))
        if self._raw.get_subscription_count():
            self._raw.publish(image_message(frame._replace(image=picture)))
        if self._jpeg.get_subscription_count():
            _, jpeg = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
            header, data = header_of(frame.stamp_ns, frame.frame_id), byte_array(jpeg.tobytes())
            self._jpeg.publish(
                CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)
            )
