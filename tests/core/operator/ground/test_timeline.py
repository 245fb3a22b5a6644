import math

import numpy as np
import pytest

from parallel_tracker.operator.ground.rotations import from_angles, heading, pitch_and_yaw
from parallel_tracker.operator.ground.timeline import NoPoseError, Timeline


def line(*times: float) -> Timeline:
    timeline = Timeline("pose")
    for time in times:
        timeline.add(time, [3 * time])
    return timeline


def test_a_steady_motion_is_read_exactly_between_samples_and_just_past_them() -> None:
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.uniform(0.001, 0.3, 50))
    timeline = line(*times)
    for time in rng.uniform(times[0], times[-1] + 0.03, 500):
        reading = timeline.at(time)
        assert (reading.value[0], reading.rate[0]) == pytest.approx((3 * time, 3))


def test_a_rotation_takes_the_short_way_round() -> None:
    timeline = Timeline("attitude", is_rotation=True)
    for time, degrees in ((0.0, 170), (0.2, -170)):
        timeline.add(time, from_angles(0, 0, math.radians(degrees)))
    assert abs(heading(timeline.at(0.1).value)) == pytest.approx(math.pi)


def test_a_gimbal_that_looks_straight_down_still_has_a_yaw() -> None:
    assert pitch_and_yaw(from_angles(0, math.pi / 2, 2)) == pytest.approx((math.pi / 2, 2))


@pytest.mark.parametrize(
    ("times", "words", "may_come"),
    [
        ((), "no usable pose has arrived", True),
        ((8, 9), "stale: the newest is 1.0 s older", True),
        ((9.5, 10.5), "stale: 1.0 s passed", False),
        ((11, 11.1), "1.0 s newer than the image", False),
    ],
)
def test_a_time_that_the_samples_do_not_cover_is_refused(
    times: tuple[float, ...], words: str, may_come: bool
) -> None:
    with pytest.raises(NoPoseError, match=words) as refusal:
        line(*times).at(10)
    assert bool(refusal.value.behind_s) == may_come


def test_late_and_impossible_samples_are_passed_over_and_a_restart_is_followed() -> None:
    timeline = line(10, 10.1)
    for time, value in ((10.05, 0), (10.15, math.nan), (10.16, 1e300), (10.2, 30.6)):
        timeline.add(time, [value])
    assert timeline.at(10.15).value == pytest.approx([30.45])
    assert line(10, 1e6, 10.1, 10.2).at(10.15).value == pytest.approx([30.45])
    unfilled = Timeline("attitude", is_rotation=True)
    unfilled.add(0, [0, 0, 0, 0])
    with pytest.raises(NoPoseError):
        unfilled.at(0)
