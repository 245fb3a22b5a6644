"""Speaks the page's protocol without a browser."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import aiohttp

TIMEOUT_S = 60


class Client:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self.socket = socket
        self.status: dict[str, Any] = {}
        self.picture: dict[str, Any] = {"number": 0}
        self.jpeg = b""
        self._answers: list[dict[str, Any]] = []

    async def receive(self) -> None:
        """One message. An update is not acknowledged."""
        data = (await self.socket.receive()).data
        if isinstance(data, str):
            self._answers.append(json.loads(data))
            return
        assert isinstance(data, bytes), f"closed with {self.socket.close_code}"
        line, _, jpeg = data.partition(b"\n")
        self.status = json.loads(line)
        if jpeg:
            self.picture, self.jpeg = self.status["picture"], jpeg

    async def ready(self, shown: int | None = None, side: int = 640) -> None:
        shown = self.picture["number"] if shown is None else shown
        await self.socket.send_json({"kind": "ready", "shown": shown, "side": side})

    async def until(self, is_over: Callable[[], object], shown: int | None = None) -> None:
        """Take updates. With `shown`, the screen stays on that picture, as during a drag."""
        while not is_over():
            await self.ready(shown)
            await self.receive()

    async def ask(self, kind: str, **fields: Any) -> dict[str, Any]:
        await self.socket.send_json({"kind": kind, "picture": self.picture["number"], **fields})
        while not self._answers:
            await self.receive()
        return self._answers.pop()


@asynccontextmanager
async def connected(address: str, token: str = "", **headers: str) -> AsyncIterator[Client]:
    place = address.partition("#")[0] + "socket"
    async with aiohttp.ClientSession() as http, http.ws_connect(place, headers=headers) as socket:
        await socket.send_json({"kind": "hello", "token": token})
        yield Client(socket)


def use_page(address: str, actions: Callable[[Client], Any], token: str = "") -> None:
    """Run a coroutine function on a client that has had its first update."""

    async def run() -> None:
        async with connected(address, token) as client:
            await client.receive()
            await asyncio.wait_for(actions(client), TIMEOUT_S)

    asyncio.run(run())
