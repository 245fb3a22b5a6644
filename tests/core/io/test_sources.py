import shutil
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import av
import cv2
import numpy as np
import pytest

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources import read_source, readable_frames
from tests.recordings import (
    KINDS,
    raw_fields,
    shared_data,
    write_raw_bag,
    write_video,
)


@pytest.mark.parametrize("kind", KINDS)
def test_round_trip(kind: str, recordings: dict[str, Path], frames: list[Frame]) -> None:
    tolerance = 3 if kind in ("video", "mcap") else 0
    for record, frame in zip(read_source(recordings[kind]), frames, strict=True):
        assert record.stamp_ns == pytest.approx(frame.stamp_ns, abs=1)
        assert np.abs(record.decode().astype(int) - frame.image).mean() <= tolerance


@pytest.mark.parametrize("kind", KINDS)
def test_start_and_end_count_from_the_first_image(kind: str, recordings: dict[str, Path]) -> None:
    records = read_source(recordings[kind], start=0.2, end=0.5)
    assert [round(record.stamp_ns * 30e-9) for record in records] == list(range(6, 15))
    with pytest.raises(SourceError, match="no images from 5 s"):
        next(read_source(recordings[kind], start=5))


@pytest.mark.parametrize(("kind", "pattern"), [("mcap", "*.mcap"), ("sqlite3", "*.db3")])
def test_a_bags_own_file_opens(kind: str, pattern: str, recordings: dict[str, Path]) -> None:
    assert len(list(read_source(next(recordings[kind].glob(pattern))))) == 24


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
def test_a_bag_folder_opens_whatever_its_name_and_without_metadata(
    kind: str, recordings: dict[str, Path], tmp_path: Path
) -> None:
    named = shutil.copytree(recordings[kind], tmp_path / "flight.bag")
    bare = shutil.copytree(named, tmp_path / "bare", ignore=shutil.ignore_patterns("*.yaml"))
    assert len(list(read_source(named))) == len(list(read_source(bare))) == 24


def test_stray_files_in_an_image_folder_are_ignored(
    recordings: dict[str, Path], tmp_path: Path
) -> None:
    folder = shutil.copytree(recordings["folder"], tmp_path / "images")
    for name in ("._frame0.png", "notes.txt", "Thumbs.db"):
        (folder / name).write_text("not a frame")
    assert len([record.decode() for record in read_source(folder)]) == 24


@pytest.mark.parametrize(
    "names",
    [
        ["0.0", "0.05", "0.1", "0.25", "0.5", "1", "1.125", "10.0"],
        ["t_1700000000.95", "t_1700000001.0", "t_1700000001.25", "t_1700000001.3"],
        ["1.1", "1.2", "1.10", "2.1"],
        ["17.33333333", "17.100000000", "17.133333333", "18.0"],
        ["12.30.9", "12.30.10", "12.31.0"],
        ["frame2", "Frame10", "frame11"],
    ],
)
@pytest.mark.parametrize("suffix", [".png", ""])
def test_images_play_in_the_order_of_their_numbers(
    names: list[str], suffix: str, tmp_path: Path
) -> None:
    for index, name in enumerate(names):
        data = cv2.imencode(".png", np.full((2, 2), index, np.uint8))[1]
        (tmp_path / f"{name}{suffix}").write_bytes(data.tobytes())
    assert [each.decode()[0, 0, 0] for each in read_source(tmp_path)] == list(range(len(names)))


@pytest.mark.parametrize(
    ("kind", "pattern"), [("mcap", "*.mcap"), ("sqlite3", "*.db3"), ("ros1", "")]
)
@pytest.mark.parametrize("name", ["flight", "flight.mp4", "flight.MCAP", "a#1?%20.bag"])
def test_a_bag_is_known_by_its_content(
    kind: str, pattern: str, name: str, recordings: dict[str, Path], tmp_path: Path
) -> None:
    shutil.copy(
        next(recordings[kind].glob(pattern)) if pattern else recordings[kind], tmp_path / name
    )
    assert len(list(read_source(tmp_path / name))) == len(list(read_source(tmp_path))) == 24


def test_tags_that_are_not_utf8_do_not_matter(recordings: dict[str, Path], tmp_path: Path) -> None:
    content = recordings["video"].read_bytes()
    assert b"VideoHandler" in content
    (tmp_path / "tagged.mp4").write_bytes(content.replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(list(read_source(tmp_path / "tagged.mp4"))) == 24


def test_a_damaged_video_packet_costs_one_frame(
    recordings: dict[str, Path], tmp_path: Path
) -> None:
    content = bytearray(recordings["video"].read_bytes())
    with av.open(recordings["video"]) as container:
        start = [packet.pos for packet in container.demux()][10]
    content[start : start + 16] = b"\xff" * 16
    (tmp_path / "damaged.mp4").write_bytes(content)
    warnings: list[str] = []
    frames = readable_frames(read_source(tmp_path / "damaged.mp4"), warnings.append)
    assert [index for index, _ in frames] == [*range(10), *range(11, 24)]
    assert [line[:16] for line in warnings] == ["skipped frame 10"]


def test_several_topics_are_listed(frames: list[Frame], tmp_path: Path) -> None:
    bag = write_raw_bag(tmp_path / "bag", [raw_fields(frames[0])], topics=("/left", "/right"))
    for topic in (None, "/middle"):
        with pytest.raises(SourceError, match="/left, /right"):
            next(read_source(bag, topic))
    assert len(list(read_source(bag, "right"))) == 1


@pytest.mark.parametrize("name", ["spot_raw.bag", "spot_compressed.bag", "tiny_ros2"])
def test_bags_from_real_robots(name: str) -> None:
    path = shared_data("bags") / name
    topic = {
        "spot_raw.bag": "/spot/camera/frontleft/image",
        "spot_compressed.bag": "/spot/camera/frontleft/image/compressed",
    }.get(name)
    assert next(read_source(path, topic)).decode().shape[2] == 3


def test_a_stream_plays_and_a_failure_leaves_out_its_password(
    frames: list[Frame], tmp_path: Path
) -> None:
    write_video(tmp_path / "live.ts", frames[:6])
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://pilot:secret@127.0.0.1:{server.server_port}"
        stamps = [record.stamp_ns for record in read_source(f"{url}/live.ts")]
        with pytest.raises(
            SourceError, match=r"cannot read http://127.0.0.1:\d+/gone.ts as a video"
        ):
            next(read_source(f"{url}/gone.ts?password=secret"))
        with pytest.raises(SourceError, match=r"^http://127.0.0.1:\d+/live.ts has no images from"):
            next(read_source(f"{url}/live.ts?token={'secret' * 60}", start=9))
        server.shutdown()
    assert stamps == pytest.approx([frame.stamp_ns for frame in frames[:6]], abs=1000)


def test_a_device_that_is_no_camera_is_named() -> None:
    with pytest.raises(SourceError, match="cannot read camera /dev/null"):
        next(read_source("/dev/null"))
