"""The other side of the node: a camera, a subscriber and service clients."""

import time
from collections.abc import Callable
from typing import Any

from parallel_tracker_msgs.msg import TrackedBox
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher

from parallel_tracker.frames import Frame
from parallel_tracker.sources.record import Record
from parallel_tracker_ros.messages import image_message

TIMEOUT_S = 40


def as_message(frame: Frame) -> Any:
    return image_message(Record(0, frame.stamp_ns, lambda: frame.image, "optical"))


class Station(Node):
    def __init__(self) -> None:
        super().__init__("station")
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self.boxes = self.listen(TrackedBox, "/tracker/bbox")

    def listen(self, kind: type, topic: str) -> list[Any]:
        received: list[Any] = []
        self.create_subscription(kind, topic, received.append, 1000)
        return received

    def wait(
        self, is_over: Callable[[], object], each_time: Callable[[], None] | None = None
    ) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not is_over():
            assert time.monotonic() < deadline, "timed out"
            if each_time:
                each_time()
            self._spinner.spin_once(timeout_sec=0.1)

    def show(self, camera: Publisher, message: Any) -> TrackedBox:
        """Publish an image until its box comes back."""

        def answers() -> list[TrackedBox]:
            return [box for box in self.boxes if box.header == message.header]

        self.wait(answers, lambda: camera.publish(message))
        return answers()[0]

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        client = self.create_client(kind, name)
        self.wait(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.wait(future.done)
        return future.result()
