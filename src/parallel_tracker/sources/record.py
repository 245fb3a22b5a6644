"""One image of a recording, not yet decoded."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from parallel_tracker.frames import Frame, Image, RawImage


class Record(NamedTuple):
    time_ns: int
    """When it was recorded, counted from the recording's first image."""
    stamp_ns: int
    """When it was taken, by the camera's clock."""
    decode: Callable[[], Image]
    frame_id: str = "camera"
    raw: RawImage | None = None
    """A bag's uncompressed message, for replaying it in its own pixel format."""

    def frame(self) -> Frame:
        return Frame(self.decode(), self.stamp_ns)
