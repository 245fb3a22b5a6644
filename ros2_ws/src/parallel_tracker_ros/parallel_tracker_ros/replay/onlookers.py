"""The page with one viewer, and the MAVLink bridge, attached to a node that is being timed."""

import asyncio
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread

import aiohttp

from parallel_tracker import TrackerError
from parallel_tracker.operator.console.protocol import parse
from parallel_tracker_ros.replay.processes import running

# The longer side of the viewer's picture, as on a laptop.
VIEWER_SIDE_PX = 1280


class Onlookers:
    """The running programs, and counts of what they have delivered."""

    def __init__(self, programs: dict[str, "Popen[bytes]"], ground: socket.socket) -> None:
        self.programs, self._ground = programs, ground
        self.pictures = 0
        self._has_heard_bridge = False

    @property
    def are_attached(self) -> bool:
        """Whether the viewer has seen a picture, and the ground has heard from the bridge."""
        with suppress(BlockingIOError):
            self._has_heard_bridge |= bool(self._ground.recv(1, socket.MSG_DONTWAIT))
        return self._has_heard_bridge and self.pictures > 0

    async def view(self, address: str) -> None:
        """Ask for pictures as the page does, until the console stops."""
        with suppress(aiohttp.ClientError, ConnectionError):
            async with aiohttp.ClientSession() as http, http.ws_connect(f"{address}socket") as link:
                await link.send_json({"kind": "hello"})
                shown = 0
                async for update in link:
                    if update.type is not aiohttp.WSMsgType.BINARY:
                        continue
                    line, _, jpeg = update.data.partition(b"\n")
                    if jpeg:
                        shown = parse(line.decode())["picture"]["number"]
                        self.pictures += 1
                    await link.send_json({"kind": "ready", "shown": shown, "side": VIEWER_SIDE_PX})


@contextmanager
def attached() -> Iterator[Onlookers]:
    """All of their traffic stays on loopback, at ports that are free."""
    with ExitStack() as stack:
        ground = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        ground.bind(("127.0.0.1", 0))
        connection = f"connection:=udpout:127.0.0.1:{ground.getsockname()[1]}"
        bridge = stack.enter_context(
            running("mavlink_bridge", ["--ros-args", "-p", connection], DEVNULL)
        )
        page = stack.enter_context(running("console", ["--ros-args", "-p", "port:=0"], PIPE))
        addresses = (re.findall(r"^Open (\S+)", line.decode()) for line in page.stdout or ())
        if (found := next(filter(None, addresses), None)) is None:
            raise TrackerError("the console did not start")
        onlookers = Onlookers({"page": page, "bridge": bridge}, ground)
        Thread(target=asyncio.run, args=[onlookers.view(found[0])], daemon=True).start()
        yield onlookers
