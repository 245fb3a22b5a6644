"""Small copies of the published layouts. Frame n is filled with 20 n and its box is at x = n."""

import json
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker_training.data.catalogue import Catalogue
from parallel_tracker_training.data.layouts import read_sets

FRAMES = range(12)
BOXES = "".join(f"{n}.0000,20.0000,30.0000,24.0000\n" for n in FRAMES)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_frames(folder: Path, name: str, first: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for n in FRAMES:
        cv2.imwrite(str(folder / name.format(n + first)), np.full((64, 96, 3), 20 * n, np.uint8))


def flags(separator: str, marked: int, mark: str = "1", rest: str = "0") -> str:
    return separator.join(mark if n == marked else rest for n in FRAMES) + "\n"


def got10k(root: Path) -> set[int]:
    for split in ("train", "val"):
        folder = root / split / f"GOT-10k_{split.title()}_000001"
        write_frames(folder, "{:08}.jpg", 1)
        write(folder / "groundtruth.txt", BOXES)
        write(folder / "absence.label", flags("\n", 3))
        write(folder / "cover.label", flags("\n", 7, "0", "8"))
        write(root / split / "list.txt", folder.name)
    return {3, 7}


def lasot(root: Path) -> set[int]:
    for name in ("hand-1", "hand-10"):
        folder = root / "hand" / name
        write_frames(folder / "img", "{:08}.jpg", 1)
        write(folder / "groundtruth.txt", BOXES)
        write(folder / "full_occlusion.txt", flags(",", 2))
        write(folder / "out_of_view.txt", flags(",", 11))
    write(root / "training_set.txt", "\ufeffhand-10\r\n\r\n")
    return {2, 11}


def trackingnet(root: Path) -> set[int]:
    for chunk in ("TRAIN_3", "TEST"):
        write_frames(root / chunk / "frames" / "-3TIfnTSM6c_2", "{}.jpg", 0)
        write(root / chunk / "anno" / "-3TIfnTSM6c_2.txt", BOXES)
    return set()


def own_clips(root: Path) -> set[int]:
    write_frames(root / "my flight", "frame{}.png", 1)
    write(root / "my flight" / "groundtruth.txt", BOXES.replace("5.0000", "NaN"))
    return {5}


@pytest.mark.parametrize("layout", [got10k, lasot, trackingnet, own_clips])
def test_only_the_visible_frames_of_the_training_split_are_read(
    layout: Callable[[Path], set[int]], tmp_path: Path
) -> None:
    hidden = layout(tmp_path)
    [[clip]] = read_sets(tmp_path).clips
    looks = [clip.look(index) for index in range(len(clip.boxes))]
    shown = [n for n in FRAMES if n not in hidden]
    assert [box.x for _, box in looks] == shown
    assert [round(image.mean() / 20) for image, _ in looks] == shown


def test_the_paper_draws_from_coco_as_often_as_from_another_set(tmp_path: Path) -> None:
    trackingnet(tmp_path / "trackingnet")
    write_frames(tmp_path / "coco" / "train2017", "{:012}.jpg", 0)
    document = {
        "images": [
            {"id": n, "file_name": f"{n:012}.jpg", "width": 96, "height": 64} for n in FRAMES
        ],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": [n, 5, 20, 20], "iscrowd": n % 2}
            for n in FRAMES
        ],
        "categories": [{"id": 1, "name": "person"}],
    }
    write(tmp_path / "coco" / "annotations" / "instances_train2017.json", json.dumps(document))
    catalogue, rng = Catalogue(sorted(tmp_path.iterdir())), np.random.default_rng(0)
    clips = [catalogue.plain_subject(rng).clip for _ in range(200)]
    stills = [clip.look(0) for clip in clips if len(clip.boxes) == 1]
    assert 80 < len(stills) < 120
    assert {(round(image.mean() / 20), box.x) for image, box in stills} == {
        (n, n) for n in FRAMES[::2]
    }


@pytest.mark.parametrize(
    ("layout", "removed", "cause"),
    [
        (lasot, "training_set.txt", "keeps its test sequences out"),
        (lasot, "hand/hand-10/out_of_view.txt", "cannot read .*out_of_view.txt"),
        (got10k, "train/GOT-10k_Train_000001/00000004.jpg", "11 images but 12 boxes"),
        (own_clips, "my flight/groundtruth.txt", "no training data in"),
    ],
)
def test_a_missing_file_is_named(
    layout: Callable[[Path], set[int]], removed: str, cause: str, tmp_path: Path
) -> None:
    layout(tmp_path)
    (tmp_path / removed).unlink()
    with pytest.raises(SourceError, match=cause):
        Catalogue([tmp_path])
