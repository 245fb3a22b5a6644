"""The pictures that all viewers share, and the one thread that encodes them."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from parallel_tracker.errors import FrameError
from parallel_tracker.operator.console.desk import Seen
from parallel_tracker.operator.console.pictures import Shot, Trail


class Gallery:
    """Any thread may set `newest`. The rest is for the server's event loop."""

    def __init__(self) -> None:
        self.newest: Shot | None = None
        self._trail = Trail()
        # With one thread, the page takes at most one core however many people watch.
        self._encoder = ThreadPoolExecutor(1, "console-encoder")

    async def jpeg(self, shot: Shot, side: int) -> bytes:
        """Empty for a damaged frame, which the tracker itself reports."""
        try:
            return await asyncio.wrap_future(self._encoder.submit(shot.jpeg, side))
        except FrameError:
            return b""

    async def keep_trail(self, oldest_seen: Shot) -> None:
        if (newest := self.newest) is not None:
            with suppress(FrameError):
                job = self._encoder.submit(self._trail.keep, newest, oldest_seen)
                await asyncio.wrap_future(job)

    def seen(self, shot: Shot) -> asyncio.Future[Seen]:
        """Takes its turn at once, before the trail can let go of anything that follows `shot`."""

        def gather() -> Seen:
            return Seen(shot.image, shot.view.stamp_ns, self._trail.after(shot))

        return asyncio.wrap_future(self._encoder.submit(gather))

    def close(self) -> None:
        self._encoder.shutdown()
