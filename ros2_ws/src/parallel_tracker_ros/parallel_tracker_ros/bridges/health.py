"""A bridge's line on /diagnostics."""

from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node

from parallel_tracker.live.faults import Faults
from parallel_tracker_ros import topics

PERIOD_S = 1.0
# The other programs and the link need this many periods to come up, and until then nothing is
# logged.
START_GRACE = 3


class Health:
    """Publishes the state of one job, and logs each problem when it begins."""

    def __init__(self, node: Node, job: str) -> None:
        self._clock, self._logged, self._published = node.get_clock(), Faults(), 0
        self._name = f"{node.resolve_topic_name(topics.NODE_NAME).lstrip('/')}: {job}"
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, topics.QOS)

    def publish(self, problems: Sequence[str], otherwise: str) -> None:
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        text = "; ".join(problems) or otherwise
        message = DiagnosticArray(status=[DiagnosticStatus(level=level, name=self._name)])
        message.header.stamp, message.status[0].message = self._clock.now().to_msg(), text
        self._publisher.publish(message)
        self._published += 1
        if self._published > START_GRACE:
            for problem in problems:
                self._logged.report(problem)
