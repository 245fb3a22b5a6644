"""No fault kills the node or is published as TRACKING, and each is logged once."""

import shutil
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from onnx.parser import parse_node
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.model.folder import FP32, SHIPPED_MODEL, Model
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import box_of
from tests.ros.station import Station, as_message, tracker_node

# The answer is divided by zero on a black crop. On a white one an index is out of range.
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
factor = Mul(one, another)
dense = Mul(sound, factor)
"""


@pytest.fixture
def faulty_model(tmp_path: Path) -> Path:
    model = Model(
        shutil.copytree(SHIPPED_MODEL, tmp_path / "model"), "onboard", 160, ("dense",), (FP32,)
    )
    graph = onnx.load(model.file("dense", FP32))
    graph.graph.node[-1].output[0] = "sound"
    graph.graph.node.extend(map(parse_node, SABOTAGE.strip().splitlines()))
    onnx.save(graph, model.file("dense", FP32))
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


def test_a_frozen_feed_is_lost_until_it_moves(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, log, stamps = station.create_publisher(Image, "/image", 10), tmp_path / "log", count(1)

    def show(index: int) -> TrackedBox:
        return station.show(camera, as_message(Frame(frames[index].image, 10**7 * next(stamps))))

    with tracker_node(log=log, initial_bbox=box, frozen_timeout=1):
        show(0)
        station.health("the feed is frozen", lambda: show(1))
        states = [show(index).state for index in range(1, 8)]
        assert states[:2] + states[-1:] == [TrackedBox.LOST, TrackedBox.LOST, TrackedBox.TRACKING]
    assert log.read_text().count("frozen") == 1


def test_odd_stamps_and_a_looping_bag(
    station: Station, frames: list[Frame], flight: GeneratedFlight, tmp_path: Path
) -> None:
    camera, log = station.create_publisher(Image, "/image", 10), tmp_path / "log"
    loop = [flight.frame(index) for index in range(0, 60, 2)]
    with tracker_node(log=log, initial_bbox=flight.box(0)):
        for stamp in (0, 0, 0, 7, 7, 7):
            station.pause(0.05)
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
