import math
from typing import Any

import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.errors import BoxError
from parallel_tracker.selection.gestures import Click, Drag, parse_gesture

SIZE = (640, 360)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ((10, 20), Click(10, 20)),
        ("10, 20", Click(10, 20)),
        (np.array([640, 360]), Click(640, 360)),
        ((10, 20, 0, 0), Click(10, 20)),
        ((10, 20, 2, 2), Click(11, 21)),
        ((10, 20, 80, 2), Click(50, 21)),
        (Box(10, 20, 30, 40), Drag(Box(10, 20, 30, 40))),
        ((-10, 340, 30, 40), Drag(Box(0, 340, 20, 20))),
    ],
)
def test_a_gesture_is_a_click_or_the_visible_part_of_a_drag(given: Any, meant: Any) -> None:
    assert parse_gesture(given, SIZE) == meant


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (None, "a point X,Y or a box"),
        ((1, 2, 3), "a point X,Y or a box"),
        (("left", "top"), "a point X,Y or a box"),
        ((math.nan, 2), "not finite"),
        ((1, 2, math.inf, 4), "not finite"),
        ((50, 50, -20, 20), "negative"),
        ((-1, 20), "point -1,20 is outside the 640x360 image"),
        ((20, 361), "outside"),
        ((650, 20, 30, 30), "box 650,20,30,30 is outside"),
        ((-30, 20, 30, 30), "outside"),
    ],
)
def test_a_bad_gesture_is_refused_with_its_cause(given: Any, cause: str) -> None:
    with pytest.raises(BoxError, match=cause):
        parse_gesture(given, SIZE)
