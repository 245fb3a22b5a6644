import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

from parallel_tracker.camera.frames import Frame
from parallel_tracker.camera.pixel_formats import FORMATS
from parallel_tracker.tools.benchmark.parts import PARTS
from parallel_tracker.tools.benchmark.rows import PROCESSOR, Timing, times_as_long
from parallel_tracker.tools.cli.main import main
from parallel_tracker.tools.generated.flight import GeneratedFlight


def bench(options: str, folder: Path) -> list[dict[str, Any]]:
    usual = ["--engine=cpu", "--sizes=480p", "--frames=6", f"--json={folder / 'bench.json'}"]
    main(["bench", *usual, *options.split()])
    rows = json.loads((folder / "bench.json").read_text())["results"]
    assert all(0 < row["median_ms"] <= row["p99_ms"] for row in rows)
    return rows


def fields(rows: list[dict[str, Any]], *names: str) -> list[tuple[Any, ...]]:
    return [tuple(row[name] for name in names) for row in rows]


@pytest.fixture
def footage(frames: list[Frame], flight: GeneratedFlight, tmp_path: Path) -> Path:
    """Two sequences of 8 frames, in another size than any that is timed. One label is absent."""
    boxes = np.array([flight.box(index) for index in range(8)])
    boxes[3] = np.nan
    for name in ("one", "two"):
        (folder := tmp_path / "footage" / name).mkdir(parents=True)
        np.savetxt(folder / "groundtruth.txt", boxes, delimiter=",")
        for index in range(8):
            cv2.imwrite(str(folder / f"{index}.jpg"), frames[index].image)
    return tmp_path / "footage"


def test_each_case_is_timed_by_stage_in_the_state_that_it_names(tmp_path: Path) -> None:
    rows = bench("--interfaces python --targets usual", tmp_path)
    ours = [row for row in rows if row["engine"].startswith("cpu")]
    assert fields(ours, "state", "share_in_state") == [("tracking", 1), ("searching", 1)]
    assert set(ours[0]["stages"]) == {"network", "template", "rest"}
    assert "TrackerMIL" in [row["engine"] for row in rows]
    assert all(row["processor"]["mean_ms"] > 0 for row in rows)


def test_real_footage_is_followed_by_its_own_labels(footage: Path, tmp_path: Path) -> None:
    options = f"--parts headline formats --formats bgr8 nv12 jpeg --footage {footage}"
    headline, *formats = rows = bench(options, tmp_path)
    assert set(fields(rows, "target", "share_in_state")) == {("real", 1)}
    assert headline["frames"] == 12
    assert headline["mean_iou"] > 0.7
    assert [(row["format"], "mean_to_bgr8" in row) for row in formats] == [
        ("bgr8", False),
        ("nv12", True),
        ("jpeg", True),
    ]


def test_eight_targets_are_all_followed_and_a_pick_finds_its_target(tmp_path: Path) -> None:
    several, *picks = bench("--parts several select --counts 8", tmp_path)
    assert (several["targets"], several["share_in_state"]) == (8, 1)
    assert [(row["state"], row["iou"] > 0.5) for row in picks] == [
        ("click", True),
        ("rough box", True),
    ]


def test_the_command_line_is_timed_on_files_and_on_a_stream(tmp_path: Path) -> None:
    rows = bench("--parts cli", tmp_path)
    assert fields(rows, "format", "share_in_state") == [
        ("jpeg", 1),
        ("h264", 1),
        ("h264-stream", 1),
    ]


def test_every_pixel_layout_is_timed_once() -> None:
    *raw, jpeg = PARTS["formats"].formats
    assert jpeg == "jpeg"
    assert {FORMATS[name] for name in raw} == set(FORMATS.values())
    assert len(raw) == len(set(FORMATS.values()))


def test_a_comparison_divides_the_means_and_the_99th_percentiles() -> None:
    ours, theirs = [0.001] * 90 + [0.011] * 10, [0.004] * 100
    assert times_as_long({PROCESSOR: Timing.of(ours)}, {PROCESSOR: Timing.of(theirs)}) == (
        0.5,
        2.75,
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--nano={}", "backbone|has no TrackerNano"),
        ("--footage={}", "no labels in"),
        ("--targets real", "needs --footage"),
        ("--parts cli --formats nv12", "cli takes only the formats jpeg, h264"),
    ],
)
def test_what_cannot_be_timed_is_named(options: str, cause: str, tmp_path: Path) -> None:
    with pytest.raises(SystemExit, match=cause):
        main(["bench", *options.format(tmp_path).split()])
