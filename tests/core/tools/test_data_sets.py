"""Small imitations of the published layouts, and UAV123's real annotations."""

import csv
import json
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker.tools.cli.main import main
from parallel_tracker.tools.evaluation import uav123
from parallel_tracker.tools.evaluation.dataset import Sequence
from parallel_tracker.tools.evaluation.layouts import find_sequences
from tests.recordings import shared_data

THREE_BOXES = "1,1,4,4\n2,1,4,4\n3,1,4,4\n"


def lay_out(root: Path, files: dict[str, str | int]) -> dict[str, Sequence]:
    """Text is a file's. A number is of images in a folder, each as bright as its number."""
    for name, content in files.items():
        path = root / name
        (path.parent if isinstance(content, str) else path).mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        for number in range(1, content + 1) if isinstance(content, int) else ():
            cv2.imwrite(str(path / f"{number:06d}.png"), np.full((8, 8), number % 256, np.uint8))
    return {each.name: each for each in find_sequences(root)}


def seen(sequence: Sequence) -> tuple[list[int], float, list[bool]]:
    """The images' numbers, the frame rate, and where the target is absent."""
    frames = list(sequence.frames())
    numbers = [int(frame.image[0, 0, 0]) for frame in frames]
    return numbers, round(1 / frames[1].stamp), np.isnan(sequence.boxes[:, 0]).tolist()


@pytest.mark.parametrize(
    ("name", "first", "rate"), [("UAV123", 415 - 256, 30), ("UAV123_10fps", 139, 10)]
)
def test_uav123(name: str, first: int, rate: int, tmp_path: Path) -> None:
    files = {
        f"anno/{name}/car16_1.txt": THREE_BOXES,
        f"anno/{name}/car16_2.txt": "1,1,4,4\nNaN,NaN,NaN,NaN\n",
        f"anno/{name}/att/car16_2.txt": "0,0,1,0,0,0,1,0,0,0,0,0\n",
        f"anno/{name}/car1_s.txt": THREE_BOXES,
        f"data_seq/{name}/car16": 420,
        f"data_seq/{name}/car1_s": 3,
    }
    found = lay_out(tmp_path, files)
    assert seen(found["car16_1"]) == seen(found["car1_s"]) == ([1, 2, 3], rate, [False] * 3)
    assert seen(found["car16_2"]) == ([first, first + 1], rate, [False, True])
    assert found["car16_2"].attributes == ("low resolution", "out of view")


def test_lasot(tmp_path: Path) -> None:
    files: dict[str, str | int] = {"testing_set.txt": "cat-1\r\n"}
    for folder in ("cat/cat-1", "cat/cat-10"):
        files |= {f"{folder}/groundtruth.txt": THREE_BOXES, f"{folder}/img": 3}
        files |= {f"{folder}/full_occlusion.txt": "0,1,0", f"{folder}/out_of_view.txt": "0,0,1"}
    (only,) = lay_out(tmp_path, files).values()
    assert (only.name, seen(only)) == ("cat-1", ([1, 2, 3], 30, [False, True, True]))


@pytest.mark.parametrize(
    "files",
    [
        {"annos/cat-1.txt": THREE_BOXES, "annos/absent/cat-1.txt": "0\n1\n0\n"},
        {
            "cat/cat-1/groundtruth.txt": THREE_BOXES,
            "cat/cat-1/full_occlusion.txt": "0,1,0",
            "cat/cat-1/out_of_view.txt": "0,0,0",
        },
    ],
)
def test_lasot_is_scored_as_its_toolkit_does(files: dict[str, str], tmp_path: Path) -> None:
    lay_out(tmp_path / "set", files)
    lay_out(tmp_path / "results", {"cat-1.txt": 2 * THREE_BOXES})
    options = [f"--results={tmp_path / 'results'}", f"--json={tmp_path / 'scores.json'}"]
    main(["evaluate", str(tmp_path / "set"), *options])
    scores = json.loads((tmp_path / "scores.json").read_text())
    figures = [scores[name] for name in ("auc", "precision", "normalised_precision")]
    assert figures == pytest.approx([100 * 40 / 63, 200 / 3, 200 / 3])


