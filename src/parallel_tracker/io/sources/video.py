"""Frames of a video file or a stream."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.addresses import without_secrets
from parallel_tracker.io.sources.display import Display
from parallel_tracker.io.sources.record import Record, unreadable
from parallel_tracker.io.sources.timeline import Timeline

# A stream that is silent for this long has failed.
STREAM_TIMEOUT_S = 10.0
# RTSP's default, UDP, loses whole frames on a busy link.
RTSP_OPTIONS = {"rtsp_flags": "prefer_tcp"}
# With this flag an AVI is read by its index, so the frames after a damaged part keep their times.
FILE_OPTIONS = {"fflags": "+sortdts"}
# FFmpeg would draw any file named .txt or .bin as the screen of a terminal.
TEXT_FORMATS = ("tty", "bin")
# Cameras write tags that are not UTF-8. PyAV 19 accepts those by itself and has no such argument.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


def read_video(source: Path | str) -> Iterator[Record]:
    """A `Path` is a file, and text is a stream's address."""
    is_live = isinstance(source, str)
    name = without_secrets(source) if is_live else str(source)
    try:
        with _open(source) as container:
            if (stream := _footage(container)) is None:
                raise SourceError(f"{name} has no video stream")
            display = None
            for seconds, frame in Timeline(container, stream, name, is_live).frames():
                if frame is None:
                    decode = partial(unreadable, f"{name} is damaged there")
                else:
                    display = display or Display.of(stream, frame)
                    decode = partial(display.show, frame)
                time_ns = round(seconds * 10**9)
                yield Record(time_ns, time_ns, decode, total=stream.frames or None)
    except av.FFmpegError as error:
        raise SourceError(f"cannot read {name} as a video: {error.strerror}") from None


def is_video(file: Path) -> bool:
    """Whether a file holds moving pictures, whatever its name."""
    try:
        with _open(file) as container:
            is_still = container.format.name.endswith(("image2", "_pipe"))
            return not is_still and _footage(container) is not None
    except av.FFmpegError:
        return False


def _open(source: Path | str) -> InputContainer:
    if isinstance(source, str):
        place, options = source, RTSP_OPTIONS if source.startswith("rtsp") else {}
    else:
        # The path is made absolute, or FFmpeg would take the "12:" of "12:30.mp4" for a protocol.
        place, options = str(source.absolute()), FILE_OPTIONS
    container: InputContainer = av.open(
        place, "r", container_options=options, timeout=STREAM_TIMEOUT_S, **_LENIENT_TAGS
    )
    return container


def _footage(container: InputContainer) -> av.VideoStream | None:
    """The stream that a player would show, and never a cover picture or a thumbnail."""
    if container.format.name in TEXT_FORMATS:
        return None
    pictures = Disposition.attached_pic.value | Disposition.timed_thumbnails.value
    streams = [each for each in container.streams.video if not each.disposition.value & pictures]
    streams = [each for each in streams if each.frames != 1] or streams
    best = container.streams.best("video")
    return next((each for each in streams if each is best), streams[0] if streams else None)
