import math
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker.tools.evaluation.box_files import read_boxes
from parallel_tracker.tools.evaluation.metrics import overlaps, score_sequence
from parallel_tracker.tools.evaluation.trust import measure_trust

ABSENT = [math.nan] * 4


def test_scores_worked_by_hand() -> None:
    truth = np.array([[0, 0, 30, 30], [0, 0, 30, 30], ABSENT, [0, 0, 30, 30]])
    boxes = np.array([[0, 0, 30, 30], [10, 0, 30, 30], [0, 0, 30, 30], [50, 0, 30, 30]], float)
    # IoU 1 is above 20 of the 21 thresholds, and IoU 0.5 is above 10.
    assert list(score_sequence(boxes, truth).figures().values()) == pytest.approx(
        [100 * 30 / 84, 75, 50]
    )


def test_overlap_is_symmetric_and_bounded() -> None:
    first, second = np.random.default_rng(0).uniform(1, 50, (2, 300, 4))
    forward = overlaps(first, second)
    assert forward == pytest.approx(overlaps(second, first))
    assert 0 == forward.min() < forward.max() < 1
    assert overlaps(first, first) == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3.5,4\nNaN,NaN,NaN,NaN\n",
        "\ufeff1\t2\t3.5\t4\r\nnan\tnan\tnan\tnan\r\n\r\n",
        "1 2  3.5 4 \n  \nNaN NaN NaN NaN",
        '"1";"2";"3.5";"4"\nNaN;NaN;NaN;NaN\n;;;\n',
        "Flight 7 boxes\n\nleft;top;wide;high\n1;2;3,5;4\nNaN;NaN;NaN;NaN\n",
        "# frame id,x (px),y (px),w,h,score\n0,1,2,3.5,4,1\n1,nan,nan,nan,nan,0\n",
        "# x y w h\n1 2 3.5 4\nnan nan nan nan\n",
        "id,x,y,w,h\n0,1,2,3.5,4\n1,,,,\n",
        "frame,stamp,x,y,w,h,state\n0,0.0,1,2,3.5,4,TRACKING\n1,0.1,nan,nan,nan,nan,LOST\n",
    ],
)
def test_box_files_as_people_save_them(text: str, tmp_path: Path) -> None:
    (tmp_path / "boxes.txt").write_bytes(text.encode())
    np.testing.assert_array_equal(read_boxes(tmp_path / "boxes.txt"), [[1, 2, 3.5, 4], ABSENT])


def test_empty_cells_between_boxes_are_an_absent_target(tmp_path: Path) -> None:
    (tmp_path / "boxes.csv").write_text("x,y,w,h\n1,2,3,4\n,,,\n1,2,3,4\n,,,\n")
    assert np.isnan(read_boxes(tmp_path / "boxes.csv")[:, 0]).tolist() == [False, True, False]


def test_corners_are_not_taken_for_a_size(tmp_path: Path) -> None:
    (tmp_path / "boxes.csv").write_text("x1,y1,x2,y2\n1,2,3,4\n")
    with pytest.raises(SourceError, match="holds corners"):
        read_boxes(tmp_path / "boxes.csv")


def test_a_bad_line_is_named(tmp_path: Path) -> None:
    (tmp_path / "boxes.txt").write_text("1,2,3,4\n1,2,3\n")
    with pytest.raises(SourceError, match="line 2: expected x,y,w,h, found '1,2,3'"):
        read_boxes(tmp_path / "boxes.txt")


def test_trust_worked_by_hand() -> None:
    confidences = np.array([0.95, 0.95, 0.95, 1.0, 0.15, 0.15])
    trust = measure_trust(np.array([0.9, 0.6, 0.3, 0.0, 0.7, 0.0]), confidences, np.arange(6) < 4)
    assert trust == pytest.approx((25, 100 / 3, 100 * (1.85 + 0.7) / 6))
