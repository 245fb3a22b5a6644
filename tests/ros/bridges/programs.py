"""Starting a bridge, and reading its line of the diagnostics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from subprocess import Popen

from diagnostic_msgs.msg import DiagnosticStatus

from parallel_tracker_ros.replay.processes import running
from tests.ros.station import Station


@contextmanager
def program(name: str, **parameters: object) -> Iterator[Popen[bytes]]:
    options = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    with running(name, ["--ros-args", *options]) as process:
        yield process


def health(
    station: Station, job: str, words: str, each_time: Callable[[], object] | None = None
) -> DiagnosticStatus:
    """The next diagnostics of a job whose message has these words."""

    def matching() -> list[DiagnosticStatus]:
        statuses = (report.status[0] for report in station.reports)
        return [each for each in statuses if each.name.endswith(job) and words in each.message]

    station.reports.clear()
    station.wait(matching, each_time)
    return matching()[0]
