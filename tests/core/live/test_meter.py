import pytest

from parallel_tracker.live.meter import Meter


def test_the_meter_tells_frames_lost_on_the_way_from_frames_skipped() -> None:
    meter = Meter(0.0)
    for index in range(1, 121):
        now = index / 30
        if index % 5:
            number = meter.arrived(now, int(1e9 * now))
            if number % 2:
                meter.taken(now, number)
                meter.answered(now, 0.004, now + 0.005)
    reading = meter.read(4.0)
    assert reading[:4] == pytest.approx((24, 12, 0.5, 0.2), rel=0.1)
    assert reading.timings_ms["overhead_median_ms"] == pytest.approx(1)
    assert meter.read(9.0)[:4] == (0, 0, 0, 0)
