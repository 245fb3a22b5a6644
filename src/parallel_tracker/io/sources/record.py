"""One image of a recording, not yet decoded."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from parallel_tracker.camera.frames import Frame, Image
from parallel_tracker.camera.pixel_formats import RawImage, view_raw
from parallel_tracker.errors import FrameError

SideTopics: TypeAlias = Callable[[str, dict[str, str]], set[str]]
"""Given a bag's image topic and the type of each topic, picks those to read beside the images."""


class Record(NamedTuple):
    """One image of a recording, with its times. Calling `decode` gives its pixels."""

    time_ns: int
    """When it was recorded, counted from the recording's first image."""
    stamp_ns: int
    """When it was taken, by the camera's clock."""
    decode: Callable[[], Image]
    frame_id: str = "camera"
    raw: RawImage | None = None
    """A bag's uncompressed message, for replaying it in its own pixel format."""
    preceded_by: tuple[tuple[str, bytes], ...] = ()
    """The topic and CDR bytes of each side topic's message since the image before."""
    total: int | None = None
    """The images in the whole recording, where that is known without reading it."""
    replaced_stamp_ns: int | None = None
    """The stamp in the image's header, if that was useless and `stamp_ns` stands in for it."""

    def frame(self) -> Frame:
        return Frame(self.decode(), self.stamp_ns, self.frame_id)

    def lazy_frame(self) -> Frame:
        """As `frame`, but a bag's raw image is converted only where it is read, as in the node."""
        if self.raw is None:
            return self.frame()
        return Frame(view_raw(self.raw), self.stamp_ns, self.frame_id)


def unreadable(cause: str) -> Image:
    """The `decode` of an image that is known to be damaged."""
    raise FrameError(cause)
