"""Times the real node for `parallel-tracker bench`, which finds this module by its entry point."""

import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from subprocess import DEVNULL
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import Image

from parallel_tracker import TrackerError
from parallel_tracker.camera.frames import Frame, stamp_ns
from parallel_tracker.live.meter import TIMED_FRAMES
from parallel_tracker.tools.benchmark.rows import Row, Timing
from parallel_tracker.tools.benchmark.scenes import Scene
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import header_of, image_message, result_of
from parallel_tracker_ros.replay.polling import PollingNode
from parallel_tracker_ros.replay.processes import (
    START_TIMEOUT_S,
    isolate_ros,
    parameter_options,
    peak_memory_mb,
    running,
)
from parallel_tracker_ros.running import ros_running
from parallel_tracker_ros.transport import use_shipped_profile

# 4K at 60 Hz is more than a camera link carries.
RATE_HZ, LARGE_RATE_HZ, LARGE_HEIGHT = 60, 30, 1080
DRAIN_S = 0.2


class _Camera(PollingNode):
    """A reliable camera that stamps by the steady clock, and hears the node's answers."""

    def __init__(self) -> None:
        super().__init__("bench_camera")
        self.images = self.create_publisher(Image, topics.IMAGE, 1)
        self.boxes: list[tuple[TrackedBox, float]] = []
        self.health: dict[str, str] = {}
        self.create_subscription(TrackedBox, f"{topics.NODE_NAME}/{topics.BBOX}", self._on_box, 99)
        self.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_health, 1)

    def send(self, message: Image) -> None:
        message.header = header_of(time.monotonic_ns(), "camera")
        self.images.publish(message)

    def _on_box(self, box: TrackedBox) -> None:
        self.boxes.append((box, (time.monotonic_ns() - stamp_ns(box.header)) / 1e9))

    def _on_health(self, report: DiagnosticArray) -> None:
        self.health = {each.key: each.value for each in report.status[0].values}


def measure(scene: Scene, settings: dict[str, Any], frames: int) -> Iterator[Row]:
    isolate_ros()
    # The node inherits the profile, as it does when a user exports it.
    use_shipped_profile()
    options = parameter_options(settings | {"initial_bbox": scene.box, "image_timeout": 0})
    rate_hz = LARGE_RATE_HZ if scene.size[1] > LARGE_HEIGHT else RATE_HZ
    messages = [image_message(Frame(image, 0)) for image in scene.images]
    with ros_running([]), closing(_Camera()) as camera:
        start = time.monotonic()
        with running("tracker_node", ["--ros-args", *options], DEVNULL) as node:
            while not camera.boxes:
                if node.poll() is not None or time.monotonic() > start + START_TIMEOUT_S:
                    raise TrackerError("the tracker node did not start")
                camera.send(messages[0])
                camera.listen_until(time.monotonic() + 0.05)
            ready_s = time.monotonic() - start
            stream = cycle(scene.timed(messages))
            # The timed part is long enough to fill the node's history and its record of timings.
            for count in (scene.lead_in_frames(rate_hz), max(frames, TIMED_FRAMES)):
                camera.boxes.clear()
                start = time.monotonic()
                for index in range(count):
                    camera.send(next(stream))
                    camera.listen_until(start + (index + 1) / rate_hz)
                health, seconds = camera.health, time.monotonic() - start
                camera.listen_until(time.monotonic() + DRAIN_S)
            memory_mb = peak_memory_mb(node.pid)
    results = [result_of(box) for box, _ in camera.boxes]
    stages = {
        name: Timing(float(health[f"{key}_median_ms"]), float(health[f"{key}_p99_ms"]))
        for name, key in (("total", "latency"), ("update", "update"), ("node", "overhead"))
    }
    stages["camera to subscriber"] = Timing.of([delay for _, delay in camera.boxes])
    figures = {
        "camera_hz": rate_hz,
        "boxes_hz": len(results) / seconds,
        "peak_memory_mb": memory_mb,
        "ready_s": ready_s,
    }
    yield Row("node", health["engine"], scene.case, stages, scene.share_as_meant(results), figures)
