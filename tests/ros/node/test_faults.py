"""No fault kills the node or is published as TRACKING, and each is logged once."""

import os
import shutil
from dataclasses import replace
from io import BytesIO
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import onnx
import PIL.Image
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from onnx.parser import parse_node
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.model.folder import FP32, SHIPPED_MODEL, Model
from parallel_tracker.model.graphs import DENSE, NEAR
from parallel_tracker.tools.benchmark.usage import peak_memory_mb
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import box_of, byte_array, header_of
from parallel_tracker_ros.topics import LATCHED_QOS
from tests.ros.station import TIMEOUT_S, Station, as_message, tracker_node

# The answer is divided by zero on a black crop, and on a white one an index is out of range. On a
# crop whose brightest level is 1, a loop runs for days.
SABOTAGE = """
pixels = Cast<to=1>(search)
brightest = ReduceMax<keepdims=0>(pixels)
darkest = ReduceMin<keepdims=0>(pixels)
one = Div(brightest, brightest)
white = Constant<value_float=255.0>()
whiteness = Div(darkest, white)
index = Cast<to=7>(whiteness)
ones = Constant<value_floats=[1.0]>()
another = Gather(ones, index)
hangs = Equal(brightest, one)
days = Constant<value_int=1000000000000>()
late = Loop<body=turn (int64 n, bool on, float x) => (bool again, float y) {\
again = Identity(on) y = Identity(x)}>(days, hangs, one)
factor = Mul(late, another)
dense = Mul(sound, factor)
"""


@pytest.fixture
def faulty_model(tmp_path: Path) -> Path:
    model = replace(Model.load(), folder=shutil.copytree(SHIPPED_MODEL, tmp_path / "model"))
    for name in (model.head_graph(DENSE, 160), NEAR):
        file = model.file(name, FP32)
        graph = onnx.load(file, load_external_data=False)
        for node in graph.graph.node:
            node.output[:] = ["sound" if each == DENSE else each for each in node.output]
        graph.graph.node.extend(map(parse_node, SABOTAGE.strip().splitlines()))
        file.write_bytes(graph.SerializeToString())
    model.write_manifest()
    return model.folder


