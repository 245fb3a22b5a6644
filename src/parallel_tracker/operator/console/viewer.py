"""One browser's connection."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from aiohttp import web

from parallel_tracker.errors import BoxError, TrackerError
from parallel_tracker.operator.console import protocol
from parallel_tracker.operator.console.desk import Action, Desk, Seen
from parallel_tracker.operator.console.gallery import Gallery
from parallel_tracker.operator.console.pace import Pace
from parallel_tracker.operator.console.pictures import Shot

# Without pictures, an update still goes out this often, so the page can tell a dead link.
BEAT_S = 0.5
# A browser that has not answered for this long is gone.
GONE_S = 30.0
# Commands that are waiting for the tracker. Any more would act long after they were given.
MAX_WAITING_COMMANDS = 4


class Viewer:
    """Sends one update at a time, so that nothing queues and each has the newest picture."""

    def __init__(
        self, socket: web.WebSocketResponse, desk: Desk, gallery: Gallery, max_rate: float
    ) -> None:
        self.socket = socket
        self.news = asyncio.Event()
        """Set this when there is something new to send."""
        self.wanted_side = 0
        self.held: dict[int, Shot] = {}
        """The pictures that a gesture may still refer to: on the screen, or on their way to it."""
        self._desk, self._gallery, self._period_s = desk, gallery, 1 / max_rate
        self._pace = Pace()
        self._ready = asyncio.Event()
        self._sent_number = self._sent_side = 0
        self._commands: asyncio.Queue[Callable[[], Awaitable[str]]] = asyncio.Queue()

    async def serve(self) -> None:
        """Until the browser leaves, falls silent or breaks the protocol."""
        jobs = self._listen(), self._send_updates(), self._run_commands()
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self) -> None:
        async for received in self.socket:
            message = protocol.parse(received.data)
            if message.get("kind") == "ready":
                self._on_ready(message)
                continue
            try:
                self._commands.put_nowait(self._command(message))
            except TrackerError as error:
                await self.socket.send_str(protocol.answer(False, str(error)))

    def _on_ready(self, message: dict[str, Any]) -> None:
        side = protocol.whole_number(message, "side")
        if side != self.wanted_side:
            self.news.set()
        self.wanted_side = side
        # While the operator drags, the page shows an older picture and keeps the newest waiting.
        kept = protocol.whole_number(message, "shown"), self._sent_number
        self.held = {number: shot for number, shot in self.held.items() if number in kept}
        if not side:
            # No trail is kept for a hidden page, so a pick could not be brought up to date.
            self.held, self._sent_number = {}, 0
        self._ready.set()

    async def _send_updates(self) -> None:
        due = time.monotonic()
        while True:
            self.news.clear()
            await asyncio.wait_for(self._send_update(), GONE_S)
            due = max(due + self._period_s, time.monotonic() - self._period_s / 2)
            await asyncio.sleep(due - time.monotonic())
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self.news.wait(), BEAT_S)

    async def _send_update(self) -> None:
        shot, side, jpeg = self._gallery.newest, 0, b""
        if shot is not None and self.wanted_side:
            is_new = shot.number != self._sent_number
            side = self._pace.side(self.wanted_side, is_urgent=is_new)
            if is_new or side > self._sent_side:
                jpeg = await self._gallery.jpeg(shot, side)
        if shot is not None and jpeg:
            self.held[shot.number] = shot
            self._sent_number, self._sent_side = shot.number, side
        status, start = self._desk.status(), time.monotonic()
        update = protocol.update(status, self._pace.round_trip_s, shot if jpeg else None, jpeg)
        self._ready.clear()
        await self.socket.send_bytes(update)
        await self._ready.wait()
        self._pace.note(time.monotonic() - start, side if jpeg else None)

    def _command(self, message: dict[str, Any]) -> Callable[[], Awaitable[str]]:
        """Checks a command now, and returns what will carry it out and give the answer."""
        try:
            action = Action(message.get("kind"))
        except ValueError:
            raise protocol.ProtocolError("there is no such kind of message") from None
        if action not in self._desk.status().actions:
            raise TrackerError(f"it is not possible to {action.value} now")
        if self._commands.qsize() >= MAX_WAITING_COMMANDS:
            raise TrackerError("the tracker has not yet answered the earlier requests")
        if action in (Action.PICK, Action.ADD):
            gesture = protocol.gesture(message)
            if (shot := self.held.get(protocol.whole_number(message, "picture"))) is None:
                raise BoxError("that picture is no longer kept: pick on a newer one")
            return partial(self._pick, gesture, self._gallery.seen(shot), action is Action.ADD)
        if action is Action.REMOVE:
            track_id = protocol.whole_number(message, "id")
            return partial(_do, partial(self._desk.remove, track_id), f"removed target {track_id}")
        if action is Action.CLEAR:
            return partial(_do, self._desk.clear, "cleared every target")
        return partial(_do, self._desk.start, "started")

    async def _pick(self, gesture: tuple[float, ...], seen: Awaitable[Seen], add: bool) -> str:
        track_id = await asyncio.to_thread(self._desk.pick, gesture, await seen, add)
        return f"picked target {track_id}"

    async def _run_commands(self) -> None:
        while True:
            command = await self._commands.get()
            try:
                answer = protocol.answer(True, await command())
            except TrackerError as error:
                answer = protocol.answer(False, str(error))
            await self.socket.send_str(answer)
            self.news.set()


async def _do(action: Callable[[], None], answer: str) -> str:
    await asyncio.to_thread(action)
    return answer
