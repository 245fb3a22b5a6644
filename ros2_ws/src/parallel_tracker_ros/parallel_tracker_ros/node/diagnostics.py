"""The node's health as a message on /diagnostics."""

import logging

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from parallel_tracker.live.health import Report
from parallel_tracker_ros import topics

LEVELS = {
    logging.INFO: DiagnosticStatus.OK,
    logging.WARNING: DiagnosticStatus.WARN,
    logging.ERROR: DiagnosticStatus.ERROR,
}


class Diagnostics:
    """Publishes reports under the node's name."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._name = f"{node.get_fully_qualified_name().lstrip('/')}: tracking"
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, topics.QOS)

    def publish(self, report: Report, engine: str) -> None:
        status = DiagnosticStatus(
            name=self._name,
            hardware_id=engine,
            level=LEVELS[report.level],
            message=report.message,
            values=[KeyValue(key=key, value=str(value)) for key, value in report.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._clock.now().to_msg()
        self._publisher.publish(message)
