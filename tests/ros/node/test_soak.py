"""720p at 30 Hz, with retargeting, camera restarts and bad frames mixed in."""

import time
from pathlib import Path

import numpy as np
import pytest
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from parallel_tracker.camera.frames import stamp_ns
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker_ros.messages import header_of
from tests.ros.station import Station, as_message, tracker_node

RATE_HZ = 30
# Each round has every kind of event once.
ROUND_FRAMES = 4 * RATE_HZ


class Soak:
    def __init__(self, station: Station) -> None:
        self.station, self.flight = station, GeneratedFlight()
        indices = [*range(30), *range(30, 0, -1)]
        messages = [as_message(frame) for frame in self.flight.frames(31)]
        self.loop = [(index, messages[index]) for index in indices]
        self.camera = station.create_publisher(Image, "/image", 5)
        self.rounds = 0
        self.latencies_ms: list[float] = []
        station.create_subscription(TrackedBox, "/tracker/bbox", self._time, 10)
        station.create_subscription(
            CompressedImage, "/tracker/debug_image/compressed", lambda _: None, 1
        )

    def play_round(self) -> None:
        station, start = self.station, time.monotonic()
        for step in range(ROUND_FRAMES):
            index, message = self.loop[step % len(self.loop)]
            message.header = header_of(time.monotonic_ns(), "optical")
            message.encoding = {40: "32FC1", 41: "nv21?", 42: "rgba8"}.get(step, "bgr8")
            if step == 15:
                station.show(self.camera, message)
                assert station.set_target(self.flight.box(index)).success
            else:
                self.camera.publish(message)
            if step == 100:
                assert station.call(Trigger, "/tracker/clear_target").success
            station.pause(start + (step + 1) / RATE_HZ - time.monotonic())
        assert TrackedBox.TRACKING in [box.state for box in station.boxes]
        station.boxes.clear()
        self.rounds += 1
        station.destroy_publisher(self.camera)
        qos = qos_profile_sensor_data if self.rounds % 2 else 5
        self.camera = station.create_publisher(Image, "/image", qos)

    def run(self, seconds: float) -> float:
        """Returns the 99th percentile from camera to subscriber."""
        self.latencies_ms.clear()
        for _ in range(round(seconds * RATE_HZ / ROUND_FRAMES)):
            self.play_round()
        return float(np.percentile(self.latencies_ms, 99))

    def _time(self, box: TrackedBox) -> None:
        if box.state == TrackedBox.TRACKING:
            self.latencies_ms.append((time.monotonic_ns() - stamp_ns(box.header)) / 1e6)


def memory_mb(pid: int) -> float:
    return (
        int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024 / 1e6
    )


@pytest.mark.parametrize(
    ("part_s", "parts"), [(8, 2), pytest.param(60, 30, marks=pytest.mark.soak)]
)
def test_memory_and_latency_hold(part_s: int, parts: int, station: Station) -> None:
    # The short form may run on a busy machine, whose stalls must not refuse its targets.
    soak, timeout_s = Soak(station), 0.5 if parts > 10 else 30
    with tracker_node(image_timeout=timeout_s, frozen_timeout=2 * timeout_s) as node:
        station.show(soak.camera, soak.loop[0][1])
        figures = []
        for part in range(1, parts + 1):
            figures.append((soak.run(part_s), memory_mb(node.pid)))
            print("after {} s: p99 {:.1f} ms, {:.1f} MB".format(part * part_s, *figures[-1]))
        assert node.poll() is None
    latencies, memory = np.transpose(figures)
    assert memory.max() <= 1.05 * memory[0]
    # Only the long form, on a quiet machine, can judge time.
    if parts > 10:
        assert np.median(latencies[-5:]) <= 1.2 * np.median(latencies[:5])