def test_bad_images_are_refused(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, log = station.create_publisher(Image, "/image", 10), tmp_path / "log"
    done = station.listen(Header, "/tracker/frame_done")
    faults = {
        "is not supported": {"encoding": "32FC1"},
        "does not fit": {"step": 5000},
        "is empty": {"width": 0, "height": 0},
        "the limit is": {"width": 10**6},
    }
    with tracker_node(log=log, initial_bbox=box):
        station.show(camera, as_message(frames[0]))
        for frame, fields in zip(frames[1:], [*faults.values()] * 2, strict=False):
            message = as_message(frame)
            for name, value in fields.items():
                setattr(message, name, value)
            station.wait(lambda m=message: m.header in done, lambda m=message: camera.publish(m))
            assert message.header not in [each.header for each in station.boxes]
        assert station.health("refused an image").level == DiagnosticStatus.ERROR
        assert station.show(camera, as_message(frames[9])).state == TrackedBox.TRACKING
    assert [log.read_text().count(cause) for cause in faults] == [1] * len(faults)


def test_nan_and_an_error_from_the_engine_are_lost_not_fatal(
    station: Station, frames: list[Frame], box: Box, faulty_model: Path, tmp_path: Path
) -> None:
    camera, log = station.create_publisher(Image, "/image", 10), tmp_path / "log"
    image, stamps = frames[0].image, count(10**6, 10**6)
    with tracker_node(log=log, initial_bbox=box, model=faulty_model, engine="cpu"):
        for level in (None, 0, 0, None, 255, 255, None):
            shown = image if level is None else np.full_like(image, level)
            seen = station.show(camera, as_message(Frame(shown, next(stamps))))
            assert seen.state == (TrackedBox.TRACKING if level is None else TrackedBox.LOST)
            assert (seen.confidence > 0) == (level is None)
            assert box_of(seen) == pytest.approx(box, abs=6)
    assert [log.read_text().count(each) for each in ("not finite", "out of data bounds")] == [1, 1]


def test_a_change_of_resolution(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, log, image = (
        station.create_publisher(Image, "/image", 10),
        tmp_path / "log",
        frames[0].image,
    )
    with tracker_node(log=log, initial_bbox=box):
        station.show(camera, as_message(Frame(image, 1)))
        doubled = station.show(camera, as_message(Frame(cv2.resize(image, (1280, 720)), 2)))
        cropped = station.show(camera, as_message(Frame(image[:, 100:580], 3)))
    assert (doubled.state, doubled.image_width) == (TrackedBox.TRACKING, 1280)
    assert box_of(doubled) == pytest.approx(box.scaled(2), abs=8)
    assert cropped.state != TrackedBox.TRACKING
    assert [log.read_text().count(each) for each in ("is rescaled", "view is new")] == [1, 1]


@pytest.mark.parametrize("has_clock", [False, True])
def test_a_camera_that_hung_before_the_start_is_lost_until_it_moves(
    has_clock: bool, station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, log, stamps = station.create_publisher(Image, "/image", 10), tmp_path / "log", count(1)

    def show(index: int) -> TrackedBox:
        image, stamp = frames[index].image.copy(), next(stamps)
        if has_clock:
            cv2.putText(image, f"12:00:{stamp:03}", (4, 24), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0))
        return station.show(camera, as_message(Frame(image, 10**7 * stamp)))

    with tracker_node(log=log, initial_bbox=box, frozen_timeout=1):
        report = station.health("the feed is frozen", lambda: show(0))
        assert (report.level, show(0).state) == (DiagnosticStatus.ERROR, TrackedBox.LOST)
        assert "the feed is frozen" in station.set_target(box).message
        assert station.set_parameter("frozen_timeout", 0).successful
        states = [show(index).state for index in range(1, 8)]
        assert states[:1] + states[-1:] == [TrackedBox.LOST, TrackedBox.TRACKING]
    assert "[ERROR]" in next(line for line in log.read_text().splitlines() if "frozen" in line)


def test_a_hung_engine_gives_lost_and_an_error_and_the_node_still_stops(
    station: Station, frames: list[Frame], box: Box, faulty_model: Path
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    with tracker_node(initial_bbox=box, model=faulty_model, engine="cpu") as node:
        assert station.show(camera, as_message(frames[0])).state == TrackedBox.TRACKING
        dark = as_message(frames[1]._replace(image=np.ones_like(frames[1].image)))
        report = station.health("the engine has hung", lambda: camera.publish(dark))
        assert report.level == DiagnosticStatus.ERROR
        station.boxes.clear()
        assert station.set_parameter("image_timeout", 0.5).successful
        station.wait(lambda: len(station.boxes) >= 2, lambda: camera.publish(dark))
        assert {(each.state, each.track_id) for each in station.boxes} == {(TrackedBox.LOST, 1)}
        assert "has stopped" in station.set_target(box).message
        node.terminate()
        assert node.wait(TIMEOUT_S) == os.EX_SOFTWARE


def test_a_small_file_of_a_huge_picture_cannot_exhaust_memory(station: Station) -> None:
    camera = station.create_publisher(CompressedImage, "/image", 10)
    done, stamps = station.listen(Header, "/tracker/frame_done", LATCHED_QOS), count(10**8, 10**8)
    station.listen(CompressedImage, "/tracker/debug_image/compressed")

    def png(width: int, height: int) -> CompressedImage:
        file = BytesIO()
        PIL.Image.new("1", (width, height)).save(file, "png")
        return CompressedImage(format="png", data=byte_array(file.getvalue()))

    def show(message: CompressedImage) -> list[int]:
        message.header = header_of(next(stamps), "optical")
        station.publish_until(lambda: message.header in done, camera, message)
        station.meet()
        return [box.image_width for box in station.boxes if box.header == message.header][:1]

    with tracker_node() as node:
        assert show(png(64, 64)) == [64]
        before = peak_memory_mb(node.pid)
        assert show(png(10240, 10240)) == show(png(6001, 6000)) == []
        assert peak_memory_mb(node.pid) < before + 20
        station.health("36 million pixels", lambda: camera.publish(png(6001, 6000)))
        largest = png(8192, 4320)
        assert [show(largest) for _ in range(4)] == [[8192]] * 4
        assert peak_memory_mb(node.pid) < before + 400


def test_odd_stamps_and_a_looping_bag(
    station: Station, frames: list[Frame], flight: GeneratedFlight, tmp_path: Path
) -> None:
    camera, log = station.create_publisher(Image, "/image", 10), tmp_path / "log"
    loop = [flight.frame(index) for index in range(0, 60, 2)]
    with tracker_node(log=log, initial_bbox=flight.box(0)):
        for stamp in (0, 0, 0, 7, 7, 7):
            assert (
                station.show(camera, as_message(Frame(frames[0].image, stamp))).state
                == TrackedBox.TRACKING
            )
        for _ in range(2):
            for index, frame in enumerate(loop):
                seen = station.show(camera, as_message(frame))
                is_right = box_of(seen) == pytest.approx(flight.box(2 * index), abs=12)
                assert is_right or seen.state != TrackedBox.TRACKING
            assert seen.state == TrackedBox.TRACKING
    text = log.read_text()
    assert [text.count(each) for each in ("no stamp", "the same stamp", "went backwards")] == [
        1
    ] * 3
