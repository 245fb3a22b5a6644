import math

import numpy as np
import pytest

from parallel_tracker.box import Box, parse_box, visible_target
from parallel_tracker.errors import BoxError


@pytest.mark.parametrize(
    "value",
    ["1,2,3,4", "1, 2, 3, 4", "[1.0, 2, 3, 4]", "1 2\t3 4\n", (1, 2, 3, 4), np.arange(1, 5)],
)
def test_spellings_of_a_box(value: str) -> None:
    assert parse_box(value) == Box(1, 2, 3, 4)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("1,2,3", "four numbers"),
        ("1,2,3,4,5", "four numbers"),
        ("a,b,c,d", "four numbers"),
        (None, "four numbers"),
        ((5, 5, 0, 10), "empty"),
        ((5, 5, 10, -3), "empty"),
        ((math.nan, 5, 10, 10), "not finite"),
        ((5, 5, math.inf, 10), "not finite"),
        ((640, 5, 10, 10), "outside the 640x360 image"),
        ((-20, -20, 20, 20), "outside the 640x360 image"),
    ],
)
def test_refusal_names_the_cause(value: str, cause: str) -> None:
    with pytest.raises(BoxError, match=cause):
        visible_target(value, 640, 360)


def test_a_box_over_the_edge_keeps_its_visible_part() -> None:
    assert visible_target((-10, 350, 30, 30), 640, 360) == (0, 350, 20, 10)
