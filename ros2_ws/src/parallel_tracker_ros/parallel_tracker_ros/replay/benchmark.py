"""Times the real node for `parallel-tracker bench`, which finds this module by its entry points."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from importlib.util import find_spec
from itertools import cycle
from subprocess import DEVNULL, Popen
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import CompressedImage, Image

from parallel_tracker import TrackerError
from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.live.meter import TIMED_FRAMES
from parallel_tracker.tools.benchmark.job import Job
from parallel_tracker.tools.benchmark.rows import PROCESSOR, TOTAL, Row, Timing
from parallel_tracker.tools.benchmark.scenes import JPEG, Scene
from parallel_tracker.tools.benchmark.usage import peak_memory_mb, processor_s
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import byte_array, header_of, result_of
from parallel_tracker_ros.replay.onlookers import Onlookers, attached
from parallel_tracker_ros.replay.polling import PollingNode
from parallel_tracker_ros.replay.processes import (
    START_TIMEOUT_S,
    isolate_ros,
    parameter_options,
    running,
)
from parallel_tracker_ros.running import ros_running
from parallel_tracker_ros.transport import use_shipped_profile

# The last boxes have this long to arrive.
DRAIN_S = 0.2
# Images go out this far apart while the programs start.
START_PERIOD_S = 0.05
# The row's name for each of the node's own timings.
STAGES = {TOTAL: "latency", "update": "update", "node": "overhead"}


class _Camera(PollingNode):
    """A reliable camera that stamps by the steady clock, and hears the node's answers."""

    def __init__(self, kind: type) -> None:
        super().__init__("bench_camera")
        self._images = self.create_publisher(kind, topics.IMAGE, 1)
        self.boxes: list[tuple[TrackedBox, float]] = []
        self.health: dict[str, str] = {}
        self.create_subscription(TrackedBox, f"{topics.NODE_NAME}/{topics.BBOX}", self._on_box, 99)
        self.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_health, 10)

    def play(self, messages: Iterator[Any], count: int, period_s: float) -> float:
        """Returns how long it took, which is too long if the images cannot be sent that fast."""
        start = time.monotonic()
        for index in range(count):
            message = next(messages)
            message.header = header_of(time.monotonic_ns(), "camera")
            self._images.publish(message)
            # A camera that has fallen behind must still hear the answers.
            self.poll(0)
            self.listen_until(start + (index + 1) * period_s)
        return time.monotonic() - start

    def _on_box(self, box: TrackedBox) -> None:
        self.boxes.append((box, (time.monotonic_ns() - stamp_ns(box.header)) / 1e9))

    def _on_health(self, report: DiagnosticArray) -> None:
        values = {each.key: each.value for each in report.status[0].values}
        if "latency_median_ms" in values:
            self.health = values


def measure(scene: Scene, job: Job, has_operator: bool = False) -> Iterator[Row]:
    # The node inherits the profile, as it does when a user exports it.
    use_shipped_profile()
    settings = job.settings | {"initial_bbox": scene.boxes[0], "image_timeout": 0}
    for name in job.formats:
        isolate_ros()
        kind = CompressedImage if name == JPEG else Image
        messages = [
            kind(**fields | {"data": byte_array(fields["data"])})
            for fields in scene.message_fields(name)
        ]
        with (
            ros_running([]),
            closing(_Camera(kind)) as camera,
            attached() if has_operator else nullcontext() as onlookers,
            running("tracker_node", ["--ros-args", *parameter_options(settings)], DEVNULL) as node,
        ):
            row = _time(scene, job, camera, messages, node, onlookers)
        yield row._replace(case=scene.case._replace(format=name))


def measure_with_operator(scene: Scene, job: Job) -> Iterator[Row]:
    if find_spec("pymavlink"):
        yield from measure(scene, job, has_operator=True)
    else:
        print('the bridge is not timed: install the extra "mavlink"', file=sys.stderr)


def _time(
    scene: Scene,
    job: Job,
    camera: _Camera,
    messages: list[Any],
    node: "Popen[bytes]",
    onlookers: Onlookers | None,
) -> Row:
    programs = {"node": node, **(onlookers.programs if onlookers else {})}
    start, loop = time.monotonic(), cycle(scene.timed(messages))

    def wait(message: Any) -> None:
        if ended := [name for name, each in programs.items() if each.poll() is not None]:
            raise TrackerError(f"the {ended[0]} has stopped")
        if time.monotonic() > start + START_TIMEOUT_S:
            raise TrackerError(f"the {' or the '.join(programs)} did not start")
        camera.play(iter([message]), 1, START_PERIOD_S)

    while not camera.boxes:
        wait(messages[0])
    ready_s = time.monotonic() - start
    while not camera.health or (onlookers and not onlookers.are_attached):
        wait(next(loop))
    camera.play(loop, scene.lead_in_frames(job.rate_hz), 1 / job.rate_hz)
    camera.listen_until(time.monotonic() + DRAIN_S)

    # By default this fills the node's history and its record of timings.
    count = job.frames or TIMED_FRAMES
    camera.boxes.clear()
    used = {name: processor_s(each.pid) for name, each in programs.items()}
    pictures = onlookers.pictures if onlookers else 0
    seconds = camera.play(loop, count, 1 / job.rate_hz)
    health = camera.health
    camera.listen_until(time.monotonic() + DRAIN_S)
    if not (results := [result_of(box) for box, _ in camera.boxes]):
        raise TrackerError("the node gave no box while it was timed")
    each_ms = {
        name: 1e3 * (processor_s(each.pid) - used[name]) / len(results)
        for name, each in programs.items()
    }

    stages = {
        name: Timing(float(health[f"{key}_median_ms"]), float(health[f"{key}_p99_ms"]))
        for name, key in STAGES.items()
    }
    stages[PROCESSOR] = Timing(mean_ms=each_ms.pop("node"))
    delays = Timing.of([delay for _, delay in camera.boxes])
    stages["camera to subscriber"] = Timing(delays.median_ms, delays.p99_ms)
    figures = {
        "camera_hz": count / seconds,
        "boxes_hz": len(results) / seconds,
        "peak_memory_mb": peak_memory_mb(node.pid),
        "ready_s": ready_s,
        **{f"{name}_processor_ms": value for name, value in each_ms.items()},
    }
    if onlookers:
        figures["pictures_hz"] = (onlookers.pictures - pictures) / (seconds + DRAIN_S)
    return Row("node", health["engine"], scene.case, stages, scene.share_as_meant(results), figures)
