import os
from pathlib import Path

import cv2
import pytest
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image, Joy

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.camera.pixel_formats import FORMATS
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros import transport
from parallel_tracker_ros.messages import box_of, byte_array
from tests.ros.station import Station, as_encoded, as_message, tracker_node


def test_every_encoding_is_tracked(station: Station, frames: list[Frame], box: Box) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    with tracker_node():
        for index, encoding in enumerate(FORMATS):
            first, second = (
                as_encoded(
                    Frame(frames[0].image, 2 * index + n), encoding, padding=3, big=index % 2
                )
                for n in (1, 2)
            )
            station.show(camera, first)
            assert station.set_target(box).success
            seen = station.show(camera, second)
            assert seen.state == TrackedBox.TRACKING, encoding
            assert box_of(seen) == pytest.approx(box, abs=6), encoding


def test_a_camera_that_restarts_with_another_reliability_is_heard_in_1080p(
    station: Station,
) -> None:
    flight = GeneratedFlight(1920, 1080)
    with tracker_node(initial_bbox=flight.box(0)):
        for index, qos in enumerate([5, qos_profile_sensor_data, 5]):
            camera = station.create_publisher(Image, "/image", qos)
            seen = station.show(camera, as_message(flight.frame(index)))
            assert (seen.state, seen.image_width) == (TrackedBox.TRACKING, 1920)
            station.destroy_publisher(camera)


@pytest.mark.parametrize("topic", ["/camera/image_compressed", "/camera/image/compressed"])
def test_a_topic_is_read_by_its_type_whatever_its_name(
    topic: str, station: Station, frames: list[Frame], box: Box
) -> None:
    with tracker_node(f"image:={topic}", initial_bbox=box):
        # The node subscribes before there is a publisher to say which type is right.
        station.wait(lambda: station.count_subscribers(topic))
        message = as_message(frames[0])
        if not topic.endswith("/compressed"):
            jpeg = byte_array(cv2.imencode(".jpg", frames[0].image)[1].tobytes())
            message = CompressedImage(header=message.header, format="jpeg", data=jpeg)
        camera = station.create_publisher(type(message), topic, 1)
        assert station.show(camera, message).state == TrackedBox.TRACKING


def test_silence_is_explained_in_diagnostics_and_once_in_the_log(
    station: Station, tmp_path: Path
) -> None:
    log = tmp_path / "log"
    station.create_publisher(Image, "/front/image_raw", 1)
    with tracker_node(log=log, image_timeout=0.5):
        station.health(
            "no images on /image: nothing publishes it; set image_topic to one of /front"
        )
        station.wait(lambda: "no images" in log.read_text())
        station.health("nothing publishes it")
        assert log.read_text().count("no images") == 1
        assert not station.boxes


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(Joy, "it carries sensor_msgs/msg/Joy"), (Image, "the host's IPC")],
)
def test_a_publisher_that_is_not_heard_is_explained(
    kind: type, cause: str, station: Station
) -> None:
    station.create_publisher(kind, "/image", 1)
    with tracker_node():
        assert station.health(cause).message.startswith("no images on /image")


@pytest.mark.parametrize("choice", [None, *transport.USERS_CHOICES, "ROS_LOCALHOST_ONLY"])
def test_the_shipped_profile_gives_way_to_the_users_choice(
    choice: str | None, monkeypatch: pytest.MonkeyPatch
) -> None:
    own = {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"} | ({choice: "1"} if choice else {})
    monkeypatch.setattr(os, "environ", os.environ | own)
    if choice != transport.PROFILE_VARIABLE:
        os.environ.pop(transport.PROFILE_VARIABLE, None)
    before = dict(os.environ)
    transport.use_shipped_profile()
    added = {} if choice else {transport.PROFILE_VARIABLE: str(transport.shipped_profile())}
    assert os.environ == before | added
    assert "UDPv4" in transport.shipped_profile().read_text()
