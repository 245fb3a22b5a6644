"""The other side of the node: a camera, a subscriber and service clients."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import Any

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from parallel_tracker_msgs.msg import Target, TrackedBox
from parallel_tracker_msgs.srv import SetTarget
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.client import Client
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo, Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.tools.generated.pixels import encoded
from parallel_tracker_ros.messages import byte_array, header_of, image_message
from parallel_tracker_ros.replay.polling import PollingNode
from parallel_tracker_ros.replay.processes import running
from parallel_tracker_ros.transport import PROFILE_VARIABLE

# Only a failing test waits this long, so it can allow for a very busy machine.
TIMEOUT_S = 120
REPEAT_S = 1.0


def as_message(frame: Frame) -> Image:
    return image_message(frame._replace(frame_id="optical"))


def as_encoded(frame: Frame, encoding: str, **layout: Any) -> Image:
    fields = encoded(frame.image, encoding, **layout)
    fields["data"] = byte_array(fields["data"])
    return Image(header=header_of(frame.stamp_ns, "optical"), **fields)


def as_target(box: Box, **fields: Any) -> Target:
    return Target(**{name: float(value) for name, value in box._asdict().items()}, **fields)


def calibration(focal: float, width: int = 640, height: int = 360) -> CameraInfo:
    matrix = [focal, 0.0, width / 2 - 0.5, 0.0, focal, height / 2 - 0.5, 0.0, 0.0, 1.0]
    return CameraInfo(width=width, height=height, k=matrix)


@contextmanager
def tracker_node(
    *remaps: str, log: Path = Path("/dev/null"), **parameters: object
) -> Iterator[Popen[bytes]]:
    """With no timeouts unless they are given, so that a slow machine changes no answer."""
    settings = {"image_timeout": 0, "frozen_timeout": 0, **parameters}
    options = [word for remap in remaps for word in ("-r", remap)]
    options += [word for name, value in settings.items() for word in ("-p", f"{name}:={value}")]
    with pytest.MonkeyPatch.context() as patch, log.open("w") as file:
        # The transport profile is the camera's. A node as users launch it has none.
        patch.delenv(PROFILE_VARIABLE, raising=False)
        with running("tracker_node", ["--ros-args", *options], file) as node:
            yield node


class Station(PollingNode):
    def __init__(self) -> None:
        super().__init__("station")
        self.boxes = self.listen(TrackedBox, "/tracker/bbox")
        self.reports = self.listen(DiagnosticArray, "/diagnostics")
        self._service_clients: dict[str, Client] = {}

    def listen(self, kind: type, topic: str, qos: Any = 1000) -> list[Any]:
        received: list[Any] = []
        self.create_subscription(kind, topic, received.append, qos)
        return received

    def wait(
        self, is_over: Callable[[], object], each_time: Callable[[], object] | None = None
    ) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not is_over():
            assert time.monotonic() < deadline, f"timed out; last heard {self.reports[-1:]}"
            if each_time:
                each_time()
                self.pause(0.05)
            else:
                self.poll(0.1)

    def pause(self, seconds: float) -> None:
        self.listen_until(time.monotonic() + seconds)

    def show(self, camera: Publisher, message: Any) -> TrackedBox:
        """Publish an image until its box comes back."""
        earlier = len(self.boxes)

        def answers() -> list[TrackedBox]:
            return [box for box in self.boxes[earlier:] if box.header == message.header]

        self.publish_until(answers, camera, message)
        return answers()[0]

    def publish_until(self, is_over: Callable[[], object], camera: Publisher, message: Any) -> None:
        """An image can be lost before the node has matched its camera, so it is repeated."""
        due = 0.0

        def publish_if_due() -> bool:
            nonlocal due
            if not (has_ended := is_over()) and time.monotonic() >= due:
                camera.publish(message)
                due = time.monotonic() + REPEAT_S
            return has_ended

        self.wait(publish_if_due)

    def health(self, words: str, each_time: Callable[[], object] | None = None) -> DiagnosticStatus:
        """The next diagnostics whose message has these words."""
        self.reports.clear()
        self.wait(lambda: self.reports and words in self.reports[-1].status[0].message, each_time)
        return self.reports[-1].status[0]

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        if name not in self._service_clients:
            self._service_clients[name] = self.create_client(kind, name)
            self.meet(name.rpartition("/")[0])
        client = self._service_clients[name]
        self.wait(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.wait(future.done)
        return future.result()

    def meet(self, node: str = "/tracker") -> None:
        """Wait until a node knows of every publisher, subscription and client made so far.

        DDS announces them in order, so it does once it has answered a client that is made now.
        """
        client, asked = self.create_client(GetParameters, f"{node}/get_parameters"), []
        self.wait(client.service_is_ready)
        self.wait(
            lambda: any(future.done() for future in asked),
            lambda: asked.append(client.call_async(GetParameters.Request())),
        )
        self.destroy_client(client)

    def set_target(self, box: Box, **fields: Any) -> SetTarget.Response:
        return self.call(SetTarget, "/tracker/set_target", target=as_target(box, **fields))

    def set_parameter(self, name: str, value: object) -> Any:
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, "/tracker/set_parameters", parameters=[change]).results[0]

    def send(self, kind: type, topic: str, *messages: Any) -> None:
        """Publish once the tracker and the new publisher know of each other."""
        publisher = self.create_publisher(kind, topic, 10)
        self.wait(publisher.get_subscription_count)
        self.meet()
        for message in messages:
            publisher.publish(message)