def test_vot(tmp_path: Path) -> None:
    files = {"ball/groundtruth.txt": "3,1,5,3,3,5,1,3\n" * 3, "ball/color": 3, "list.txt": "ball"}
    (only,) = lay_out(tmp_path, files).values()
    assert (seen(only)[0], only.boxes.tolist()) == ([1, 2, 3], [[1, 1, 4, 4]] * 3)


def test_a_sequences_video_is_known_by_its_content(
    recordings: dict[str, Path], tmp_path: Path
) -> None:
    (only,) = lay_out(tmp_path, {"groundtruth.txt": 8 * THREE_BOXES, "notes": "none"}).values()
    (tmp_path / "flight.lrv").symlink_to(recordings["video"])
    assert len(list(only.frames())) == 24


def test_otb_and_dtb70(tmp_path: Path) -> None:
    labels = [
        "David/{}.txt",
        "Jogging/{}.1.txt",
        "Jogging/{}.2.txt",
        "Human4/{}.2.txt",
        "Gull1/{}.txt",
    ]
    files = {each.format("groundtruth_rect"): THREE_BOXES.replace(",", "\t") for each in labels}
    images = {"David/img": 310, "Jogging/img": 3, "Human4/img": 3, "Gull1/img": 4}
    found = lay_out(tmp_path, {**files, **images, "Human4/groundtruth_rect.1.txt": ""})
    assert list(found) == ["David", "Gull1", "Human4", "Jogging-1", "Jogging-2"]
    assert seen(found["David"])[0] == [44, 45, 46]
    with pytest.raises(SourceError, match="4 frames but 3 boxes"):
        seen(found["Gull1"])


def test_got10k_validation(tmp_path: Path) -> None:
    folder = "val/GOT-10k_Val_000001"
    files = {"val/list.txt": "GOT-10k_Val_000001", f"{folder}/groundtruth.txt": THREE_BOXES}
    flags = {f"{folder}/absence.label": "0\n1\n0\n", f"{folder}/cover.label": "8\n0\n8\n"}
    (only,) = lay_out(tmp_path, {**files, **flags, folder: 3}).values()
    assert seen(only) == ([1, 2, 3], 10, [False, True, False])


def test_a_video_beside_its_boxes_is_the_footage_unless_there_are_images(tmp_path: Path) -> None:
    (pair,) = lay_out(tmp_path / "a", {"flight.csv": THREE_BOXES, "flight.MP4": ""}).values()
    (both,) = lay_out(
        tmp_path / "b", {"groundtruth.txt": THREE_BOXES, "drawn.mp4": "", ".": 3}
    ).values()
    assert [each.footage()[0].name for each in (pair, both)] == ["flight.MP4", "000001.png"]


def test_annotations_alone_cannot_be_tracked(tmp_path: Path) -> None:
    lay_out(tmp_path, {"bike1.txt": THREE_BOXES})
    with pytest.raises(SystemExit, match=r"has no footage: .* --results"):
        main(["evaluate", str(tmp_path)])


@pytest.mark.parametrize(("table", "rate"), [("UAV123", 30), ("UAV123_10fps", 10), ("UAV20L", 30)])
def test_every_sub_sequence_starts_where_the_toolkit_says(table: str, rate: int) -> None:
    lines = shared_data(f"scoring/{table}_sequences.tsv").read_text().splitlines()
    for row in csv.DictReader(lines, delimiter="\t"):
        assert uav123.locate(row["name"], rate) == (row["folder"], int(row["start_frame"]))


def test_published_results_get_their_published_scores(tmp_path: Path) -> None:
    with tarfile.open(shared_data("scoring/uav123.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    options = [f"--results={tmp_path / 'results'}", f"--json={tmp_path / 'scores.json'}"]
    main(["evaluate", str(tmp_path / "anno"), *options])
    scores = json.loads((tmp_path / "scores.json").read_text())["trackers"]
    figures = scores["SiamFDB"]["auc"], scores["SiamFDB"]["precision"], scores["SRDCF"]["auc"]
    assert [round(each, 1) for each in figures] == [64.9, 84.0, 46.3]
    assert len(scores["SRDCF"]["attributes"]) == 12
