import math

import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.tracking.motion import COAST_S, Motion

SIZE = (1280, 720)
ELSEWHERE = Box(900, 500, 300, 300)


def moving_right(rate_hz: int) -> Motion:
    """Seen for three seconds at 100 px/s, ending at x = 400."""
    motion = Motion(Box(100, 100, 40, 40), SIZE, 0.0)
    for index in range(1, 3 * rate_hz + 1):
        motion.advance(SIZE, index / rate_hz)
        motion.observe(Box(100 + 100 * index / rate_hz, 100, 40, 40))
    return motion


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_coasting_follows_the_stamps_and_then_stops(rate_hz: int) -> None:
    motion = moving_right(rate_hz)
    for index in range(1, 3 * rate_hz):
        motion.advance(SIZE, 3 + index / rate_hz)
        motion.coast(ELSEWHERE, is_hint=False)
        if index == rate_hz // 2:
            assert motion.box == pytest.approx((450, 100, 40, 40), abs=1)
            assert not motion.is_lost
    assert motion.is_lost
    assert motion.box.x == pytest.approx(400 + 100 * COAST_S, abs=11)


@pytest.mark.parametrize("stamp", [0.0, 500.0, math.nan])
def test_a_jump_in_time_stops_the_motion(stamp: float) -> None:
    motion = moving_right(30)
    deviation = motion.deviation
    motion.advance(SIZE, stamp)
    assert motion.deviation > 2 * deviation
    motion.coast(ELSEWHERE, is_hint=False)
    assert motion.box == pytest.approx((400, 100, 40, 40))


def test_whatever_is_observed_the_box_is_finite_and_in_the_frame() -> None:
    rng = np.random.default_rng(0)
    motion = Motion(Box(100, 100, 40, 40), SIZE, None)
    for _ in range(500):
        motion.advance(SIZE, rng.choice([None, 0.0, 1e-9, rng.uniform(0, 2)]))
        if rng.random() < 0.5:
            motion.observe(Box.from_corners(*rng.normal(0, 10.0 ** rng.integers(-3, 6), 4)))
        else:
            motion.coast(ELSEWHERE, is_hint=False)
        assert all(0 <= at <= side for at, side in zip(motion.box.centre, SIZE, strict=True))
        assert all(0 < each <= side for each, side in zip(motion.box[2:], SIZE, strict=True))


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_a_skipped_frame_moves_the_search_on_and_widens_the_prior(rate_hz: int) -> None:
    motion = moving_right(rate_hz)
    deviation = motion.deviation
    motion.advance(SIZE, 3.5)
    assert motion.expected_box == pytest.approx((450, 100, 40, 40), abs=1)
    assert motion.deviation > deviation


def test_a_hint_steers_a_coasting_box_but_does_not_size_it() -> None:
    motion = moving_right(30)
    motion.coast(ELSEWHERE, is_hint=True)
    assert (*motion.box.centre, *motion.box[2:]) == pytest.approx((*ELSEWHERE.centre, 40, 40))


def test_a_bias_in_size_does_not_feed_on_itself_but_real_growth_is_followed() -> None:
    biased, approaching = moving_right(30), moving_right(30)
    for index in range(1, 61):
        biased.observe(biased.expected_box.scaled(1.2))
        approaching.observe(Box(400, 100, 40, 40).scaled(2 ** (index / 30)))
    assert biased.expected_box.scale < 1.25 * 40
    assert approaching.expected_box.scale > approaching.box.scale / 2


def test_a_box_that_suddenly_doubles_is_not_steady_and_barely_zooms_the_search() -> None:
    motion = moving_right(30)
    assert motion.is_steady
    motion.observe(Box(400, 100, 40, 80))
    assert not motion.is_steady
    assert motion.expected_box.scale < 42
