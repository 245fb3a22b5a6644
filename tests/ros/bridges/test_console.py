"""The operator's page in a real Chromium, against the real console and the real node."""

import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

import pytest
from parallel_tracker_msgs.msg import TrackedBox
from rclpy.node import Node
from sensor_msgs.msg import Image

from parallel_tracker import Box
from parallel_tracker.camera.frames import Frame
from parallel_tracker.tools.generated.flight import RATE_HZ, GeneratedFlight
from parallel_tracker_ros.messages import box_of
from parallel_tracker_ros.replay.processes import running
from tests.browser import DESKTOP, PHONE, Page, chromium
from tests.cars import blue_car
from tests.operator_client import Client, use_page
from tests.ros.station import TIMEOUT_S, Station, as_message, tracker_node

SIZE = 640, 360
TOPIC = "/front/image_raw"
# The camera shows every third frame of the flight, at 10 Hz.
STEP = 3


class Camera:
    """Hovers on one frame of the flight, or flies on to another."""

    def __init__(self, flight: GeneratedFlight) -> None:
        self.index = self.goal = 0
        self.is_on = True
        self._picture = cache(lambda index: flight.frame(index).image)
        self._node = Node("camera")
        self.publisher = self._node.create_publisher(Image, TOPIC, 1)
        self._closed = Event()
        self._thread = Thread(target=self._run)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._node.destroy_node()

    def _run(self) -> None:
        stamp_ns = 10**9
        while not self._closed.wait(STEP / RATE_HZ):
            stamp_ns += STEP * 10**9 // RATE_HZ
            if self.is_on:
                self.index = min(self.index + STEP, self.goal)
                self.publisher.publish(as_message(Frame(self._picture(self.index), stamp_ns)))


@pytest.fixture
def camera(ros: None, flight: GeneratedFlight) -> Iterator[Camera]:
    camera = Camera(flight)
    yield camera
    camera.close()


@pytest.fixture(scope="module")
def chrome() -> Iterator[Any]:
    with chromium() as chrome:
        yield chrome


@contextmanager
def serving(executable: str, *arguments: str) -> Iterator[str]:
    """The address that the program prints."""
    with running(executable, arguments, subprocess.PIPE) as process:
        yield printed_address(process)


def printed_address(process: Any) -> str:
    lines = (re.match(r"Open (\S+)", line.decode()) for line in process.stdout)
    return next(filter(None, lines))[1]


def console(*parameters: str) -> Any:
    """At a low rate, because Chromium draws slowly without a GPU."""
    options = [word for each in ("port:=0", "max_rate:=3", *parameters) for word in ("-p", each)]
    return serving("console", "--ros-args", *options)


def wait_until_drawn(page: Page, truth: dict[int, Box]) -> None:
    def is_drawn() -> bool:
        boxes = page.boxes()
        return (
            page.states() == dict.fromkeys(truth, "TRACKING")
            and boxes.keys() == truth.keys()
            and all(boxes[key].overlap(box) > 0.5 for key, box in truth.items())
        )

    page.wait(is_drawn)


def test_click_follow_add_clear_and_everything_that_can_stop(
    chrome: Any, camera: Camera, station: Station, flight: GeneratedFlight
) -> None:
    with ExitStack() as served, ExitStack() as node:
        address = served.enter_context(console())
        page = Page(chrome, address, SIZE, DESKTOP)
        page.wait_for_text("#alarm", "No tracker")
        # The console is not told the camera's topic. It asks the node.
        node.enter_context(tracker_node(f"image:={TOPIC}"))
        page.wait_for_video()
        page.wait_for_text("#figures", "frames/s")

        page.click(flight.box(0).centre)
        wait_until_drawn(page, {1: flight.box(0)})
        page.press("#add")
        page.click(blue_car(flight, 0).centre)
        wait_until_drawn(page, {1: flight.box(0), 2: blue_car(flight, 0)})
        page.click(flight.box(0).centre)
        page.wait_for_text("#toast", "already follows")

        camera.goal = 90
        assert flight.box(0).overlap(flight.box(90)) == 0
        wait_until_drawn(page, {1: flight.box(90), 2: blue_car(flight, 90)})
        station.wait(lambda: station.boxes and box_of(station.boxes[-1]).overlap(flight.box(90)))
        assert re.search(r"1 · \d+%", page.text(".box.primary"))

        page.press("[data-id='2'] .remove")
        wait_until_drawn(page, {1: flight.box(90)})

        camera.is_on = False
        page.wait_for_text("#alarm", "Camera has stopped")
        page.wait_for_text("#warnings", f"No images on {TOPIC}")
        assert (page.states(), page.boxes()) == ({1: "UNKNOWN"}, {})
        camera.is_on = True
        wait_until_drawn(page, {1: flight.box(90)})

        page.press("#clear")
        wait_until_drawn(page, {})
        station.wait(lambda: station.boxes[-1].state == TrackedBox.IDLE)

        node.close()
        page.wait_for_text("#alarm", "Tracker has stopped")
        page.wait_for_video()
        served.close()
        page.wait_for_text("#alarm", "Link lost")
        port = address.rstrip("/").rpartition(":")[2]
        served.enter_context(console(f"port:={port}"))
        page.wait_for_text("#alarm", "No tracker")
    assert page.script_errors() == []


