import math

import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.model.calibration import Evidence
from parallel_tracker.tracking.clock import Clock
from parallel_tracker.tracking.identity import Match
from parallel_tracker.tracking.motion import VELOCITY_FADES_S, Motion

SIZE = (1280, 720)
ELSEWHERE = Match(Box(900, 500, 300, 300), 0.2, np.zeros(0, np.float32), Evidence(0.2))


class Target:
    """Seen for three seconds at 100 px/s, ending at x = 400."""

    def __init__(self, rate_hz: int) -> None:
        self.clock = Clock(0.0)
        self.motion = Motion(Box(100, 100, 40, 40), SIZE, self.clock)
        for index in range(1, 3 * rate_hz + 1):
            self.at(index / rate_hz).observe(Box(100 + 100 * index / rate_hz, 100, 40, 40))

    def at(self, stamp: float | None, camera_shift: tuple[float, float] = (0, 0)) -> Motion:
        self.clock.tick(stamp)
        self.motion.advance(SIZE, np.array(camera_shift, float))
        return self.motion


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_coasting_follows_the_stamps_and_slows_once_lost(rate_hz: int) -> None:
    target = Target(rate_hz)
    for index in range(1, rate_hz + 1):
        target.at(3 + index / rate_hz).coast(ELSEWHERE, 0.5, is_lost=False)
        assert target.motion.box == pytest.approx((400 + 100 * index / rate_hz, 100, 40, 40), abs=1)
    for index in range(1, 40 * rate_hz):
        target.at(4 + index / rate_hz).coast(ELSEWHERE, 0.1, is_lost=True)
    assert target.motion.box == pytest.approx((500 + 100 * VELOCITY_FADES_S, 100, 40, 40), abs=8)


def test_a_swing_of_the_camera_moves_the_search_and_is_not_taken_for_speed() -> None:
    target = Target(10)
    assert target.at(3.1, (-150, 60)).expected_box == pytest.approx((260, 160, 40, 40), abs=1)
    assert target.motion.places[1] == pytest.approx((250, 160, 40, 40), abs=1)
    target.motion.observe(Box(260, 160, 40, 40))
    assert target.at(3.2).expected_box == pytest.approx((270, 160, 40, 40), abs=1)


@pytest.mark.parametrize("camera_right", [0, 5, 12, 100])
def test_a_stray_between_looks_moves_the_search_once(camera_right: float) -> None:
    target = Target(10)
    target.clock.tick(3.1)
    target.motion.advance(SIZE, np.array([camera_right, 0.0]), stray=np.array([12.0, -4.0]))
    assert target.motion.expected_box[:2] == pytest.approx((410 + max(camera_right, 12), 96), abs=1)


def test_the_prior_is_wider_until_the_velocity_is_known() -> None:
    assert (
        Motion(Box(100, 100, 40, 40), SIZE, Clock(0.0)).deviation
        > 1.5 * Target(30).motion.deviation
    )


def test_doubt_grows_with_distance_and_with_time_unseen() -> None:
    target = Target(10)
    motion = target.at(3.1)
    here = motion.expected_box
    assert [motion.doubt(here.shifted(right, 0)) for right in (0, 10, 80)] == [0, 0, 1]
    doubts = []
    for index in range(2, 34):
        target.clock.miss()
        motion.coast(None, 0.5, is_lost=False)
        doubts.append(target.at(3 + index / 10).doubt(motion.expected_box))
    assert doubts == sorted(doubts)
    assert 0 < doubts[0] < doubts[-1] == 1


@pytest.mark.parametrize("stamp", [0.0, math.nan])
def test_a_jump_in_time_stops_the_motion(stamp: float) -> None:
    target = Target(30)
    deviation = target.motion.deviation
    assert target.at(stamp).deviation > 2 * deviation
    target.motion.coast(None, 0.5, is_lost=False)
    assert target.motion.box == pytest.approx((400, 100, 40, 40))


def test_a_slow_camera_gives_the_true_velocity() -> None:
    target = Target(1)
    for stamp in (4.01, 5.02):
        target.at(stamp).observe(Box(400 + 8 * (stamp - 3), 100, 40, 40))
    assert target.at(6.02).expected_box.x - target.motion.box.x == pytest.approx(8, abs=0.1)


def test_whatever_is_observed_the_box_is_finite_and_in_the_frame() -> None:
    rng, target = np.random.default_rng(0), Target(10)
    for _ in range(500):
        motion = target.at(rng.choice([None, 0.0, 1e-9, rng.uniform(0, 2), 1e9]))
        if rng.random() < 0.5:
            motion.observe(Box.from_corners(*rng.normal(0, 10.0 ** rng.integers(-3, 6), 4)))
        else:
            motion.coast(ELSEWHERE, 0.5, is_lost=False)
        assert all(0 <= at <= side for at, side in zip(motion.box.centre, SIZE, strict=True))
        assert all(0 < each <= side for each, side in zip(motion.box[2:], SIZE, strict=True))


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_a_skipped_frame_moves_the_search_on_and_widens_the_prior(rate_hz: int) -> None:
    target = Target(rate_hz)
    deviation = target.motion.deviation
    assert target.at(3.5).expected_box == pytest.approx((450, 100, 40, 40), abs=1)
    assert target.motion.deviation > deviation


def test_a_hint_steers_a_coasting_box_but_does_not_size_it() -> None:
    motion = Target(30).motion
    motion.coast(ELSEWHERE, 0.1, is_lost=False)
    assert (*motion.box.centre, *motion.box[2:]) == pytest.approx((*ELSEWHERE.box.centre, 40, 40))


def test_a_bias_in_size_does_not_feed_on_itself_but_real_growth_is_followed() -> None:
    targets = Target(30), Target(30)
    for index in range(1, 61):
        biased, approaching = (each.at(3 + index / 30) for each in targets)
        biased.observe(biased.expected_box.scaled(1.2))
        approaching.observe(Box(400, 100, 40, 40).scaled(2 ** (index / 30)))
    assert biased.expected_box.scale < 1.25 * 40
    assert approaching.expected_box.scale > approaching.box.scale / 2


def test_a_box_that_suddenly_doubles_is_not_steady_and_barely_zooms_the_search() -> None:
    motion = Target(30).motion
    assert motion.is_steady
    motion.observe(Box(400, 100, 40, 80))
    assert not motion.is_steady
    assert motion.steady_box.scale < 42
