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
        assert not clock.tick(stamp_of(n, rate_hz))
        periods.append(clock.period)
    assert periods[100:] == pytest.approx([1 / rate_hz] * 99)
