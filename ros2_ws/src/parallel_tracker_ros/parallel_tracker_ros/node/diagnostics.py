"""The node's health on /diagnostics, with the likely cause of whatever is wrong."""

import logging
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from parallel_tracker import State
from parallel_tracker.live.faults import Faults
from parallel_tracker.live.meter import WINDOW_S, Reading
from parallel_tracker_ros import topics
from parallel_tracker_ros.node.worker import Wiring, Worker

PERIOD_S = 1.0
# A camera that starts with the node needs this long, and its silence until then is not logged.
START_GRACE_S = 3.0
SILENT_S = 1.0
# A frame lost now and then does no harm.
MAX_LOST_SHARE = 0.1


class Diagnostics:
    def __init__(self, node: Node, wiring: Wiring) -> None:
        self._wiring = wiring
        self._name = f"{node.get_fully_qualified_name().lstrip('/')}: tracking"
        self._publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, topics.QOS)
        self._logged = Faults()

    def publish(self, worker: Worker | None, engine: str) -> None:
        status = DiagnosticStatus(name=self._name, hardware_id=engine)
        if worker is None:
            status.level, status.message = DiagnosticStatus.WARN, "the node is not active"
        else:
            self._describe(worker, engine, status)
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._wiring.clock.now().to_msg()
        self._publisher.publish(message)

    def _describe(self, worker: Worker, engine: str, status: DiagnosticStatus) -> None:
        now, meter = time.monotonic(), worker.meter
        reading, (track_id, result) = meter.read(now), worker.sighting
        state = "IDLE" if result is None else result.state.name
        faults = self._wiring.faults.since(now - WINDOW_S)
        problems = [fault.text for fault in faults] + self._flow_problems(worker, reading, now)
        if state == State.LOST.name and not problems:
            problems.append("the target is lost: it is hidden, out of view or much changed")
        status.message = "; ".join(problems) or state
        status.level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        if any(fault.level >= logging.ERROR for fault in faults):
            status.level = DiagnosticStatus.ERROR
        figures = {"input_rate_hz": reading.input_hz, "output_rate_hz": reading.output_hz}
        values = {
            "engine": engine,
            "state": state,
            "track_id": track_id,
            **{name: f"{value:.2f}" for name, value in (figures | reading.timings_ms).items()},
            "received_frames": meter.received,
            "skipped_frames": meter.skipped,
            "refused_frames": meter.refused,
        }
        status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]

    def _flow_problems(self, worker: Worker, reading: Reading, now: float) -> list[str]:
        parameters, meter, problems = self._wiring.parameters, worker.meter, []
        if meter.last_arrival is None or now - meter.last_arrival > SILENT_S:
            problems.append(f"no images on {worker.camera.topic}: {worker.camera.why_silent()}")
        else:
            if meter.received > 2 and reading.input_hz < parameters["min_rate"]:
                problems.append(
                    f"low rate of {reading.input_hz:.1f} Hz: the camera is slow, perhaps from a "
                    "long exposure, or its link is"
                )
            if reading.missing_share > MAX_LOST_SHARE:
                problems.append(
                    f"{reading.missing_share:.0%} of frames are dropped before the node: give the "
                    "camera's process the Fast DDS profile"
                )
            if reading.skipped_share > MAX_LOST_SHARE:
                problems.append(
                    f"{reading.skipped_share:.0%} of frames are skipped: the tracker is slower "
                    "than the camera"
                )
        # A replay in lockstep sets no timeout, and has no pace to keep.
        if parameters["image_timeout"] and now - meter.started > START_GRACE_S:
            for problem in problems:
                self._logged.report(problem)
        return problems
