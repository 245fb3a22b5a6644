"""One image of a recording, not yet decoded."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from parallel_tracker.camera.frames import Frame, Image
from parallel_tracker.camera.pixel_formats import RawImage

SideTopics: TypeAlias = Callable[[str, set[str]], set[str]]
"""From a bag's image topic and all its topics, those to read beside the images."""


class Record(NamedTuple):
    time_ns: int
    """When it was recorded, counted from the recording's first image."""
    stamp_ns: int
    """When it was taken, by the camera's clock."""
    decode: Callable[[], Image]
    frame_id: str = "camera"
    raw: RawImage | None = None
    """A bag's uncompressed message, for replaying it in its own pixel format."""
    preceded_by: tuple[tuple[str, bytes], ...] = ()
    """Since the image before: the topic and CDR bytes of other messages that were asked for."""
    total: int | None = None
    """The images in the whole recording, where that is known without reading it."""

    def frame(self) -> Frame:
        return Frame(self.decode(), self.stamp_ns, self.frame_id)
