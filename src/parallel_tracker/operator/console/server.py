"""The page's web server, on a thread of its own."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from threading import Thread

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler

from parallel_tracker.errors import SettingError
from parallel_tracker.operator.console import protocol
from parallel_tracker.operator.console.access import Access
from parallel_tracker.operator.console.desk import Desk, View
from parallel_tracker.operator.console.gallery import Gallery
from parallel_tracker.operator.console.pictures import Shot
from parallel_tracker.operator.console.viewer import Viewer

PAGE = Path(__file__).with_name("page")
CONTENT_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# The page loads nothing from elsewhere, and no other site may frame it or load a part of it.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
DEFAULT_MAX_RATE = 30.0
# Each viewer holds up to three of the camera's frames in memory.
MAX_VIEWERS = 8
HELLO_TIMEOUT_S = 20.0
# A viewer whose link is dead must not delay the end of the program.
CLOSE_TIMEOUT_S = 1.0


class Console:
    """Serves the page for a desk, from the moment that it is made until `close`."""

    def __init__(
        self, desk: Desk, access: Access, port: int, max_rate: float = DEFAULT_MAX_RATE
    ) -> None:
        """Port 0 takes a free one. `max_rate` is in pictures a second for each viewer."""
        if not 0 <= port < 2**16:
            raise SettingError(f"the page's port must be from 0 to 65535, not {port}")
        self._desk, self._access, self._max_rate = desk, access, max_rate
        self._gallery = Gallery()
        self._viewers: tuple[Viewer, ...] = ()
        self._trail_job: asyncio.Task[None] | None = None
        self._loop = asyncio.new_event_loop()
        try:
            self._runner = self._loop.run_until_complete(self._listen(port))
        except OSError as error:
            self._loop.close()
            # asyncio's own text repeats the address. A name's look-up has negative numbers.
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise SettingError(f"cannot serve on {access.host} port {port}: {cause}") from None
        self.address = access.address(self._runner.addresses[0][1])
        self._thread = Thread(target=self._loop.run_forever, name="console", daemon=True)
        self._thread.start()

    @property
    def is_watched(self) -> bool:
        """Whether the page is open and visible anywhere."""
        return any(viewer.wanted_side for viewer in self._viewers)

    def show(self, view: View | None) -> None:
        """Make this the newest picture. It never waits, and does no work if nobody watches."""
        self._gallery.newest = view and Shot(view)
        if self._viewers:
            self._loop.call_soon_threadsafe(self._on_new_picture)

    def close(self, farewell: str = "") -> None:
        """With a farewell the page says that all is finished, and otherwise that it is cut off."""
        asyncio.run_coroutine_threadsafe(self._stop(farewell), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._gallery.close()

    async def _listen(self, port: int) -> web.AppRunner:
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/socket", self._on_socket)
        for file in PAGE.iterdir():
            if file.suffix in CONTENT_TYPES:
                app.router.add_get("/" + file.name.removesuffix("index.html"), _sender(file))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSE_TIMEOUT_S)
        await runner.setup()
        await web.TCPSite(runner, self._access.host, port).start()
        return runner

    async def _stop(self, farewell: str) -> None:
        code = protocol.FINISHED if farewell else WSCloseCode.GOING_AWAY
        await asyncio.gather(*(_close(each.socket, code, farewell) for each in self._viewers))
        await self._runner.cleanup()
        if self._trail_job is not None:
            await self._trail_job

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        headers = request.headers
        if refusal := self._access.refusal(headers.get("Host", ""), headers.get("Origin")):
            raise web.HTTPForbidden(text=refusal, headers=HEADERS)
        return await handler(request)

    async def _on_socket(self, request: web.Request) -> web.StreamResponse:
        # Compressing a JPEG again would cost more than making it did.
        socket = web.WebSocketResponse(compress=False, max_msg_size=protocol.MAX_MESSAGE_BYTES)
        await socket.prepare(request)
        try:
            hello = protocol.parse((await asyncio.wait_for(socket.receive(), HELLO_TIMEOUT_S)).data)
            if not self._access.admits(str(hello.get("token", ""))):
                await _close(socket, protocol.NEEDS_TOKEN)
            elif len(self._viewers) >= MAX_VIEWERS:
                await _close(socket, protocol.TOO_MANY_VIEWERS)
            else:
                await self._serve(Viewer(socket, self._desk, self._gallery, self._max_rate))
        except protocol.ProtocolError as error:
            await _close(socket, WSCloseCode.POLICY_VIOLATION, str(error))
        except (asyncio.TimeoutError, ConnectionError):
            await _close(socket, WSCloseCode.GOING_AWAY)
        return socket

    async def _serve(self, viewer: Viewer) -> None:
        self._viewers += (viewer,)
        try:
            await viewer.serve()
        finally:
            self._viewers = tuple(each for each in self._viewers if each is not viewer)

    def _on_new_picture(self) -> None:
        watching = [viewer for viewer in self._viewers if viewer.wanted_side]
        for viewer in watching:
            viewer.news.set()
        held = [shot for viewer in watching for shot in viewer.held.values()]
        if held and (self._trail_job is None or self._trail_job.done()):
            oldest = min(held, key=lambda shot: shot.number)
            self._trail_job = asyncio.create_task(self._gallery.keep_trail(oldest))


def _sender(file: Path) -> Handler:
    text, kind = file.read_text("utf-8"), CONTENT_TYPES[file.suffix]

    async def send(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type=kind, headers=HEADERS)

    return send


async def _close(socket: web.WebSocketResponse, code: int, reason: str = "") -> None:
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(socket.close(code=code, message=reason.encode()), CLOSE_TIMEOUT_S)
