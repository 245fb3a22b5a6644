"""Print the processor time that the operator's page takes, with no viewer and with one.

A camera, an idle tracker node and the console run as three processes. A frame is published only
when the one before has been dealt with, so none is skipped, however busy the computer is.
"""

import asyncio
import os
import re
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import aiohttp
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import Image

from parallel_tracker.operator.console.protocol import parse
from parallel_tracker.tools.generated.flight import RATE_HZ, GeneratedFlight
from parallel_tracker_ros import topics
from parallel_tracker_ros.messages import header_of, image_message
from parallel_tracker_ros.replay.polling import PollingNode
from parallel_tracker_ros.replay.processes import isolate_ros, parameter_options, running
from parallel_tracker_ros.running import ros_program
from parallel_tracker_ros.transport import use_shipped_profile

SIZES = (1280, 720), (3840, 2160)
VIEWER_SIDE = 1280
WARM_UP_FRAMES, FRAMES = 20, 150
REPEAT_S = 3.0


class Camera(PollingNode):
    """Publishes one picture again and again, each time with a new stamp."""

    def __init__(self) -> None:
        super().__init__("camera")
        self._images = self.create_publisher(Image, topics.IMAGE, 1)
        self._boxes: list[Any] = []
        self.create_subscription(TrackedBox, f"tracker/{topics.BBOX}", self._boxes.append, 1)

    def publish(self, message: Any) -> None:
        """Returns when the node has answered, and no sooner than a frame's period."""
        due = time.monotonic() + 1 / RATE_HZ
        self._boxes.clear()
        while not self._boxes:
            message.header = header_of(time.time_ns(), "camera")
            self._images.publish(message)
            deadline = time.monotonic() + REPEAT_S
            while not self._boxes and time.monotonic() < deadline:
                self.poll(REPEAT_S)
        self.listen_until(due)


async def measure(camera: Camera, message: Any, pids: dict[str, int], address: str | None) -> str:
    async with aiohttp.ClientSession() as http:
        socket = await http.ws_connect(address + "socket") if address else None
        if socket is not None:
            await socket.send_json({"kind": "hello"})
            await socket.receive()
        shown, sizes = 0, list[int]()
        for index in range(-WARM_UP_FRAMES, FRAMES):
            if index == 0:
                before, sizes = {name: cpu_s(pid) for name, pid in pids.items()}, []
            if socket is not None:
                await socket.send_json({"kind": "ready", "shown": shown, "side": VIEWER_SIDE})
            camera.publish(message)
            if socket is not None:
                line, _, jpeg = (await socket.receive_bytes()).partition(b"\n")
                if jpeg:
                    shown = parse(line.decode())["picture"]["number"]
                    sizes.append(len(jpeg))
        costs = [f"{n} {1e3 * (cpu_s(pid) - before[n]) / FRAMES:.1f}" for n, pid in pids.items()]
    pictures = f"; {len(sizes)} pictures of {sum(sizes) / len(sizes) / 1e3:.0f} kB" if sizes else ""
    return ", ".join(costs) + pictures


def cpu_s(pid: int) -> float:
    """User and system time of all of a process's threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    isolate_ros()
    use_shipped_profile()
    with ros_program("console_benchmark"):
        camera = Camera()
        print(f"Processor ms per frame, over {FRAMES} frames of bgr8")
        for size in SIZES:
            message = image_message(GeneratedFlight(*size).frame(0))
            with ExitStack() as stack:
                options = parameter_options({"image_timeout": 0, "frozen_timeout": 0})
                node, console = (
                    stack.enter_context(running(name, ["--ros-args", *words], subprocess.PIPE))
                    for name, words in (("tracker_node", options), ("console", ["-p", "port:=0"]))
                )
                assert console.stdout is not None
                [address] = re.findall(r"http\S+", console.stdout.readline().decode())
                pids = {"console": console.pid, "node": node.pid, "camera": os.getpid()}
                for label, viewed in (("no viewer", None), ("one viewer", address)):
                    costs = asyncio.run(measure(camera, message, pids, viewed))
                    print(f"{size[0]}x{size[1]}, {label}: {costs}", flush=True)


if __name__ == "__main__":
    main()
