import math
import signal
import subprocess
import sys
from itertools import count, islice
from select import select

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox, TrackedBoxes
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from parallel_tracker import Box, State
from parallel_tracker.camera.decoding import decode_message
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.io.writers.drawing import STATE_COLOURS
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.topics import LATCHED_QOS
from tests.ros.station import Station, as_message, calibration, tracker_node

SUBSCRIBER = """
import rclpy, parallel_tracker_msgs.msg as ours, sensor_msgs.msg as theirs
rclpy.init()
node = rclpy.create_node("stalled")
for kind, name in ((ours.TrackedBox, "bbox"), (theirs.Image, "debug_image")):
    node.create_subscription(kind, f"/tracker/{name}", lambda _: print(flush=True), 10)
rclpy.spin(node)
"""


def test_the_bearing_follows_the_newest_calibration_and_needs_one(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/camera/image_raw", 10)
    infos = station.create_publisher(CameraInfo, "/camera/camera_info", LATCHED_QOS)
    bearings, stamps = station.listen(Vector3Stamped, "/tracker/bearing"), count(10**7, 10**7)

    def show(image: np.ndarray = frames[0].image) -> TrackedBox:
        return station.show(camera, as_message(Frame(image, next(stamps))))

    def focal() -> float:
        """That which the newest bearing implies."""
        station.wait(lambda: bearings, show)
        header, ray = bearings[-1].header, bearings[-1].vector
        x, y = box_of(next(each for each in station.boxes[::-1] if each.header == header)).centre
        assert math.hypot(ray.x, ray.y, ray.z) == pytest.approx(1)
        assert ray.y / ray.x == pytest.approx((y - 180) / (x - 320), rel=0.05)
        return round((x - 320) * ray.z / ray.x, -1)

    infos.publish(calibration(1000.0, 1280, 720))
    with tracker_node("image:=/camera/image_raw", initial_bbox=box):
        assert focal() == 500
        infos.publish(CameraInfo(width=640, height=360))
        station.health("no bearing: there is no calibrated camera_info", show)
        bearings.clear()
        show()
        assert not bearings
        assert station.set_parameter("horizontal_fov", 90).successful
        assert focal() == 320
        hidden = show(frames[0].image // 255)
        show()
    assert hidden.state == TrackedBox.COASTING
    assert hidden.header not in [each.header for each in bearings]


def test_detections_are_the_box_while_it_is_seen(
    station: Station, frames: list[Frame], box: Box
) -> None:
    messages = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    camera = station.create_publisher(Image, "/image", 10)
    arrays = station.listen(messages.Detection2DArray, "/tracker/detections")
    with tracker_node(initial_bbox=box):
        station.wait(lambda: arrays, lambda: camera.publish(as_message(frames[0])))
        seen = station.show(camera, as_message(frames[1]))
        hidden = station.show(camera, as_message(frames[2]._replace(image=frames[2].image // 255)))
        station.wait(lambda: arrays[-1].header == hidden.header)
    (found,) = next(each for each in arrays if each.header == seen.header).detections
    centre = found.bbox.center.position
    assert Box.from_centre(
        centre.x, centre.y, found.bbox.size_x, found.bbox.size_y
    ) == pytest.approx(box_of(seen))
    assert (found.id, found.results[0].hypothesis.score) == ("1", seen.confidence)
    assert not arrays[-1].detections


def test_the_debug_image_is_small_and_shows_the_box(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    raw = station.listen(Image, "/tracker/debug_image")
    jpeg = station.listen(CompressedImage, "/tracker/debug_image/compressed")
    with tracker_node(initial_bbox=box):
        station.wait(lambda: raw and jpeg, lambda: camera.publish(as_message(frames[0])))
    picture = decode_message(raw[0])
    assert picture.shape == decode_message(jpeg[0]).shape == (270, 480, 3)
    assert len(jpeg[0].data) < 30_000
    rows, columns = np.nonzero((picture[40:] == STATE_COLOURS[State.TRACKING]).all(2))
    drawn = Box.from_corners(columns.min(), rows.min() + 40, columns.max(), rows.max() + 40)
    assert drawn == pytest.approx(box.scaled(0.75), abs=5)


def test_diagnostics_name_each_trouble_with_the_flow(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera, stamps = station.create_publisher(Image, "/image", 50), count(10**7, 10**7)
    image = frames[0].image

    def show(shown: np.ndarray = image, stamps_apart: int = 1) -> None:
        *_, stamp = islice(stamps, stamps_apart)
        station.show(camera, as_message(Frame(shown, stamp)))

    def burst() -> None:
        for _ in range(8):
            camera.publish(as_message(Frame(image, next(stamps))))

    with tracker_node(initial_bbox=box):
        well = station.health("TRACKING", show)
        values = {each.key: each.value for each in well.values}
        assert (well.level, values["engine"][:3]) == (DiagnosticStatus.OK, "cpu")
        assert (values["state"], values["targets"]) == ("TRACKING", "1 TRACKING")
        assert 0 < float(values["update_median_ms"]) <= float(values["latency_median_ms"])
        station.health("dropped before the node", lambda: (show(), show(stamps_apart=3)))
        station.health("the tracker is slower than the camera", burst)
        station.health("the target is lost", lambda: show(image // 255, stamps_apart=20))
        station.set_parameter("min_rate", 1000.0)
        assert station.health("low rate of", show).level == DiagnosticStatus.WARN


def test_a_camera_that_stops_makes_every_box_say_lost_until_it_returns(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    arrays = station.listen(TrackedBoxes, "/tracker/boxes")
    # No clock is published, so only a steady one can notice.
    with tracker_node(initial_bbox=box, use_sim_time=True):
        for frame in frames[:4]:
            station.show(camera, as_message(frame))
        assert station.set_parameter("image_timeout", 0.5).successful

        def beats() -> list[TrackedBox]:
            return [each for each in station.boxes if each.state == TrackedBox.LOST]

        station.wait(lambda: len(beats()) >= 3 and arrays[-1].boxes[0] == beats()[-1])
        assert "out of date" in station.set_target(box).message
        assert {(each.confidence, each.track_id) for each in beats()} == {(0, 1)}
        assert (stamp_ns(beats()[0].header), beats()[0].header.frame_id) == (0, "optical")
        assert box_of(beats()[0]) == pytest.approx(box, abs=8)

        # After more than a second, the target is confirmed as any lost one is.
        assert station.show(camera, as_message(frames[4])).state == TrackedBox.LOST
        assert station.set_parameter("image_timeout", 0).successful
        *_, last = (station.show(camera, as_message(frame)) for frame in frames[5:12])
        station.wait(lambda: arrays[-1].header == last.header)
    assert (last.state, list(arrays[-1].recoveries)) == (TrackedBox.TRACKING, [1])


def test_a_stalled_subscriber_holds_nothing_up(
    station: Station, frames: list[Frame], box: Box
) -> None:
    camera, stamps = station.create_publisher(Image, "/image", 10), count(10**7, 10**7)

    def show() -> None:
        seen = station.show(camera, as_message(Frame(frames[0].image, next(stamps))))
        assert seen.state == TrackedBox.TRACKING

    with (
        tracker_node(initial_bbox=box, debug_rate=60),
        subprocess.Popen([sys.executable, "-c", SUBSCRIBER], stdout=subprocess.PIPE) as stalled,
    ):
        try:
            station.wait(lambda: select([stalled.stdout], [], [], 0)[0], show)
            assert stalled.stdout.read(1) == b"\n"
            stalled.send_signal(signal.SIGSTOP)
            for _ in range(40):
                show()
        finally:
            stalled.kill()
