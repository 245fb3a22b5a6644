import numpy as np

from parallel_tracker import Box, Result, State
from parallel_tracker.io.writers.drawing import STATE_COLOURS, annotate


def test_each_target_is_drawn_in_its_states_colour_and_only_several_get_labels() -> None:
    black = np.zeros((360, 640, 3), np.uint8)
    first = Result(Box(100, 100, 40, 40), 0.9, State.TRACKING)
    second = Result(Box(400, 200, 40, 40), 0.0, State.LOST)
    above_first = np.s_[85:97, 100:200]
    assert not annotate(black, {1: first}, 1)[above_first].any()
    both = annotate(black, {1: first, 2: second}, 1)
    assert both[above_first].any()
    assert tuple(both[120, 100]) == STATE_COLOURS[State.TRACKING]
    assert tuple(both[220, 400]) == STATE_COLOURS[State.LOST]
    assert not black.any()


def test_a_label_stays_in_the_picture_wherever_its_box_is() -> None:
    rng = np.random.default_rng(0)
    black = np.zeros((360, 640, 3), np.uint8)
    for x, y in rng.uniform(-2000, 2000, (30, 2)):
        drawn = annotate(black, {7: Result(Box(x, y, 30, 30), 0.0, State.LOST)})
        blue, _, red = np.moveaxis(drawn.astype(int), 2, 0)
        assert (red > blue + 50).sum() > 40
