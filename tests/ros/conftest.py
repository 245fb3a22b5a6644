"""These tests run the installed programs on a real ROS 2, each in a process of its own."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from parallel_tracker_ros.transport import choose_own_middleware, use_shipped_profile

# The imports below load the middleware.
choose_own_middleware()
from parallel_tracker_ros.replay.processes import isolate_ros  # noqa: E402
from parallel_tracker_ros.running import ros_running  # noqa: E402
from tests.ros.station import Station  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """One worker runs them all, since each test already starts several processes."""
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.xdist_group("ros"))


@pytest.fixture(autouse=True)
def ros() -> Iterator[None]:
    """A new domain for each test, so that none hears the nodes of the one before."""
    isolate_ros()
    use_shipped_profile()
    with ros_running([]):
        yield


@pytest.fixture
def station(ros: None) -> Iterator[Station]:
    station = Station()
    yield station
    station.destroy_node()
