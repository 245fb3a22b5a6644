import time
from pathlib import Path

import pytest
from sensor_msgs.msg import Image

from parallel_tracker import Box
from parallel_tracker.frames import Frame, stamp_ns
from parallel_tracker.sources import read_source
from parallel_tracker_ros.messages import result_of
from parallel_tracker_ros.processes import running
from parallel_tracker_ros.replay import replay
from tests.recordings import KINDS, raw_fields, track_directly, write_raw_bag
from tests.ros.station import TIMEOUT_S, Station


def assert_replay_matches_tracker(source: Path, box: Box, count: int) -> None:
    replayed = [(stamp_ns(message.header), result_of(message)) for message in replay(source, box)]
    assert replayed == [(frame.stamp_ns, result) for frame, result in track_directly(source, box)]
    assert len(replayed) == count


@pytest.mark.parametrize("kind", KINDS)
def test_lockstep_gives_exactly_the_trackers_boxes(
    kind: str, recordings: dict[str, Path], box: Box
) -> None:
    assert_replay_matches_tracker(recordings[kind], box, count=24)


def test_refused_frames_and_repeated_stamps_do_not_hang_lockstep(
    frames: list[Frame], box: Box, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    images = [raw_fields(frame, stamp_ns=0) for frame in frames[:10]]
    images[2]["encoding"] = images[3]["encoding"] = "32FC1"
    images[9]["data"] = images[9]["data"][:100]
    assert_replay_matches_tracker(write_raw_bag(tmp_path / "bag", images), box, count=7)
    assert capfd.readouterr().err.count("refused an image") == 2


def test_the_player_waits_for_its_subscriber(station: Station, recordings: dict[str, Path]) -> None:
    with running("replay_player", [recordings["sqlite3"], "--end=0.1", "--delay=0"]) as player:
        station.wait(lambda: station.count_publishers("/image"))
        time.sleep(1)
        images = station.listen(Image, "/image")
        station.wait(lambda: len(images) == 3)
        assert player.wait(TIMEOUT_S) == 0
    assert (stamp_ns(images[0].header), images[0].encoding) == (0, "rgb8")


def test_a_recording_that_starts_unreadable_fails(
    frames: list[Frame], tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    bag = write_raw_bag(tmp_path / "bag", [raw_fields(frames[0], encoding="32FC1")])
    with running("replay_player", [bag]) as player:
        assert player.wait(TIMEOUT_S) == 1
    assert "'32FC1' is not supported" in capfd.readouterr().err


@pytest.mark.parametrize("mode", ["--lockstep", "--wait-for-tracker"])
def test_a_viewer_does_not_stand_in_for_the_tracker(
    mode: str, station: Station, recordings: dict[str, Path], capfd: pytest.CaptureFixture[str]
) -> None:
    station.listen(Image, "/image")
    with running("replay_player", [recordings["video"], mode, "--timeout=3"]) as player:
        assert player.wait(TIMEOUT_S) == 1
    assert "for the tracker to listen to /image" in capfd.readouterr().err


def test_the_demo_follows_its_generated_flight(
    tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    with running("demo", [f"--output={tmp_path}"]) as demo:
        assert demo.wait(300) == 0
    printed = capfd.readouterr().out
    assert printed.count("/tracker/bbox") == len(list(read_source(tmp_path / "demo.mp4"))) == 300
    assert "COASTING" in printed
    assert float(printed.split("AUC")[1].split()[0]) > 60


def test_the_demo_takes_the_users_footage(
    recordings: dict[str, Path], box: Box, tmp_path: Path
) -> None:
    options = [f"--source={recordings['video']}", f"--box={box}", f"--output={tmp_path}"]
    with running("demo", options) as demo:
        assert demo.wait(TIMEOUT_S) == 0
    assert len(list(read_source(tmp_path / "demo.mp4"))) == 24
