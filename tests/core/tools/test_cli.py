import csv
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.io.sources import read_source
from parallel_tracker.tools.cli.main import main
from parallel_tracker.tools.generated.flight import GeneratedFlight
from tests.recordings import raw_fields, track_directly, write_raw_bag


def run(*arguments: object) -> None:
    main([str(argument) for argument in arguments])


def error_line(*arguments: object) -> str:
    with pytest.raises(SystemExit) as caught:
        run(*arguments)
    assert "\n" not in caught.value.code
    return caught.value.code


@pytest.fixture
def dataset(recordings: dict[str, Path], flight: GeneratedFlight, tmp_path: Path) -> Path:
    shutil.copytree(recordings["folder"], tmp_path / "set" / "images")
    (tmp_path / "set" / "clip").mkdir()
    shutil.copy(recordings["video"], tmp_path / "set" / "clip")
    for sequence in (tmp_path / "set").iterdir():
        np.savetxt(sequence / "groundtruth.txt", [flight.box(i) for i in range(24)], delimiter=",")
    return tmp_path / "set"


def test_track_writes_the_trackers_boxes_and_a_video(
    recordings: dict[str, Path], tmp_path: Path
) -> None:
    box, table, video = Box(210, 190, 32, 20), tmp_path / "boxes.csv", tmp_path / "out.mp4"
    run("track", recordings["mcap"], "--box", box, "--output", table, "--video", video)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert ",".join(header) == "frame,stamp,x,y,w,h,confidence,state"
    expected = track_directly(recordings["mcap"], box)
    for index, (row, (frame, result)) in enumerate(zip(rows, expected, strict=True)):
        numbers = [index, frame.stamp, *result.box, result.confidence]
        assert [float(value) for value in row[:-1]] == pytest.approx(numbers, abs=1e-3)
        assert row[-1] == result.state.name
    stamps = [record.stamp_ns / 1e9 for record in read_source(video)]
    assert stamps == pytest.approx([frame.stamp for frame, _ in expected], abs=1e-3)


def test_track_copes_with_odd_sizes_stuck_stamps_and_a_damaged_frame(
    frames: list[Frame], box: Box, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    images = [raw_fields(Frame(each.image[:351, :633], 10**18 + 1)) for each in frames[:4]]
    images[2]["encoding"] = "32FC1"
    bag = write_raw_bag(tmp_path / "bag", images)
    run("track", bag, "--box", box, "--video", tmp_path / "out.mp4")
    printed = capsys.readouterr()
    rows = [line.split(",")[:2] for line in printed.out.splitlines()[1:]]
    assert rows == [[index, "1000000000.000000001"] for index in "013"]
    assert "skipped frame 2" in printed.err
    assert len(list(read_source(tmp_path / "out.mp4"))) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "nowhere"], "model folder nowhere does not exist"),
        (["--box", "10,10,0,5"], "box 10,10,0,5 is empty"),
        (["--box", "10,nan,5,5"], "box 10,nan,5,5 is not finite"),
        (["--box", "700,10,5,5"], "box 700,10,5,5 is outside the 640x360 image"),
        (["--box", "-70,10,5,5"], "box -70,10,5,5 is outside the 640x360 image"),
        (["--box", "11,11,20,20"], "target 1 is already on the object"),
        (["--point", "-5,10"], "point -5,10 is outside the 640x360 image"),
        (["--point", "1,2,3,4"], "--point is two numbers X,Y"),
        (["--point", "5"], "--point is two numbers X,Y"),
        (["--video", "out.gif"], "must end in .mp4"),
        (["--video", "nowhere/out.mp4"], "nowhere"),
    ],
)
def test_a_refusal_is_one_line_and_keeps_earlier_output(
    options: list[str], cause: str, recordings: dict[str, Path], tmp_path: Path
) -> None:
    table = tmp_path / "boxes.csv"
    table.write_text("earlier")
    usual = ["track", recordings["video"], "--box", "10,10,20,20", "--output", table, "--overwrite"]
    assert cause in error_line(*usual, *options)
    assert table.read_text() == "earlier"


