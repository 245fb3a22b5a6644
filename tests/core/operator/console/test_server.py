"""The real server on loopback, in front of a desk that notes what it is asked."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, closing
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import pytest

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import FrameError, SettingError, TrackerError
from parallel_tracker.operator.console import protocol
from parallel_tracker.operator.console.access import Access
from parallel_tracker.operator.console.desk import Seen, Status, View
from parallel_tracker.operator.console.server import MAX_VIEWERS, Console
from tests.operator_client import Client, connected, use_page


class NotingDesk:
    def __init__(self) -> None:
        self.picks: list[tuple[Sequence[float], Seen, bool]] = []

    def status(self) -> Status:
        return Status()

    def pick(self, gesture: Sequence[float], seen: Seen, add: bool) -> int:
        self.picks.append((gesture, seen, add))
        return 7

    def remove(self, track_id: int) -> None:
        raise TrackerError(f"there is no track {track_id}")


def view_of(stamp: int) -> View:
    """Its width says which it is."""
    return View.of(Frame(np.zeros((50, 100 + stamp, 3), np.uint8), stamp), {}, 0)


@pytest.fixture
def desk() -> NotingDesk:
    return NotingDesk()


@pytest.fixture
def console(desk: NotingDesk) -> Iterator[Console]:
    with closing(Console(desk, Access(), 0)) as console:
        console.show(view_of(0))
        yield console


def closing_code(address: str, *messages: str, token: str = "") -> int | None:
    async def run() -> int | None:
        async with connected(address, token) as client:
            for message in messages:
                await client.socket.send_str(message)
            async for received in client.socket:
                assert b"\xff\xd8" not in received.data, "a picture was sent"
            return client.socket.close_code

    return asyncio.run(run())


def test_a_slow_viewer_gets_the_newest_frame_and_no_other_is_decoded(console: Console) -> None:
    def unwanted() -> Any:
        pytest.fail("a frame that nobody sees was decoded")

    async def watch(client: Client) -> None:
        for stamp in range(1, 50):
            console.show(View(unwanted, stamp, {}, 0))
        console.show(view_of(50))
        await client.until(lambda: client.jpeg)
        assert (client.picture["width"], console.is_watched) == (150, True)
        for stamp in range(51, 100):
            console.show(view_of(stamp))
        await client.ready()
        await client.receive()
        assert client.picture["width"] == 199

    assert not console.is_watched
    use_page(console.address, watch)


def test_a_pick_brings_the_frame_that_was_seen_and_those_since(
    console: Console, desk: NotingDesk
) -> None:
    async def pick_late(client: Client) -> None:
        await client.until(lambda: client.jpeg)
        seen = client.picture["number"]
        for stamp in range(1, 4):
            await asyncio.sleep(0.11)
            console.show(view_of(stamp))
            await client.until(lambda n=stamp: client.picture["width"] == 100 + n, shown=seen)
        answer = await client.ask("add", picture=seen, gesture=[5, 6.5])
        assert answer == {"ok": True, "text": "picked target 7"}
        await client.ready()
        assert "no longer kept" in (await client.ask("pick", picture=seen, gesture=[5, 6]))["text"]

    use_page(console.address, pick_late)
    [(gesture, seen, add)] = desk.picks
    assert (gesture, seen.stamp_ns, seen.image.shape[1], add) == ((5, 6.5), 0, 100, True)
    assert [still.stamp_ns for still in seen.later] == [1, 2, 3]


def test_a_page_that_was_hidden_cannot_pick_on_its_old_picture(console: Console) -> None:
    async def hide(client: Client) -> None:
        await client.until(lambda: client.jpeg)
        await client.ready(side=0)
        assert "no longer kept" in (await client.ask("pick", gesture=[5, 6]))["text"]
        assert not console.is_watched
        client.jpeg = b""
        await client.until(lambda: client.jpeg)
        assert (await client.ask("pick", gesture=[5, 6]))["ok"]

    use_page(console.address, hide)


def test_refusals_and_damaged_frames_leave_the_link_up(console: Console) -> None:
    def damaged() -> Any:
        raise FrameError("damaged")

    async def ask(client: Client) -> None:
        assert await client.ask("remove", id=3) == {"ok": False, "text": "there is no track 3"}
        assert not (await client.ask("start"))["ok"]
        console.show(View(damaged, 1, {}, 0))
        await client.ready()
        await client.receive()
        assert not client.jpeg
        console.show(view_of(2))
        await client.until(lambda: client.jpeg)

    use_page(console.address, ask)


@pytest.mark.parametrize(
    "message",
    [
        "junk",
        "[" * 1000,
        '{"kind": []}',
        '{"kind": "ready", "shown": 0, "side": -1}',
        '{"kind": "remove", "id": 99999999999}',
        '{"kind": "pick", "picture": 1, "gesture": [NaN, 1]}',
        '{"kind": "pick", "picture": 1, "gesture": [1, 2, 3]}',
        json.dumps({"kind": "clear", "padding": "x" * 2000}),
    ],
    ids=lambda message: message[:50],
)
def test_a_malformed_message_ends_only_its_own_link(
    message: str, console: Console, desk: NotingDesk, caplog: pytest.LogCaptureFixture
) -> None:
    assert closing_code(console.address, message) in (1008, 1009)
    use_page(console.address, lambda client: client.until(lambda: client.jpeg))
    assert (desk.picks, caplog.records) == ([], [])


def test_nothing_is_shown_or_done_without_the_token(desk: NotingDesk, tmp_path: Path) -> None:
    with closing(Console(desk, Access(token_file=tmp_path / "token"), 0)) as console:
        console.show(view_of(0))
        for token in ("", "x" * 24):
            assert closing_code(console.address, token=token) == protocol.NEEDS_TOKEN
        token = (tmp_path / "token").read_text().strip()
        use_page(console.address, lambda client: client.until(lambda: client.jpeg), token)


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://site.example"}, {"Origin": "http://site.example", "Host": "site.example"}],
    ids=["another origin", "a rebound name"],
)
def test_another_site_cannot_connect(headers: dict[str, str], console: Console) -> None:
    async def connect() -> None:
        async with connected(console.address, **headers):
            pass

    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        asyncio.run(connect())


def test_viewers_past_the_limit_are_told_so(console: Console) -> None:
    async def crowd() -> int | None:
        async with AsyncExitStack() as stack:
            for _ in range(MAX_VIEWERS):
                await (await stack.enter_async_context(connected(console.address))).receive()
            async with connected(console.address) as late:
                return (await late.socket.receive()).data

    assert asyncio.run(crowd()) == protocol.TOO_MANY_VIEWERS


def test_a_port_that_cannot_be_had_is_a_clear_error(console: Console, desk: NotingDesk) -> None:
    busy = int(console.address.rstrip("/").rpartition(":")[2])
    for port, cause in ((busy, "Address already in use"), (70000, "from 0 to 65535")):
        with pytest.raises(SettingError, match=cause):
            Console(desk, Access(), port)
