"""Frames of a video file or a stream."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import FrameError, SourceError
from parallel_tracker.io.sources.record import Record

# A stream that is silent for this long has failed.
STREAM_TIMEOUT_S = 10.0
# RTSP's default, UDP, loses whole frames on a busy link.
STREAM_OPTIONS = {"rtsp_flags": "prefer_tcp"}
# Cameras write tags that are not UTF-8. PyAV 19 accepts those by itself and has no such argument.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


def read_video(source: Path | str) -> Iterator[Record]:
    """Text is a stream's URL."""
    # An absolute path, or FFmpeg would take the "12:" of "12:30.mp4" for a protocol.
    place = source if isinstance(source, str) else str(source.absolute())
    # Errors leave out a URL's user and password.
    path = re.sub(r"//[^/]*@", "//", source) if isinstance(source, str) else str(source)
    try:
        with av.open(
            place, options=STREAM_OPTIONS, timeout=STREAM_TIMEOUT_S, **_LENIENT_TAGS
        ) as container:
            if not container.streams.video:
                raise SourceError(f"{path} has no video stream")
            stream = container.streams.video[0]
            origin = None
            time_ns = 0
            for index, frame in enumerate(_decode(container, stream)):
                if frame is not None:
                    if frame.pts is None or frame.time_base is None:  # A bare H.264 stream.
                        seconds = index / (stream.guessed_rate or 30)
                    else:
                        origin = frame.pts if origin is None else origin
                        seconds = (frame.pts - origin) * frame.time_base
                    time_ns = round(seconds * 10**9)
                yield Record(
                    time_ns, time_ns, partial(_upright, frame, path), total=stream.frames or None
                )
    except av.FFmpegError as error:
        raise SourceError(f"cannot read {path} as a video: {error.strerror}") from None


def _decode(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame | None]:
    """None stands for a damaged packet, such as a radio link leaves. The rest still decodes."""
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            yield None


def _upright(frame: av.VideoFrame | None, path: str) -> Image:
    """The picture as a player shows it, which is what users draw their box on."""
    if frame is None:
        raise FrameError(f"a frame of {path} is damaged")
    pixels = frame.to_ndarray(format="bgr24")
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
