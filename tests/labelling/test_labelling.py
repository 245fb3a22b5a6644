"""The command, with the real SAM 2.1. The first run downloads it."""

import functools
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.errors import ModelError
from parallel_tracker.io.sources import read_source
from parallel_tracker.tools.evaluation.box_files import read_boxes
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.evaluation.metrics import overlaps
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_labelling import command, finding
from parallel_tracker_labelling.__main__ import TEACHER, main
from parallel_tracker_labelling.checks import check_steadiness, check_way_back
from parallel_tracker_labelling.folder import STATE_FILE, VIDEO_FILE, ClipFolder
from parallel_tracker_labelling.teacher import Teacher
from parallel_tracker_labelling.tracks import Prompt, Stretch
from parallel_tracker_training.data.layouts import read_sets

pytestmark = pytest.mark.xdist_group("labelling")
EVERY = 4
FRAMES = range(0, 24, EVERY)
LABELS = "groundtruth.txt"


@pytest.fixture(scope="module")
def teacher() -> Iterator[Teacher]:
    """Loaded once for all the commands here."""
    load = functools.cache(Teacher)
    try:
        loaded = load(TEACHER)
    except ModelError as error:
        pytest.skip(f"SAM 2.1 cannot be downloaded: {error}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "Teacher", load)
        yield loaded


@pytest.fixture(scope="module")
def video(recordings: dict[str, Path]) -> Path:
    return recordings["video"]


@pytest.fixture(scope="module")
def truth(flight: GeneratedFlight) -> np.ndarray:
    return np.array([flight.box(index) for index in FRAMES])


@pytest.fixture(scope="module")
def labelled(
    teacher: Teacher, video: Path, box: Box, tmp_path_factory: pytest.TempPathFactory
) -> Path:
    folder = tmp_path_factory.mktemp("clips") / "flight"
    label(video, folder, f"--box={box}")
    return folder


@pytest.fixture
def copy(labelled: Path, tmp_path: Path) -> Path:
    return shutil.copytree(labelled, tmp_path / "flight")


def label(source: Path | str, output: Path, *options: str) -> None:
    main([str(source), f"--output={output}", f"--every={EVERY}", *options])


def test_a_box_gives_a_clip_that_training_and_evaluation_read(
    labelled: Path, truth: np.ndarray
) -> None:
    (sequence,) = find_sequences(labelled.parent)
    assert overlaps(sequence.boxes, truth).min() > 0.7
    ((clip,),) = read_sets(labelled.parent).clips
    assert clip.image(len(FRAMES) - 1).shape == (360, 640, 3)
    assert len(list(read_source(labelled / VIDEO_FILE))) == len(FRAMES)
    assert "model-labelled" in (labelled / STATE_FILE).read_text()


def test_a_click_in_a_bag_finds_the_whole_car(
    teacher: Teacher, recordings: dict[str, Path], box: Box, truth: np.ndarray, tmp_path: Path
) -> None:
    label(recordings["mcap"], tmp_path, "--click={:g},{:g}".format(*box.centre), "--end=0.2")
    assert overlaps(read_boxes(tmp_path / LABELS), truth[:2]).min() > 0.7


def test_without_a_prompt_each_object_gets_a_file(
    teacher: Teacher,
    video: Path,
    truth: np.ndarray,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setattr(finding, "TILE_SHARES", (0.6,))
    label(video, tmp_path, "--objects=3", "--end=0.3")
    sequences = find_sequences(tmp_path)
    assert len(sequences) > 1
    assert sum(overlaps(each.boxes, truth[:3]).min() > 0.6 for each in sequences) == 1


def test_a_picture_too_small_for_any_object_has_none(
    teacher: Teacher, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(finding, "TILE_SHARES", (1.0,))
    image = np.zeros((6, 6, 3), np.uint8)
    assert finding.objects_in(teacher, image, image, 3) == []


def test_a_later_box_corrects_from_its_frame_and_keeps_the_rest(
    copy: Path, video: Path, box: Box, truth: np.ndarray
) -> None:
    folder = ClipFolder.load(copy)
    stretch = folder.tracks[0][0]
    stretch.boxes[3:] = [each.shifted(0, 90) for each in stretch.boxes[3:]]
    folder.publish()
    before = read_boxes(copy / LABELS)
    label(video, copy, f"--box={box}", f"--box=3:{Box(*truth[3])}")
    after = read_boxes(copy / LABELS)
    assert np.array_equal(after[:3], before[:3])
    assert overlaps(after, truth).min() > 0.7


def test_a_stopped_run_goes_on_from_its_last_save(
    teacher: Teacher,
    video: Path,
    box: Box,
    truth: np.ndarray,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    read, frames_read = ClipFolder.read, []

    def read_or_stop(folder: ClipFolder, frame: int) -> np.ndarray:
        frames_read.append(frame)
        if frame == 4 and frames_read.count(4) == 1:
            raise KeyboardInterrupt
        return read(folder, frame)

    monkeypatch.setattr(command, "SAVE_EVERY_FRAMES", 2)
    monkeypatch.setattr(ClipFolder, "read", read_or_stop)
    with pytest.raises(SystemExit):
        label(video, tmp_path, f"--box={box}")
    assert not (tmp_path / LABELS).exists()
    stopped_at = len(frames_read)
    label(video, tmp_path, f"--box={box}")
    # Frame 0 is read for its size, and labelling starts again from the last box that was saved.
    assert frames_read[stopped_at:][:4] == [0, 3, 4, 5]
    assert overlaps(read_boxes(tmp_path / LABELS), truth).min() > 0.7


def test_labels_that_move_to_another_object_fail_the_way_back(
    teacher: Teacher, labelled: Path, truth: np.ndarray
) -> None:
    read = ClipFolder.load(labelled).read
    seen = {frame: Box(*row) for frame, row in enumerate(truth.tolist())}
    assert not check_way_back(teacher, read, seen)
    seen[0] = seen[0].shifted(-1.2 * seen[0].width, 0)
    assert "near frame 0" in check_way_back(teacher, read, seen)


@pytest.mark.parametrize(
    ("sides", "fault"),
    [
        ([20, 21, 22, 0, 23, 24], ""),
        ([20, 40, 20, 20, 20, 20], "its size jumps 2 times, first in frame 11"),
        ([20, 20, 0, 0, 0, 0], "it is lost after frame 11"),
        ([0] * 6, "the teacher sees no object at the prompt in frame 10"),
    ],
)
def test_unsteady_labels_are_a_fault(sides: list[int], fault: str) -> None:
    boxes = [Box(0, 0, side, side) if side else None for side in sides]
    assert check_steadiness(Stretch(Prompt(10, (1, 1)), boxes)) == fault


def test_a_track_that_fails_leaves_a_video_and_no_labels(copy: Path, video: Path, box: Box) -> None:
    state = json.loads((copy / STATE_FILE).read_text())
    _, boxes, _ = stretch = state["tracks"][0][0]
    stretch[1:] = [*boxes[:2], *[None] * 4], None
    (copy / STATE_FILE).write_text(json.dumps(state))
    with pytest.raises(SystemExit, match="no track passed"):
        label(video, copy, f"--box={box}")
    assert (copy / VIDEO_FILE).exists()
    assert not (copy / LABELS).exists()


def test_labels_are_replaced_only_with_overwrite(copy: Path, video: Path, box: Box) -> None:
    for options in (["--box=1,1,20,20"], [f"--box={box}", "--every=2"], []):
        with pytest.raises(SystemExit, match="give --overwrite"):
            label(video, copy, *options)
    (copy / LABELS).write_text("1,2,3,4\n")
    with pytest.raises(SystemExit, match="has been edited"):
        label(video, copy, f"--box={box}")
    (copy / STATE_FILE).unlink()
    with pytest.raises(SystemExit, match="give --overwrite"):
        label(video, copy, f"--box={box}")
    with pytest.raises(SystemExit, match="would overwrite the input"):
        label(copy / "img", copy, f"--box={box}", "--overwrite")
    with pytest.raises(SystemExit, match="outside"):
        label(video, copy, "--box=900,0,9,9", "--overwrite")
    assert (copy / LABELS).read_text() == "1,2,3,4\n"
    label(video, copy, f"--box={box}", "--overwrite", "--end=0.2")
    assert len(find_sequences(copy)[0].footage()) == 2


def test_a_correction_past_the_end_is_refused(copy: Path, video: Path, box: Box) -> None:
    with pytest.raises(SystemExit, match="there is no frame 6: the last is 5"):
        label(video, copy, f"--box={box}", f"--box=6:{box}")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box=3:1,1,9,9"], "frame 0 needs a box"),
        (["--box=1,1,9,9", "--click=4,4"], "one box or click"),
        (["--box=-1:1,1,9,9"], "must start with a frame's number"),
        (["--click=4"], "two numbers"),
        (["--click=nan,4"], "outside the 640x360 image"),
        (["--box=1,1,0,9"], "is empty"),
    ],
)
def test_a_bad_prompt_is_refused_before_anything_is_written(
    options: list[str], cause: str, video: Path, tmp_path: Path
) -> None:
    with pytest.raises(SystemExit, match=cause):
        label(video, tmp_path / "clip", *options)
    assert not (tmp_path / "clip").exists()


def test_a_camera_needs_an_end(tmp_path: Path) -> None:
    with pytest.raises(SystemExit, match="give --end"):
        label("0", tmp_path)


def test_another_kind_of_model_is_refused(tmp_path: Path) -> None:
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="is not a SAM"):
        Teacher(str(tmp_path))
