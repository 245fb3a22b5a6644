"""`track` with a click, with several targets, and with the page to pick on."""

import csv
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler
from itertools import cycle
from pathlib import Path
from threading import Event, Thread
from typing import Any

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from parallel_tracker import Box, Tracker
from parallel_tracker.camera.frames import Frame
from parallel_tracker.io.sources import read_source
from parallel_tracker.io.writers.table import CSV_HEADER
from parallel_tracker.tools.generated.flight import GeneratedFlight
from tests.browser import Page, chromium
from tests.cars import blue_car
from tests.core.tools.test_cli import run
from tests.operator_client import Client, use_page


def rows_of(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text().splitlines()))


def box_in(row: dict[str, str]) -> Box:
    return Box(*(float(row[name]) for name in "xywh"))


def messages_of(bag: Path) -> dict[str, list[Any]]:
    with AnyReader([bag]) as reader:
        topics: dict[str, list[Any]] = {each.topic: [] for each in reader.connections}
        for each, _, data in reader.messages():
            topics[each.topic].append(reader.deserialize(data, each.msgtype))
    return topics


@contextmanager
def picking(*arguments: object) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """The page's address, and the command that serves it."""
    command = [sys.executable, "-m", "parallel_tracker", "track", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"open (http\S+)", line) for line in process.stderr)
            yield next(filter(None, found))[1], process
        finally:
            process.kill()


@contextmanager
def served(handler: Any) -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_point_goes_through_select_and_gives_one_targets_outputs(
    recordings: dict[str, Path], frames: list[Frame], box: Box, tmp_path: Path
) -> None:
    table, bag = tmp_path / "a.csv", tmp_path / "bag"
    point = "{},{}".format(*box.centre)
    run("track", recordings["folder"], "--point", point, "--output", table, "--bag", bag)
    assert table.read_text().startswith(CSV_HEADER + "\n")
    selected = Tracker().select(frames[0].image, box.centre)
    assert box_in(rows_of(table)[0]) == pytest.approx(selected, abs=1e-3)
    assert list(messages_of(bag)) == ["/tracker/bbox"]


def test_every_output_carries_every_target_in_the_order_given(
    recordings: dict[str, Path], flight: GeneratedFlight, box: Box, tmp_path: Path
) -> None:
    table, bag, video = tmp_path / "a.csv", tmp_path / "bag", tmp_path / "a.mp4"
    targets = "--point", "{},{}".format(*blue_car(flight, 0).centre), "--box", box
    run("track", recordings["folder"], *targets, "--output", table, "--bag", bag, "--video", video)
    rows, messages = rows_of(table), messages_of(bag)
    assert table.read_text().startswith(CSV_HEADER + ",track_id\n")
    order = [(int(row["frame"]), int(row["track_id"])) for row in rows]
    assert order == [(frame, track_id) for frame in range(24) for track_id in (1, 2)]
    assert [each.track_id for each in messages["/tracker/bbox"]] == [1] * 24
    last, picture = messages["/tracker/boxes"][23], [*read_source(video)][23].decode()
    assert (last.primary_id, list(last.recoveries)) == (1, [0, 0])
    truths = blue_car(flight, 23), flight.box(23)
    for row, message, truth in zip(rows[-2:], last.boxes, truths, strict=True):
        found = box_in(row)
        assert found.overlap(truth) > 0.5
        assert (message.x, message.height) == pytest.approx((found.x, found.height), abs=1e-3)
        # Compression can wash out any one pixel of a thin line, so the whole outline is judged.
        left, top, right, bottom = map(round, found.corners)
        edges = picture[[top, bottom], left:right], picture[top:bottom, [left, right]]
        blue, green, red = np.median(np.concatenate([each.reshape(-1, 3) for each in edges]), 0)
        assert green > max(blue, red) + 40


def test_a_recording_is_picked_on_in_a_browser_that_no_other_site_can_use(
    recordings: dict[str, Path], flight: GeneratedFlight, box: Box, tmp_path: Path
) -> None:
    source, picked, repeated = recordings["video"], tmp_path / "a.csv", tmp_path / "b.csv"
    with (
        chromium() as chrome,
        picking(source, "--output", picked) as (address, process),
        served(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other_site,
    ):
        (tmp_path / "index.html").write_text(f'<iframe src="{address}"></iframe>')
        chrome.get(other_site)
        connect = """const socket = new WebSocket(arguments[0]);
            socket.onopen = socket.onerror = (event) => arguments[1](event.type);"""
        socket = address.replace("http", "ws") + "socket"
        assert chrome.execute_async_script(connect, socket) == "error"
        chrome.switch_to.frame(0)
        assert 'id="stage"' not in chrome.page_source

        page = Page(chrome, address, (640, 360))
        page.wait_for_video()
        process.send_signal(signal.SIGSTOP)
        page.wait_for_text("#alarm", "Link interrupted")
        process.send_signal(signal.SIGCONT)
        page.wait_for_video()
        page.click(box.centre)
        page.click(blue_car(flight, 0).centre, shift=True)
        page.wait(lambda: len(page.boxes()) == 2)
        assert not picked.exists()
        page.press("#start")
        page.wait_for_text("#alarm", "Finished")
        options = re.search("tracking (--box.*)", process.stderr.read())[1].split()
        assert process.wait() == 0
    run("track", source, *options, "--output", repeated)
    assert picked.read_text() == repeated.read_text()
    assert box_in(rows_of(picked)[-2]).overlap(flight.box(23)) > 0.5


def test_a_stream_is_picked_on_while_it_runs(
    frames: list[Frame], flight: GeneratedFlight, box: Box, tmp_path: Path
) -> None:
    table, has_ended = tmp_path / "a.csv", Event()

    class Camera(BaseHTTPRequestHandler):
        """Motion JPEG that sways between the flight's first two frames."""

        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for jpeg in cycle([cv2.imencode(".jpg", each.image)[1] for each in frames[:2]]):
                part = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.size}\r\n\r\n"
                self.wfile.write(part.encode() + jpeg.tobytes() + b"\r\n")
                if has_ended.wait(0.04):
                    break

    async def pick(client: Client) -> None:
        await client.until(lambda: client.jpeg)
        assert (await client.ask("start"))["text"] == "pick a target first"
        # A busy machine can make the stream look stopped for a moment.
        while not (answer := await client.ask("pick", gesture=box.centre))["ok"]:
            assert "out of date" in answer["text"] or "frozen" in answer["text"]
            await client.ready()
        assert not table.exists()
        assert (await client.ask("start"))["ok"]
        assert not (await client.ask("add", gesture=blue_car(flight, 0).centre))["ok"]
        await client.until(lambda: table.exists() and table.read_text().count("TRACKING") > 3)

    with served(Camera) as stream:
        try:
            with picking(stream, "--output", table) as (address, process):
                use_page(address, pick)
                has_ended.set()
                process.wait(60)
        finally:
            has_ended.set()
    assert table.read_text().startswith(CSV_HEADER + "\n")
    tracked = [row for row in rows_of(table) if row["state"] == "TRACKING"]
    assert all(box_in(row).overlap(box) > 0.5 for row in tracked)
    assert int(tracked[0]["frame"]) > 0
