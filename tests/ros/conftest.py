"""These tests run the installed programs on a real ROS 2, each in a process of its own."""

from collections.abc import Iterator

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions

from parallel_tracker_ros.processes import isolate_ros
from tests.ros.station import Station


@pytest.fixture(autouse=True)
def ros() -> Iterator[None]:
    """A new domain for each test, so that none hears the nodes of the one before."""
    isolate_ros()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def station(ros: None) -> Iterator[Station]:
    station = Station()
    yield station
    station.destroy_node()
