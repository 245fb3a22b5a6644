import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import Vector3Stamped
from parallel_tracker_msgs.msg import Target, TargetEvent, TrackedBox, TrackedBoxes
from parallel_tracker_msgs.srv import RemoveTarget, SetTarget
from rosbags.highlevel import AnyReader
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.io.sources import read_source
from parallel_tracker.live.respawns import LAST_ID_SUFFIX
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import box_of, result_of
from parallel_tracker_ros.replay.lockstep import replay
from parallel_tracker_ros.replay.processes import running
from tests.recordings import KINDS, raw_fields, shared_data, track_directly, write_raw_bag
from tests.ros.bags import write_events
from tests.ros.station import TIMEOUT_S, Station, as_message, as_target, calibration, tracker_node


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
    images = [raw_fields(frame, stamp_ns=5) for frame in frames[:10]]
    images[2]["encoding"] = images[3]["encoding"] = "32FC1"
    images[9]["data"] = images[9]["data"][:100]
    assert_replay_matches_tracker(write_raw_bag(tmp_path / "bag", images), box, count=7)
    assert capfd.readouterr().err.count("refused an image") == 2


def test_the_player_waits_for_its_subscriber(station: Station, recordings: dict[str, Path]) -> None:
    with running("replay_player", [recordings["sqlite3"], "--end=0.1", "--delay=0"]) as player:
        station.wait(lambda: station.count_publishers("/image"))
        station.meet("/replay_player")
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
    with running("demo", options) as demo:
        assert demo.wait(TIMEOUT_S) == 1
    assert len(list(read_source(tmp_path / "demo.mp4"))) == 24


@pytest.mark.parametrize(
    ("name", "topic"),
    [("tiny_ros2", ""), ("spot_raw.bag", "first"), ("spot_compressed.bag", "first")],
)
def test_real_bags_replay(name: str, topic: str) -> None:
    bag = shared_data(f"bags/{name}")
    if topic:
        with AnyReader([bag]) as reader:
            topic = min(each.topic for each in reader.connections if "Image" in each.msgtype)
    boxes = list(replay(bag, Box(0, 0, 2, 2), topic))
    assert len(boxes) == len(list(read_source(bag, topic)))
    assert boxes[0].state == TrackedBox.TRACKING


