import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from geometry_msgs.msg import Vector3Stamped
from parallel_tracker_msgs.msg import TrackedBox
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import CameraInfo, Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.node import HAS_VISION_MSGS
from parallel_tracker_ros.topics import LATCHED_QOS
from tests.operator_client import use_page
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
    settings = {"search_size": 320, "return_confidence": 0.9, "search_timeout": 30}
    params.write_text("/**: {ros__parameters: {initial_bbox: [10, 20, 30, 40]}}")
    station.boxes = station.listen(TrackedBox, "/front/tracker/bbox")
    camera = station.create_publisher(Image, "/camera/image_raw", 10)
    with launched(
        "tracker.launch.py",
        image_topic="/camera/image_raw",
        detections_topic="/yolo",
        namespace="front",
        params_file=params,
        **settings,
    ):
        assert station.show(camera, as_message(frames[0])).track_id == 1
        answer = station.call(GetParameters, "/front/tracker/get_parameters", names=list(settings))
        station.wait(lambda: station.count_subscribers("/yolo") or not HAS_VISION_MSGS)
    assert [each.integer_value or each.double_value for each in answer.values] == [320, 0.9, 30]


def test_console_port_serves_the_page_for_the_launched_node(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = free.getsockname()
    camera, token = station.create_publisher(Image, "/front/raw", 10), tmp_path / "token"

    def is_served() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(place) == 0

    async def watch(client: Any) -> None:
        def has_target() -> bool:
            camera.publish(as_message(frames[0]))
            return bool(client.picture.get("targets"))

        await client.until(has_target)

    page = {"console_port": place[1], "console_token_file": token}
    with launched(
        "tracker.launch.py", image_topic="raw", namespace="front", initial_bbox=box, **page
    ):
        station.wait(is_served)
        use_page(f"http://127.0.0.1:{place[1]}/", watch, token.read_text().strip())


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


def test_a_killed_node_is_respawned_idle_and_counts_on(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    camera = station.create_publisher(Image, "/image", 10)
    station.create_publisher(CameraInfo, "/lens", LATCHED_QOS).publish(calibration(500.0))
    bearings = station.listen(Vector3Stamped, "/tracker/bearing")
    with launched(
        "tracker.launch.py",
        initial_bbox=box,
        camera_info_topic="/lens",
        image_timeout=0,
        frozen_timeout=0,
    ) as launch:
        station.wait(lambda: bearings, lambda: camera.publish(as_message(frames[0])))
        (node,) = subprocess.check_output(["pgrep", "--parent", str(launch.pid)]).split()
        os.kill(int(node), signal.SIGKILL)
        assert station.show(camera, as_message(frames[1])).state == TrackedBox.IDLE
        assert station.set_target(box).track_id == 2
    assert not list(tmp_path.glob("parallel_tracker_*"))


@pytest.mark.parametrize(
    ("argument", "cause"),
    [("model", "/nowhere does not exist"), ("imagetopic", "no launch argument imagetopic")],
)
def test_a_launch_that_cannot_start_ends_and_says_why(
    argument: str, cause: str, capfd: pytest.CaptureFixture[str]
) -> None:
    with launched("tracker.launch.py", **{argument: "/nowhere"}) as launch:
        assert launch.wait(TIMEOUT_S) == 1
    assert cause in "".join(capfd.readouterr())
