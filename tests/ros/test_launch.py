import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from geometry_msgs.msg import Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import CameraInfo, Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.topics import LATCHED_QOS
from tests.recordings import track_directly
from tests.ros.station import TIMEOUT_S, Station, as_message, calibration

pytest.importorskip("ros2launch", reason="needs ROS 2's launch, which the wheels lack")


@contextmanager
def launched(name: str, **arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    settings = [f"{key}:={value}" for key, value in arguments.items()]
    with subprocess.Popen(["ros2", "launch", "parallel_tracker_ros", name, *settings]) as launch:
        try:
            yield launch
        finally:
            launch.send_signal(signal.SIGINT)


def test_tracker_launch_applies_its_arguments(
    station: Station, frames: list[Frame], tmp_path: Path
) -> None:
    params = tmp_path / "params.yaml"
    params.write_text("/**: {ros__parameters: {initial_bbox: [10, 20, 30, 40]}}")
    station.boxes = station.listen(TrackedBox, "/front/tracker/bbox")
    camera = station.create_publisher(Image, "/camera/image_raw", 10)
    with launched(
        "tracker.launch.py", image_topic="/camera/image_raw", namespace="front", params_file=params
    ):
        assert station.show(camera, as_message(frames[0])).track_id == 1


def test_replay_launch_plays_its_part_of_a_bag_and_exits(
    station: Station, recordings: dict[str, Path]
) -> None:
    boxes, box = station.listen(TrackedBox, "/front/tracker/bbox"), Box(210, 190, 32, 20)
    with launched(
        "replay.launch.py",
        bag=recordings["sqlite3"],
        image_topic="/camera/image_raw",
        initial_bbox=box,
        namespace="front",
        end=0.5,
    ) as launch:
        station.wait(lambda: launch.poll() is not None)
    assert launch.returncode == 0
    expected = [result.box for _, result in track_directly(recordings["sqlite3"], box)[:15]]
    assert [box_of(message) for message in boxes] == expected


@pytest.mark.parametrize("fault", ["bag", "model", "params_file"])
def test_replay_launch_fails_on_a_missing_file(fault: str, recordings: dict[str, Path]) -> None:
    with launched("replay.launch.py", **{"bag": recordings["video"], fault: "/nowhere"}) as launch:
        assert launch.wait(TIMEOUT_S) == 1


def test_a_killed_node_is_respawned_idle(station: Station, frames: list[Frame], box: Box) -> None:
    camera = station.create_publisher(Image, "/image", 10)
    station.create_publisher(CameraInfo, "/lens", LATCHED_QOS).publish(calibration(500.0))
    bearings = station.listen(Vector3Stamped, "/tracker/bearing")
    with launched(
        "tracker.launch.py", initial_bbox=box, camera_info_topic="/lens", image_timeout=0
    ) as launch:
        station.wait(lambda: bearings, lambda: camera.publish(as_message(frames[0])))
        subprocess.run(["pkill", "-KILL", "--parent", str(launch.pid)], check=True)
        assert station.show(camera, as_message(frames[1])).state == TrackedBox.IDLE


def test_a_node_that_cannot_start_is_not_respawned() -> None:
    with launched("tracker.launch.py", model="/nowhere") as launch:
        assert launch.wait(TIMEOUT_S) == 1
