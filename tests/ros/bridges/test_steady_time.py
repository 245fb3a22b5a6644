import time

import pytest
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time

from parallel_tracker_ros.bridges.mavlink.steady_time import SteadyTime


def test_a_stamp_keeps_its_age_when_the_date_moves_against_the_steady_clock(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    node, steady = Node("clocks"), time.monotonic
    clock = SteadyTime(node)
    for shift_s in (0, 3600):
        monkeypatch.setattr(time, "monotonic", lambda shift_s=shift_s: steady() + shift_s)
        taken_at = clock.of_stamp(time.time_ns() - 100 * 10**9)
        assert clock.now() - taken_at == pytest.approx(100, abs=10)
    assert clock.of_stamp(0) is clock.of_stamp(500 * 10**9) is None
    node.destroy_node()


def test_simulated_time_that_starts_over_does_not_run_backwards() -> None:
    node = Node("clocks", parameter_overrides=[Parameter("use_sim_time", value=True)])
    clock, readings = SteadyTime(node), []
    for seconds in (50, 51, 2, 3):
        node.get_clock().set_ros_time_override(Time(seconds=seconds))
        readings.append((clock.now(), clock.of_stamp((seconds - 1) * 10**9)))
    assert readings == [(50, 49), (51, 50), (51, 50), (52, 51)]
    node.destroy_node()