def test_a_pick_refers_to_the_frame_that_was_seen_however_old_it_is(
    chrome: Any, camera: Camera, flight: GeneratedFlight
) -> None:
    with tracker_node(f"image:={TOPIC}"), console() as address:
        page = Page(chrome, address, SIZE)
        page.wait_for_video()
        left, top, right, bottom = flight.box(0).corners
        page.mouse("Pressed", (left - 3, top - 3))
        # Three seconds, which is more than the node keeps.
        camera.goal = 90
        page.wait(lambda: camera.index == camera.goal)
        for kind in ("Moved", "Released"):
            page.mouse(kind, (right + 3, bottom + 3))
        wait_until_drawn(page, {1: flight.box(90)})


def test_a_phone_needs_the_token_and_picks_by_touch(
    chrome: Any, camera: Camera, flight: GeneratedFlight, tmp_path: Path
) -> None:
    with tracker_node(f"image:={TOPIC}"), console(f"token_file:={tmp_path / 'token'}") as address:
        page = Page(chrome, address.partition("#")[0], SIZE, PHONE)
        page.wait_for_text("#alarm", "Token needed")
        assert camera.publisher.get_subscription_count() <= 1
        page = Page(chrome, address, SIZE, PHONE)
        page.wait_for_video()
        assert "token" not in chrome.current_url
        assert (
            chrome.execute_script("return document.documentElement.scrollWidth") == PHONE["width"]
        )

        x, y = flight.box(0).centre
        page.touch(*([(x - gap, y), (x + gap, y)] for gap in (30, 50, 75)))
        page.wait_for_text("#unzoom", "2.5")
        page.touch([(x, y)])
        wait_until_drawn(page, {1: flight.box(0)})
        page.press("#add")
        left, top, right, bottom = blue_car(flight, 0).corners
        page.touch([(right + 2, bottom + 2)], [(left + 9, top + 9)], [(left - 2, top - 2)])
        wait_until_drawn(page, {1: flight.box(0), 2: blue_car(flight, 0)})

        # Once nobody watches, the camera sends to the node alone.
        assert camera.publisher.get_subscription_count() == 2
        chrome.get("about:blank")
        page.wait(lambda: camera.publisher.get_subscription_count() == 1)


def test_no_terminal_leaves_the_camera_sending_to_a_console_that_does_not_read(
    camera: Camera, request: pytest.FixtureRequest
) -> None:
    async def watch(client: Client) -> None:
        await client.until(lambda: client.jpeg)
        process.send_signal(signal.SIGTSTP)
        last = client.picture["number"]
        await client.until(lambda: client.picture["number"] > last + 5)
        process.send_signal(signal.SIGHUP)

    options = ["--ros-args", "-p", "port:=0", "-r", f"image:={TOPIC}"]
    # Under nohup the console would inherit the wish to outlive its terminal.
    request.addfinalizer(partial(signal.signal, signal.SIGHUP, signal.getsignal(signal.SIGHUP)))
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with running("console", options, subprocess.PIPE) as process:
        use_page(printed_address(process), watch)
        assert process.wait(TIMEOUT_S) == 0


def test_the_demo_loops_its_source_through_the_node(recordings: dict[str, Path], box: Box) -> None:
    async def watch(client: Client) -> None:
        await client.until(lambda: client.picture.get("targets"))
        # The source has only 24 frames.
        first = client.picture["number"]
        await client.until(lambda: client.picture["number"] > first + 30)
        assert (client.picture["width"], client.status["targets"][0]["id"]) == (640, 1)

    options = f"--source={recordings['video']}", f"--box={box}", "--port=0"
    with serving("console_demo", *options) as address:
        use_page(address, watch)


@pytest.mark.parametrize(
    ("parameter", "cause"), [("port:=web", "port must be int"), ("max_rate:=0", "max_rate must be")]
)
def test_a_bad_parameter_is_one_line(parameter: str, cause: str) -> None:
    with running("console", ["--ros-args", "-p", parameter], subprocess.PIPE) as process:
        [line] = process.communicate()[1].decode().splitlines()
    assert (process.returncode, cause in line) == (1, True)