@pytest.mark.parametrize("targets", ["all", "later"])
def test_a_flight_replays_with_every_target(
    targets: str, station: Station, frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    camera, marker = station.create_publisher(Image, "/image", 10), tmp_path / "first"
    arrays = station.listen(TrackedBoxes, "/flown/boxes")
    told = {"target_events": TargetEvent, "target_accepted": Target, "target_cleared": Header}
    heard = {name: station.listen(kind, f"/flown/{name}") for name, kind in told.items()}
    station.boxes, events = station.listen(TrackedBox, "/flown/bbox"), []

    def add(x: float, on: int) -> None:
        target = as_target(Box(x, 20, 50, 50), header=as_message(frames[on]).header)
        assert station.call(SetTarget, "/flown/add_target", target=target).success

    requests = {
        0: lambda: station.call(SetTarget, "/flown/set_target", target=as_target(box)),
        2: lambda: add(100, on=1),
        3: lambda: add(300, on=3),
        5: lambda: station.call(RemoveTarget, "/flown/remove_target", track_id=42),
        7: lambda: station.call(RemoveTarget, "/flown/remove_target", track_id=41),
        9: lambda: station.call(Trigger, "/flown/clear_target"),
    }
    # The flight's node has been respawned, so its ids are not those of the replay.
    Path(f"{marker}{LAST_ID_SUFFIX}").write_text("40")
    with tracker_node("__node:=flown", first_start_file=marker):
        station.meet("/flown")
        station.wait(camera.get_subscription_count)
        station.meet("/flown")
        for index, frame in enumerate(frames[:11]):
            camera.publish(message := as_message(frame))
            station.wait(lambda index=index: len(arrays) > index)
            events.append((index, "/image", message))
            if index in requests:
                requests[index]()
                station.wait(lambda: heard["target_events"])
                for name, messages in heard.items():
                    events += [(index + 0.5, f"/flown/{name}", each) for each in messages]
                    messages.clear()
    write_events(tmp_path / "bag", events)

    replayed = station.listen(TrackedBoxes, "/tracker/boxes")
    options = [tmp_path / "bag", "--lockstep", f"--targets={targets}", "--delay=0"]
    with tracker_node(**({"initial_bbox": list(box)} if targets == "later" else {})):
        station.meet()
        with running("replay_player", options):
            station.wait(lambda: len(replayed) == len(arrays))
    assert [len(each.boxes) for each in arrays] == [0, 1, 1, 2, 3, 3, 2, 2, 1, 1, 0]
    for flown, again in zip(arrays[1:], replayed[1:], strict=True):
        assert [result_of(each) for each in again.boxes] == list(map(result_of, flown.boxes))
        assert bool(again.primary_id) == bool(flown.primary_id)


@pytest.mark.parametrize("targets", ["all", "later"])
def test_a_bag_replays_its_targets_and_calibration(
    targets: str, station: Station, frames: list[Frame], flight: GeneratedFlight, tmp_path: Path
) -> None:
    def picked(index: int) -> Target:
        return as_target(flight.box(index), header=as_message(frames[index]).header)

    info = calibration(900.0)
    info.distortion_model, info.d = "plumb_bob", [-0.3, 0.0, 0.0, 0.0, 0.0]
    info.p = np.c_[calibration(500.0).k.reshape(3, 3), np.zeros(3)].flatten()
    # In frames: when each was recorded. The last target is logged ahead of its image.
    events = [
        (-0.5, "/cam/camera_info", info),
        (0.5, "/tracker/target_accepted", picked(0)),
        (4.5, "/tracker/target_cleared", as_message(frames[4]).header),
        (7.5, "/tracker/target_accepted", picked(2)),
        (9.5, "/tracker/target_accepted", picked(10)),
        *((index, "/cam/image_rect", as_message(frame)) for index, frame in enumerate(frames[:13])),
    ]
    write_events(tmp_path / "bag", events)

    bearings = station.listen(Vector3Stamped, "/tracker/bearing")
    with tracker_node():
        station.meet()
        with running(
            "replay_player", [tmp_path / "bag", "--lockstep", f"--targets={targets}", "--delay=0"]
        ):
            station.wait(
                lambda: (
                    len(station.boxes) == 13
                    and bearings
                    and bearings[-1].header == station.boxes[-1].header
                )
            )
    first = int(targets == "all")
    expected = [0, *[first] * 4, 0, 0, 0, *[first + 1] * 3, *[first + 2] * 2]
    assert [box.track_id for box in station.boxes] == expected
    assert box_of(station.boxes[-1]) == pytest.approx(flight.box(12), abs=5)
    ray = bearings[-1].vector
    assert 500 * ray.x / ray.z + 320 == pytest.approx(box_of(station.boxes[-1]).centre[0])


@pytest.mark.parametrize(("part", "format_name"), [("node", "nv12"), ("operator", "jpeg")])
def test_the_benchmark_times_the_node(part: str, format_name: str, tmp_path: Path) -> None:
    case = f"--parts {part} --formats {format_name} --sizes 480p --frames 30 --rate 30"
    options = ["bench", *case.split(), "--engine", "cpu", "--json", tmp_path / "b"]
    subprocess.run(["parallel-tracker", *options], check=True)
    (row,) = json.loads((tmp_path / "b").read_text())["results"]
    assert (row["engine"], row["format"]) == ("cpu fp32", format_name)
    assert set(row["stages"]) == {"update", "node", "camera to subscriber"}
    assert min(row["boxes_hz"], row["peak_memory_mb"], row["ready_s"], row["share_in_state"]) > 0
    assert row["processor"]["mean_ms"] > 0
    assert ("page_processor_ms" in row) == ("bridge_processor_ms" in row) == (part == "operator")


def test_replay_check_passes_and_fails_by_its_score(
    recordings: dict[str, Path],
    flight: GeneratedFlight,
    tmp_path: Path,
    capfd: pytest.CaptureFixture[str],
) -> None:
    expected, params = tmp_path / "expected.csv", tmp_path / "flight.yaml"
    rows = [f"{flight.box(index)},TRACKING" for index in range(6, 10)] + ["1,1,9,9,LOST"] * 5
    expected.write_text("\n".join(["x,y,w,h,state", *rows]))
    params.write_text("/tracker: {ros__parameters: {initial_bbox: [1, 1, 9, 9], autostart: false}}")
    usual = [recordings["mcap"], f"--expected={expected}", "--start=0.2", f"--params-file={params}"]
    for options, code, words in [
        (["--end=0.5", "--min-auc=60"], 0, "PASS: AUC"),
        (["--end=0.5", "--min-auc=99"], 1, "FAIL: AUC"),
        (["--end=0.4", "--min-auc=60"], 1, "has 9 boxes but 6 frames"),
    ]:
        with running("replay_check", [*usual, *options]) as check:
            assert check.wait(TIMEOUT_S) == code
        assert words in "".join(capfd.readouterr())
