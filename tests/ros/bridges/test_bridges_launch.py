from contextlib import closing
from pathlib import Path

from nav_msgs.msg import Odometry

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from tests.ground_station import GroundStation, until
from tests.ros.bridges.programs import health
from tests.ros.bridges.test_ground import DOWN, write_flight
from tests.ros.station import Station
from tests.ros.test_launch import launched


def test_tracker_launch_starts_the_bridge_with_its_part_of_the_parameters(
    station: Station, tmp_path: Path
) -> None:
    params = tmp_path / "params.yaml"
    params.write_text("/**/mavlink_bridge: {ros__parameters: {system_id: 7, ground_height: 2}}")
    with (
        closing(GroundStation()) as link,
        launched("tracker.launch.py", mavlink=link.address, namespace="front", params_file=params),
    ):
        assert until(lambda: link.take("HEARTBEAT")).get_srcSystem() == 7
        health(station, "front/tracker: tracking", "no images")
        assert "not running" not in health(station, "front/tracker: mavlink", "nothing").message


def test_replay_launch_publishes_the_ground_position(
    station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    bag, fixes = write_flight(tmp_path / "bag", frames), station.listen(Odometry, "/tracker/ground")
    with launched(
        "replay.launch.py", bag=bag, initial_bbox=box, pose_topic="/odometry", camera_mount=DOWN
    ) as launch:
        station.wait(lambda: launch.poll() is not None and len(fixes) >= len(frames) - 2)
    assert launch.returncode == 0
