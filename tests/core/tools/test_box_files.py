import math
from pathlib import Path

import numpy as np
import pytest

from parallel_tracker.errors import SourceError
from parallel_tracker.tools.evaluation.box_files import read_boxes, read_table

ABSENT = [math.nan] * 4


@pytest.fixture
def file(tmp_path: Path) -> Path:
    return tmp_path / "boxes.txt"


def read(file: Path, text: str) -> np.ndarray:
    file.write_bytes(text.encode())
    return read_boxes(file)


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3.5,4\nNaN,NaN,NaN,NaN\n",
        "\ufeff1\t2\t3.5\t4\r\nnan\tnan\tnan\tnan\r\n\r\n",
        "1 2  3.5 4 \n  \nNaN NaN NaN NaN",
        "[1, 2, 3.5, 4]\rn/a,n/a,n/a,n/a",
        '"1";"2";"3.5";"4"\nNaN;NaN;NaN;NaN\n;;;\n',
        '"1","2","3,5","4"\n#N/A,#N/A,#N/A,#N/A\n',
        "Flight 7 boxes\n\nleft;top;wide;high\n1;2;3,5;4\nNaN;NaN;NaN;NaN\n",
        "Flight 7 of 12 03 2026\n,1,2,3.5,4,\n,-,-,-,-,\n",
        "# frame id,x (px),y (px),w,h,score\n0,1,2,3.5,4,1\n1,nan,nan,nan,nan,0\n",
        "# x y w h\n1 2 3.5 4\nnan nan nan nan\n",
        "id,x,y,w,h\n0,1,2,3.5,4\n1,,,,\n",
        "frame,stamp,x,y,w,h,state\n0,0.0,1,2,3.5,4,TRACKING\n1,0.1,nan,nan,nan,nan,LOST\n",
        "time,name,x,y,w,h\n2026-03-12 10:00,car 2,1,2,3.5,4\n2026-03-12 10:01,car 2,NA,NA,NA,NA\n",
        'note,x,y,w,h\n"left, 5; near",1,2,3.5,4\na;b;c;d,,,,\n',
        "h\tw\tnote\ty\tx\n4\t3.5\tred van\t2\t1\nnull\tnull\t\tnull\tnull\n",
        'x,y,w,h,note\npx,px,px,px,\n1,2,3.5,4,"two\nlines"\n,,,,5" wide\nTotal,2,3.5,4,\n',
        "x (px) y (px) w h note\n1 2 3.5 4 red van\nnan nan nan nan gone\n",
        "1,2,4.5,2,4.5,6,1,6\nnan,nan,nan,nan,nan,nan,nan,nan\n",
        "x1,y1,x2,y2,x3,y3,x4,y4\n1,3,4,2,4.5,5,1.5,6\n,,,,,,,0\n",
    ],
)
def test_box_files_as_people_save_them(text: str, file: Path) -> None:
    np.testing.assert_array_equal(read(file, text), [[1, 2, 3.5, 4], ABSENT])


@pytest.mark.parametrize("first", ["n/a,n/a,n/a,n/a", "#N/A,#N/A,#N/A,#N/A", "5,N/A,7,8", "5,,7,8"])
@pytest.mark.parametrize("title", ["", "My boxes\n", "x,y,w,h\n"])
def test_a_first_row_with_missing_values_is_a_frame(first: str, title: str, file: Path) -> None:
    np.testing.assert_array_equal(read(file, f"{title}{first}\n1,2,3,4"), [ABSENT, [1, 2, 3, 4]])


@pytest.mark.parametrize(
    "text",
    ["1 234.5,2,3,4", "1\u202f234,5;2;3;4", '"1,234.5",2,3,4', "1.234,5;2;3;4", "1'234.5\t2\t3\t4"],
)
def test_thousands_may_be_set_apart(text: str, file: Path) -> None:
    assert read(file, text).tolist() == [[1234.5, 2, 3, 4]]


def test_the_other_numbers_say_what_a_mark_means(file: Path) -> None:
    assert read(file, "1,234;2;3;4\n636,000;2;3;4")[:, 0].tolist() == [1.234, 636]
    assert read(file, "1.234;2;3;4\n5,5;2;3;4")[:, 0].tolist() == [1234, 5.5]
    assert read(file, "1.234,2,3,4")[:, 0].tolist() == [1.234]


def test_empty_cells_between_boxes_are_an_absent_target(file: Path) -> None:
    boxes = read(file, "x,y,w,h\n1,2,3,4\n,,,\n1,2,3,4\n,,,\n")
    assert np.isnan(boxes[:, 0]).tolist() == [False, True, False]


def test_what_track_did_not_see_is_a_result_but_no_label(file: Path) -> None:
    rows = [f"{n},1,2,3,4,{state}" for n, state in enumerate(["TRACKING", "COASTING", "LOST"])]
    labels = read(file, "\n".join(["frame,x,y,w,h,state", *rows]))
    np.testing.assert_array_equal(labels, [[1, 2, 3, 4], ABSENT, ABSENT])
    assert read_table(file).boxes.tolist() == [[1, 2, 3, 4]] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x1,y1,x2,y2\n1,2,3,4\n", "holds corners"),
        ("x centre,y centre,w,h\n1,2,3,4\n", "holds centres"),
        ("cx,cy,w,h\n1,2,3,4\n", "holds centres"),
        ("1,2,3,4\n1,2,3\n", "line 2: expected x,y,w,h, found '1,2,3'"),
        ("1,2,lost,4\n1,2,3,4\n", "line 1: .* 'lost' is not a number"),
        ("l,2,3,4\n1,2,3,4\n", "line 1: .* 'l' is not a number"),
        ("#REF!,#REF!,#REF!,#REF!\n1,2,3,4\n", "line 1: .* is not a number"),
        ("x,y,w,h\n1 2,3,4,5\n", "line 2: .* '1 2' is not a number"),
        ("time x y w h\n2026-03-12 10 1 2 3 4\n", "too many"),
        ("x,y,w,h\n1,5,2,3,4\n", "too many"),
        ("1,234;2;3;4\n", "may have thousands or decimals"),
        ("1,1,200,150,40,30,1,0\n", "a rectangle's corners"),
        ("1\0,\0002\0", "not UTF-8"),
    ],
)
def test_what_cannot_be_read_for_sure_is_named(text: str, cause: str, file: Path) -> None:
    with pytest.raises(SourceError, match=cause):
        read(file, text)