@pytest.mark.parametrize("name", ["junk.mp4", "junk.bag", "junk.mcap", "junk.db3", "absent", ""])
def test_an_unreadable_source_is_one_line(
    name: str, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    if name.startswith("junk"):
        (tmp_path / name).write_bytes(bytes(range(256)) * 20)
    assert str(tmp_path / name) in error_line("track", tmp_path / name, "--box", "1,1,9,9")
    assert capfd.readouterr() == ("", "")


def test_an_output_never_overwrites_an_input(dataset: Path) -> None:
    video, link = dataset / "clip" / "video.mp4", dataset / "link.mp4"
    link.symlink_to(video)
    for command in (
        ["track", video, "--box", "1,1,9,9", "--video", link],
        [
            "track",
            dataset / "images",
            "--box",
            "1,1,9,9",
            "--output",
            dataset / "images/frame3.png",
        ],
        ["evaluate", dataset, "--json", dataset / "clip" / "groundtruth.txt"],
    ):
        assert "would overwrite" in error_line(*command, "--overwrite")


def test_evaluate_scores_saved_boxes_like_tracked_ones(
    dataset: Path, box: Box, tmp_path: Path
) -> None:
    run("evaluate", dataset, "--peers", "--json", tmp_path / "tracked.json")
    for name, source in (("clip", dataset / "clip" / "video.mp4"), ("images", dataset / "images")):
        run("track", source, "--box", box, "--output", tmp_path / f"{name}.csv")
    run("evaluate", dataset, "--results", tmp_path, "--json", tmp_path / "saved.json")
    tracked, saved = (
        json.loads((tmp_path / f"{n}.json").read_text()) for n in ("tracked", "saved")
    )
    assert tracked["auc"] > 60
    assert tracked["false_tracking"] == tracked["missed_tracking"] == 0
    assert tracked["precision"] == saved["precision"] == 100
    assert saved["auc"] == pytest.approx(tracked["auc"], abs=0.5)


def test_evaluate_gives_both_counts_when_they_differ(dataset: Path) -> None:
    (dataset / "images" / "frame23.png").unlink()
    assert "23 frames but 24 boxes" in error_line("evaluate", dataset / "images")


def test_evaluate_runs_peers_draws_plots_and_resumes(
    dataset: Path, tmp_path: Path, cache: Path
) -> None:
    options = ["--peers", "TrackerMIL", "--save", tmp_path / "boxes", "--plots", tmp_path / "plots"]
    run("evaluate", dataset, *options, "--json", tmp_path / "first.json")
    assert [cv2.imread(str(file)).shape for file in (tmp_path / "plots").iterdir()] == [
        (720, 960, 3)
    ] * 2
    passes = {file: file.stat().st_mtime_ns for file in cache.rglob("*.npy")}
    assert len(passes) == 4

    (dataset / "images" / "frame5.png").touch()
    run("evaluate", dataset, "--peers", "--jobs=1")
    after = {file: file.stat().st_mtime_ns for file in cache.rglob("*.npy")}
    assert (len(after), passes.items() <= after.items()) == (5, True)

    run("evaluate", dataset, "--results", tmp_path / "boxes", "--json", tmp_path / "saved.json")
    first, saved = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("first", "saved"))
    assert list(saved["trackers"]) == ["ParallelTracker", "TrackerMIL"]
    assert 0 <= first["trackers"]["TrackerMIL"]["false_tracking"] <= 100
    assert "calibration_error" not in first["trackers"]["TrackerMIL"]
    for name, scores in saved["trackers"].items():
        assert scores["auc"] == pytest.approx(first["trackers"][name]["auc"], abs=0.2)


def test_nano_runs_whichever_peers_are_named(dataset: Path, tmp_path: Path) -> None:
    if not hasattr(cv2, "TrackerNano_create"):
        pytest.skip("this OpenCV has no TrackerNano")
    for name in ("backbone.onnx", "head.onnx"):
        (tmp_path / name).write_text("not a network")
    # That the weights are refused shows that the peer was started.
    command = ["evaluate", dataset / "clip", "--peers", "--nano", tmp_path, "--jobs=1"]
    with pytest.raises(SystemExit, match="OpenCV cannot load its tracker's weights"):
        run(*command)
