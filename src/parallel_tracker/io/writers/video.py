"""Annotated frames as H.264 video that browsers play."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

import av

from parallel_tracker.camera.frames import Frame, Image, image_size
from parallel_tracker.errors import SettingError
from parallel_tracker.io.writers import writing
from parallel_tracker.io.writers.drawing import annotate
from parallel_tracker.result import Result
from parallel_tracker.tracking.clock import MAX_PERIOD_S, Clock

SUFFIXES = (".mp4", ".mov", ".mkv")
TICK_S = Fraction(1, 90000)
# B-frames would make an MP4 that is written in pieces start two frames late.
ENCODING = {"preset": "veryfast", "bf": "0"}
# An MP4 is written in pieces of a second, so that it still plays after a full disk or a crash.
# Closing it makes it an ordinary one. FFmpeg has done this since 7.1, as in PyAV's wheels.
MP4_OPTIONS = (
    {"movflags": "hybrid_fragmented", "frag_duration": "1000000"}
    if av.library_versions["libavformat"] >= (61, 7)
    else {}
)


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SettingError(f"the video's name must end in {', '.join(SUFFIXES)}, not {path}")


class AnnotatedVideo:
    """Writes a video that plays at the speed of the stamps. The first `write` makes the file."""

    def __init__(self, path: Path, caption: str = "") -> None:
        check_video_name(path)
        self._path = path
        options = {} if path.suffix.lower() == ".mkv" else MP4_OPTIONS
        self._container = av.open(str(path.absolute()), "w", container_options=options)
        self._stream = self._container.add_stream("libx264", options=ENCODING)
        self._stream.codec_context.time_base = TICK_S
        self._caption = caption
        self._clock: Clock | None = None
        self._ticks = 0
        # FFmpeg's MP4 writer can crash if it is given more after a write has failed.
        self._can_flush = False

    def write(self, frame: Frame, results: Mapping[int, Result], primary_id: int = 1) -> None:
        self.write_drawn(frame, annotate(frame.image, results, primary_id, self._caption))

    def write_drawn(self, frame: Frame, drawn: Image) -> None:
        """Write a picture of the frame that the caller has annotated."""
        if self._clock is None:
            self._clock = Clock(frame.stamp)
            # H.264's usual chroma format needs even sides.
            codec = self._stream.codec_context
            codec.width, codec.height = (n + n % 2 for n in image_size(frame.image))
        else:
            self._clock.tick(frame.stamp)
            self._ticks += max(round(min(self._clock.period, MAX_PERIOD_S) / TICK_S), 1)
        picture = av.VideoFrame.from_ndarray(drawn, "bgr24")
        picture.pts, picture.time_base = self._ticks, TICK_S
        self._can_flush = False
        with writing(self._path, av.FFmpegError):
            self._container.mux(self._stream.encode(picture))
        self._can_flush = True

    def close(self) -> None:
        with writing(self._path, av.FFmpegError), self._container:
            if self._can_flush:
                self._container.mux(self._stream.encode())
