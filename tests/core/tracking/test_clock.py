import math
from collections.abc import Callable

import pytest

from parallel_tracker.tracking.clock import Clock


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
@pytest.mark.parametrize(
    "stamp_of",
    [
        lambda n, rate: n / rate,
        lambda n, rate: n // 3 * 3 / rate,
        lambda n, rate: float(n // rate),
        lambda n, rate: None if n % 4 else n / rate,
        lambda n, rate: n / rate + 0.9 * (n == 100) if n <= 100 else None,
    ],
    ids=["exact", "coarse", "whole seconds", "some missing", "a dropout and then none"],
)
def test_poor_stamps_neither_speed_time_up_nor_slow_it(
    stamp_of: Callable[[int, int], float | None], rate_hz: int
) -> None:
    clock, periods = Clock(0.0), []
    for n in range(1, 200):
        clock.tick(stamp_of(n, rate_hz))
        assert not clock.has_jumped or n == rate_hz
        periods.append(clock.period)
    assert periods[100:] == pytest.approx([1 / rate_hz] * 99)


def running_at(period: float) -> Clock:
    """Its last stamp is 10 periods, and it has seen the target in every frame."""
    clock = Clock(0.0)
    for n in range(1, 11):
        clock.tick(n * period)
        clock.see()
    return clock


@pytest.mark.parametrize("stamp", [1.7, 1.1, 1.0, None], ids=["shows", "hides", "same", "none"])
def test_a_dropout_counts_once_whether_or_not_the_stamp_shows_it(stamp: float | None) -> None:
    clock = running_at(0.1)
    clock.report_gap(0.7)
    clock.tick(stamp)
    assert clock.unseen_s == pytest.approx(0.6)
    clock.miss()
    assert clock.unseen_s == pytest.approx(0.7)


@pytest.mark.parametrize("period", [0.5, 1.01, 2.0])
def test_a_slow_camera_has_no_dropouts(period: float) -> None:
    clock = Clock(0.0)
    for n in range(1, 10):
        clock.tick(n * period + 0.01 * (n % 2))
        assert clock.unseen_s == 0
        assert clock.period == pytest.approx(period, abs=0.011)


@pytest.mark.parametrize("stamp", [0.0, math.nan, math.inf])
def test_a_stamp_that_makes_no_sense_takes_the_usual_period(stamp: float) -> None:
    clock = running_at(0.1)
    clock.tick(stamp)
    assert (clock.has_jumped, clock.period, clock.unseen_s) == (True, pytest.approx(0.1), 0)
