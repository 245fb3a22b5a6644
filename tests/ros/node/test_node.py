import math
import signal
from array import array
from pathlib import Path

import cv2
import pytest
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.qos import qos_profile_sensor_data
from ruamel.yaml import YAML
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.node.parameters import PARAMETERS
from parallel_tracker_ros.replay.processes import parameter_options, running
from tests.recordings import ROOT
from tests.ros.station import TIMEOUT_S, Station, as_message, tracker_node

DEFAULTS_FILE = ROOT / "launch" / "tracker.yaml"


def test_picking_refusing_and_clearing_a_target(
    station: Station, frames: list[Frame], flight: GeneratedFlight
) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    timeouts = parameter_options({"image_timeout": 0, "frozen_timeout": 0})
    with running("tracker_node", ["--ros-args", "--params-file", DEFAULTS_FILE, *timeouts]):
        idle = station.show(camera, as_message(frames[0]))
        assert (idle.state, idle.track_id, box_of(idle)) == (TrackedBox.IDLE, 0, (0, 0, 0, 0))
        assert (idle.header.frame_id, idle.image_width, idle.image_height) == ("optical", 640, 360)

        accepted = station.set_target(flight.box(0))
        assert (accepted.success, accepted.track_id) == (True, 1)
        for bad, cause in (
            (Box(5, 5, 0, 9), "empty"),
            (Box(5, math.nan, 9, 9), "not finite"),
            (Box(700, 5, 9, 9), "outside the 640x360 image"),
        ):
            refused = station.set_target(bad)
            assert not refused.success
            assert cause in refused.message
        seen = station.show(camera, as_message(frames[1]))
        assert (seen.state, seen.track_id) == (TrackedBox.TRACKING, 1)
        assert box_of(seen) == pytest.approx(flight.box(1), abs=5)
        assert 0.5 < seen.confidence <= 1

        assert station.call(Trigger, "/tracker/clear_target").success
        assert station.show(camera, as_message(frames[2])).state == TrackedBox.IDLE
        assert station.set_target(flight.box(2)).track_id == 2


def test_a_late_best_effort_compressed_camera_is_heard(
    station: Station, frames: list[Frame]
) -> None:
    with tracker_node("image:=/front/compressed", initial_bbox=[210, 190, 30, 20]):
        station.wait(lambda: station.count_subscribers("/front/compressed"))
        camera = station.create_publisher(
            CompressedImage, "/front/compressed", qos_profile_sensor_data
        )
        jpeg = array("B", cv2.imencode(".jpg", frames[0].image)[1].tobytes())
        first = station.show(camera, CompressedImage(format="jpeg", data=jpeg))
        assert (first.state, first.track_id) == (TrackedBox.TRACKING, 1)


def test_under_a_burst_the_newest_frame_wins(station: Station, frames: list[Frame]) -> None:
    camera = station.create_publisher(Image, "/image", 200)
    burst = [as_message(Frame(frames[0].image[:90, :120], index + 1)) for index in range(200)]
    with tracker_node(initial_bbox="10,20,30,40"):
        station.show(camera, burst[0])
        for message in burst[1:]:
            camera.publish(message)
        station.wait(lambda: station.boxes[-1].header == burst[-1].header)
    stamps = [stamp_ns(box.header) for box in station.boxes]
    assert stamps == sorted(stamps)
    assert len(set(stamps)) < len(burst)


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("model:=/nowhere", "model folder /nowhere does not exist"),
        ("initial_bbox:=1,2,0,4", "initial_bbox: box 1,2,0,4 is empty"),
        ("initial_bbox:=1,2,inf,4", "initial_bbox: box 1,2,inf,4 is not finite"),
        ("initial_bbox:=[1, 2.5, 3, 4]", "initial_bbox"),
        ("debug_rate:=0", "debug_rate must be from 0.1 to 60.0"),
        ("engine:=abacus", "there is no engine 'abacus'"),
        ("threads:=many", "parameter threads must be int, not 'many'"),
        ("search_size:=200", "search_size must be 160 or 320"),
        ("image_timout:=1", "no parameter image_timout; did you mean image_timeout?"),
        ("tracker:colour:=red", "no parameter colour; there are initial_bbox"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_one_line(
    parameter: str, cause: str, tmp_path: Path
) -> None:
    log = tmp_path / "log"
    with (
        log.open("w") as file,
        running("tracker_node", ["--ros-args", "-p", parameter], file) as node,
    ):
        assert node.wait(TIMEOUT_S) == 1
    # ROS itself logs a line about a value that it cannot parse.
    (line,) = [each for each in log.read_text().splitlines() if "[rcl]" not in each]
    assert cause in line


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"tracker_node": "engine: cpu"}, "are for /tracker_node, but this node is /front/tracker"),
        ({"/**": "use_sim_time: true", "/tracker": "threads: 2"}, "are for /tracker, but"),
        ({"/**": "Threads: 2"}, "did you mean threads?"),
        ({"/front/tracker": "debug: {fast: true}"}, "there is no parameter debug.fast"),
        ({"/front/tracker": "threads: 1", "/down/tracker": "mode: paper"}, ""),
        ({"/**": "robot: x1", "manager": "autostart: true, nodes: [a], bond: 4"}, ""),
    ],
)
def test_a_parameter_file_that_would_be_ignored_is_refused(
    sections: dict[str, str], cause: str, tmp_path: Path
) -> None:
    file, log = tmp_path / "params.yaml", tmp_path / "log"
    file.write_text("".join(f"{k}: {{ros__parameters: {{{v}}}}}\n" for k, v in sections.items()))
    # A node that accepts the file goes on to load its model.
    options = ["--ros-args", "-r", "__ns:=/front", "--params-file", file, "-p", "model:=/nowhere"]
    with log.open("w") as output, running("tracker_node", options, output) as node:
        assert node.wait(TIMEOUT_S) == 1
    assert (cause or "/nowhere does not exist") in log.read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_initial_box_outside_the_image_is_reported_once_and_the_exit_is_clean(
    stop: signal.Signals, station: Station, frames: list[Frame], tmp_path: Path
) -> None:
    camera, log = station.create_publisher(Image, "/image", 10), tmp_path / "log"
    with tracker_node(log=log, initial_bbox="700,5,9,9") as node:
        for frame in frames[:3]:
            assert station.show(camera, as_message(frame)).state == TrackedBox.IDLE
        node.send_signal(stop)
        assert node.wait(TIMEOUT_S) == 0
    # On a busy machine the first image is sent twice, which the node warns of.
    lines = log.read_text().splitlines()
    (line,) = [each for each in lines if "[INFO]" not in each and "stamp" not in each]
    assert "initial_bbox: box 700,5,9,9 is outside the 640x360 image" in line


def test_the_parameter_file_lists_the_defaults() -> None:
    listed = YAML(typ="safe").load(DEFAULTS_FILE)["/**"]["ros__parameters"]
    assert listed == {n: p.default for n, p in PARAMETERS.items() if n != "first_start_file"}
