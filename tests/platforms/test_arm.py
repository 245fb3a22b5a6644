"""The installed wheel on emulated Arm boards. This shows that it works there, not how fast."""

import csv
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.tools.evaluation.layouts import find_sequences
from parallel_tracker.tools.evaluation.metrics import overlaps
from tests.platforms.arm_board import ArmBoard
from tests.platforms.environments import install_for_core_tests, run, uv
from tests.recordings import shared_data, track_directly, write_video

pytestmark = pytest.mark.arm
CLIP, CLIP_FRAMES = "uav123_10fps_car10", 30
# Emulation makes a look take about a second, so the tests that follow a long flight are left out.
CORE_TESTS = (
    "tests/core/camera",
    "tests/core/io/test_bags.py",
    "tests/core/io/test_sources.py",
    "tests/core/io/test_videos.py",
    "tests/core/model/test_crops.py",
    "tests/core/model/test_engines.py::test_the_contract[cpu-dense]",
    "tests/core/model/test_engines.py::test_the_contract[cpu-corner]",
    "tests/core/test_box.py",
    "tests/core/tracking",
)
LOAD_A_GRAPH = """
import sys
sys.path.insert(0, sys.argv[1])
from parallel_tracker.model.engines.onnx_runtime import cpu_session
from parallel_tracker.model.folder import Model
cpu_session(Model.load().file("first", "fp32"))
"""


@pytest.fixture(scope="module", params=["3.10", "3.12"])
def board(
    request: pytest.FixtureRequest, wheel: Path, tmp_path_factory: pytest.TempPathFactory
) -> ArmBoard:
    """Python 3.10 is JetPack 6's. 3.12 is that of JetPack 7, and of Ubuntu 24.04 on a Pi."""
    board = ArmBoard(tmp_path_factory.mktemp("board"), request.param)
    install_for_core_tests(wheel, *board.uv_options())
    print(*sorted(each.stem for each in board.packages.glob("*.dist-info")))
    # An AGX Orin in its 15 W mode.
    board.switch_on(4, of=12)
    return board


def test_a_real_clip_gives_the_boxes_that_it_gives_here(board: ArmBoard, tmp_path: Path) -> None:
    sequence = next(each for each in find_sequences(shared_data("aerial")) if each.name == CLIP)
    video, box = tmp_path / "clip.mp4", Box(*sequence.boxes[0])
    write_video(video, list(islice(sequence.frames(), CLIP_FRAMES)))
    printed = run(board.python, "-m", "parallel_tracker", "track", video, f"--box={box}")
    rows = list(csv.DictReader(printed.splitlines()))
    found = np.array([[float(row[name]) for name in "xywh"] for row in rows])
    results = [result for _, result in track_directly(video, box)]
    with_ours = overlaps(found, np.array([result.box for result in results]))
    with_labels = overlaps(found, sequence.boxes[:CLIP_FRAMES])
    print(f"IoU: at least {with_ours.min():.3f} with ours, {with_labels.mean():.2f} with labels")
    assert [row["state"] for row in rows] == [result.state.name for result in results]
    assert with_ours.min() > 0.9
    assert with_labels.mean() > 0.6


def test_the_core_passes_its_tests(board: ArmBoard, tmp_path: Path) -> None:
    print(run(board.python, "-m", "pytest", "--quiet", f"--basetemp={tmp_path}", *CORE_TESTS))


def test_the_excluded_onnx_runtime_aborts_only_with_cores_off(
    board: ArmBoard, tmp_path: Path
) -> None:
    """Shows that the emulated board has the fault which pyproject.toml's limits avoid."""
    newest = {"3.10": "1.23.2", "3.12": "1.26.0"}[board.version]
    uv("pip", "install", "--no-deps", *board.uv_options(tmp_path), f"onnxruntime=={newest}")
    command = board.python, "-c", LOAD_A_GRAPH, tmp_path
    board.switch_on(12, of=12)
    try:
        run(*command)
    finally:
        board.switch_on(4, of=12)
    with pytest.raises(pytest.fail.Exception, match=r"Assertion .* failed"):
        run(*command)
