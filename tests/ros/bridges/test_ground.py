import math
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Vector3, Vector3Stamped
from nav_msgs.msg import Odometry
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.qos import qos_profile_sensor_data

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import header_of
from parallel_tracker_ros.replay.processes import running
from tests.ros.bags import write_events
from tests.ros.bridges.programs import health, program
from tests.ros.station import TIMEOUT_S, Station, as_message, calibration, tracker_node

DOWN = "0,0,0,0,90,0"
FACING_NORTH = Quaternion(z=math.sqrt(0.5), w=math.sqrt(0.5))


def test_a_pose_topic_gives_a_position_and_the_diagnostics_say_when_it_cannot(
    station: Station,
) -> None:
    fixes = station.listen(Odometry, "/tracker/ground")
    boxes = station.create_publisher(TrackedBox, "/tracker/bbox", 10)
    bearings = station.create_publisher(Vector3Stamped, "/tracker/bearing", 10)
    stamps = count(10**18, 10**8)

    def send(ray: Vector3 | None, has_pose: bool = True) -> None:
        header = header_of(next(stamps), "map")
        if has_pose:
            at = Pose(position=Point(x=10.0, y=20.0, z=45.0), orientation=FACING_NORTH)
            poses.publish(PoseStamped(header=header, pose=at))
        if ray is not None:
            bearings.publish(Vector3Stamped(header=header, vector=ray))
        boxes.publish(TrackedBox(header=header, state=TrackedBox.TRACKING, track_id=3))

    with program("ground_publisher", pose_topic="/pose", camera_mount=DOWN, ground_height=5):
        assert health(station, "ground", "nothing publishes /pose").level == b"\x01"
        poses = station.create_publisher(PoseStamped, "/pose", qos_profile_sensor_data)
        health(station, "ground", "too near the horizon", lambda: send(Vector3(x=0.99, z=0.1)))
        health(station, "ground", "no bearing", lambda: send(None))
        for _ in range(10):
            next(stamps)
        health(station, "ground", "is stale", lambda: send(Vector3(z=1.0), has_pose=False))
        assert not fixes
        located = health(station, "ground", "located", lambda: send(Vector3(x=0.6, z=0.8)))
        station.wait(
            lambda: fixes and abs(fixes[-1].pose.pose.position.x - 40) < 0.01,
            lambda: send(Vector3(x=0.6, z=0.8)),
        )
    assert (located.name, located.level) == ("tracker: ground", b"\x00")
    at = fixes[-1].pose.pose.position
    assert (at.y, at.z) == pytest.approx((20, 5))
    assert (fixes[-1].header.frame_id, fixes[-1].child_frame_id) == ("map", "target_3")


def write_flight(path: Path, frames: list[Frame]) -> Path:
    """A camera that looks down from 50 m and flies east at 6 m/s, with odometry at 50 Hz."""
    start_ns = 10**18
    messages: list[tuple[int, str, Any]] = [(0, "/camera/camera_info", calibration(500.0))]
    for frame in frames:
        image = as_message(frame._replace(stamp_ns=start_ns + frame.stamp_ns))
        messages.append((frame.stamp_ns + 3 * 10**7, "/camera/image_raw", image))
    for time_ns in range(0, 10**9, 2 * 10**7):
        odometry = Odometry(header=header_of(start_ns + time_ns, "odom"))
        odometry.pose.pose = Pose(
            position=Point(x=6e-9 * time_ns, z=50.0), orientation=FACING_NORTH
        )
        odometry.pose.covariance[0] = 3.0**2
        messages.append((time_ns, "/odometry", odometry))
    write_events(path, [(time_ns * 30 / 1e9, *rest) for time_ns, *rest in messages])
    return path


def test_a_replay_carries_the_pose(
    station: Station, frames: list[Frame], flight: GeneratedFlight, box: Box, tmp_path: Path
) -> None:
    bag, fixes = write_flight(tmp_path / "bag", frames), station.listen(Odometry, "/tracker/ground")
    with (
        tracker_node(initial_bbox=box),
        program("ground_publisher", pose_topic="/pose", camera_mount=DOWN),
    ):
        health(station, "ground", "nothing publishes")
        station.meet("/ground_publisher")
        with running("replay_player", [bag, "--lockstep", "--pose-topic=odometry", "--delay=1"]):
            station.wait(
                lambda: fixes and stamp_ns(fixes[-1].header) % 10**18 == frames[-1].stamp_ns
            )
    assert len(fixes) >= len(frames) - 2
    x, y = np.subtract(flight.box(len(frames) - 1).centre, (320, 180)) * 50 / 500
    at = fixes[-1].pose.pose.position
    assert (at.x, at.y) == pytest.approx((6e-9 * frames[-1].stamp_ns + x, -y), abs=1)
    assert fixes[-1].pose.covariance[0] > 3.0**2


def test_a_pose_topic_that_the_bag_lacks_is_named_with_those_that_it_has(
    frames: list[Frame], tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    bag = write_flight(tmp_path / "bag", frames[:2])
    with running("replay_player", [bag, "--pose-topic=/pose"]) as player:
        assert player.wait(TIMEOUT_S) == 1
    assert "has no poses on /pose; it has /odometry" in capfd.readouterr().err
