import hashlib
import math
import signal
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.camera import Camera, CameraError, CameraResult
from parallel_tracker_msgs.msg import TrackedBox
from pymavlink.dialects.v20 import common as mavlink
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.operator.mavlink.picks import STOP
from parallel_tracker.operator.mavlink.settings import BRIDGE_SETTINGS
from parallel_tracker_ros.messages import box_of
from tests.bridge_rig import CAMERA, command
from tests.ground_station import GroundStation, free_port, until
from tests.ros.bridges.programs import health, program
from tests.ros.station import TIMEOUT_S, Station, as_message, tracker_node

STREAM = "rtsp://127.0.0.1:8554/camera"
PASSPHRASE = "correct-horse"


def answered(request: Callable[..., object], *values: float) -> CameraResult:
    """MAVSDK gives up after two seconds, which a busy machine can exceed, so it may ask again."""

    def ask() -> list[CameraResult]:
        try:
            request(CAMERA[1], *values)
        except CameraError as error:
            return [] if error.result == CameraResult.TIMEOUT else [error.result]
        return [CameraResult.SUCCESS]

    return until(ask)[0]


def test_mavsdk_finds_the_camera_and_starts_and_stops_tracking(
    station: Station, frames: list[Frame], box: Box
) -> None:
    port, images, shown = free_port(), station.create_publisher(Image, "/image", 10), iter(frames)

    def next_box() -> TrackedBox:
        return station.show(images, as_message(next(shown)))

    with (
        Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION)) as client,
        tracker_node(),
        program("mavlink_bridge", connection=f"udpout:127.0.0.1:{port}", stream_url=STREAM),
    ):
        client.add_any_connection(f"udpin://127.0.0.1:{port}")
        [system] = until(client.get_systems)
        assert until(system.has_camera)
        camera = Camera(system)
        [found] = until(lambda: camera.camera_list().cameras)
        assert (found.component_id, found.model_name) == (CAMERA[1], "ParallelTracker")
        until(lambda: (stream := stream_of(camera)) and stream.uri == STREAM)

        flat = frames[0]._replace(image=np.full_like(frames[0].image, 128))
        station.publish_until(
            lambda: stream_of(camera).horizontal_resolution_pix == 640, images, as_message(flat)
        )
        health(station, "mavlink", "connected")
        assert answered(camera.track_point, 0.5, 0.5, 0.02) == CameraResult.ERROR
        assert next_box().state == TrackedBox.IDLE

        in_shares = box.scaled(1 / 640, 1 / 360)
        assert answered(camera.track_point, *in_shares.centre, 0.02) == CameraResult.SUCCESS
        clicked = next_box()
        assert (clicked.state, clicked.track_id) == (TrackedBox.TRACKING, 1)
        assert math.dist(box_of(clicked).centre, box.centre) < box.scale / 2

        assert answered(camera.track_stop) == CameraResult.SUCCESS
        assert next_box().state == TrackedBox.IDLE

        assert answered(camera.track_rectangle, *in_shares.corners) == CameraResult.SUCCESS
        drawn = next_box()
        assert (drawn.state, drawn.track_id) == (TrackedBox.TRACKING, 2)
        assert math.dist(box_of(drawn).centre, box.centre) < box.scale / 2


def stream_of(camera: Camera) -> Any:
    try:
        return camera.get_video_stream_info(CAMERA[1]).settings
    except CameraError:
        return None


def test_a_signed_bridge_outlasts_a_flood_and_shows_its_key_nowhere(
    station: Station, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "key").write_text(PASSPHRASE)
    key, rng = hashlib.sha256(PASSPHRASE.encode()).digest(), np.random.default_rng(0)
    with (
        closing(GroundStation()) as link,
        program(
            "mavlink_bridge", connection=link.address, signing_key_file=tmp_path / "key"
        ) as bridge,
    ):
        link.codec.signing.secret_key = key
        assert until(link.listen)[0].get_signed()

        def flood() -> None:
            for _ in range(20):
                link.write(rng.bytes(1400))
                link.codec.send(command(STOP))

        health(station, "mavlink", "refused for their signature", flood)
        assert not link.take("COMMAND_ACK")
        link.codec.signing.sign_outgoing = True
        ack = until(lambda: link.codec.send(command(STOP)) or link.take("COMMAND_ACK"))
        assert ack.result == mavlink.MAV_RESULT_TEMPORARILY_REJECTED
        assert "not running" in until(lambda: link.take("STATUSTEXT")).text
        values = station.call(
            GetParameters, "/mavlink_bridge/get_parameters", names=list(BRIDGE_SETTINGS)
        ).values
        bridge.send_signal(signal.SIGINT)
        assert bridge.wait(TIMEOUT_S) == 0
    visible = f"{capfd.readouterr()} {values} {station.reports}"
    assert str(tmp_path / "key") in visible
    assert PASSPHRASE not in visible
    assert key.hex() not in visible


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("mavlink_bridge", {}, "connection is an address such as"),
        ("mavlink_bridge", {"signing_keyfile": "key"}, "did you mean signing_key_file?"),
        ("ground_publisher", {"pose_topic": "/pose"}, "camera_mount is X,Y,Z"),
    ],
)
def test_a_bad_setting_ends_a_bridge_with_one_line(
    name: str, parameters: dict[str, Any], words: str, capfd: pytest.CaptureFixture[str]
) -> None:
    with program(name, **parameters) as process:
        assert process.wait(TIMEOUT_S) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert words in line
