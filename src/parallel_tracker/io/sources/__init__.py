"""Recordings: videos, image folders and bags; and cameras and streams."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import FrameError, SourceError, needs_extra
from parallel_tracker.io.sources.addresses import is_address, without_secrets
from parallel_tracker.io.sources.device import read_device
from parallel_tracker.io.sources.file_kinds import files_of_bag
from parallel_tracker.io.sources.file_kinds import source_files as source_files
from parallel_tracker.io.sources.folder import read_folder
from parallel_tracker.io.sources.record import Record, SideTopics
from parallel_tracker.io.sources.video import read_video

# Skipped frames that follow one another for the same cause are reported together, up to this many.
FRAMES_PER_REPORT = 100


def read_source(
    path: Path | str,
    topic: str | None = None,
    start: float = 0.0,
    end: float = math.inf,
    side_topics: SideTopics | None = None,
) -> Iterator[Record]:
    """The images from `start` up to `end`, in seconds after the first one. Never empty."""
    empty = True
    before_start: dict[str, bytes] = {}
    for record in _open(path, topic, side_topics):
        if record.time_ns / 1e9 >= end:
            break
        if start and record.time_ns / 1e9 < start:
            before_start.update(record.preceded_by)
            continue
        if empty:  # Each side topic's last message from before the start still applies.
            record = record._replace(preceded_by=(*before_start.items(), *record.preceded_by))
        if (start, end) != (0, math.inf):
            record = record._replace(total=None)
        empty = False
        yield record
    if empty:
        span = "" if (start, end) == (0, math.inf) else f" from {start:g} s to {end:g} s"
        raise SourceError(f"{without_secrets(path)} has no images{span}")


def readable_frames(
    records: Iterable[Record], report: Callable[[str], None]
) -> Iterator[tuple[int, Frame]]:
    """Numbered frames. A damaged one is reported and passed over, as the node does.

    A damaged first frame is an error, because the user's box belongs to it.
    """
    skipped: list[int] = []
    cause = ""

    def report_skipped() -> None:
        if skipped:
            first, last = skipped[0], skipped[-1]
            which = f"frame {first}" if first == last else f"frames {first} to {last}"
            report(f"skipped {which}: {cause}")
            skipped.clear()

    try:
        for index, record in enumerate(records):
            try:
                frame = record.lazy_frame()
            except FrameError as error:
                if index == 0:
                    raise
                if str(error) != cause or len(skipped) == FRAMES_PER_REPORT:
                    report_skipped()
                cause = str(error)
                skipped.append(index)
            else:
                report_skipped()
                yield index, frame
    finally:
        report_skipped()


def _open(source: Path | str, topic: str | None, side: SideTopics | None) -> Iterator[Record]:
    path, text = Path(source), str(source)
    if is_address(source):
        return read_video(text)
    if not os.access(path, os.F_OK):
        if text.isdecimal():
            return read_device(int(text))
        raise SourceError(f"source {without_secrets(source)} does not exist")
    if files := files_of_bag(path):
        with needs_extra("bags"):
            from parallel_tracker.io.sources.bag import read_bag
        return read_bag(path, files, topic, side)
    if topic:
        raise SourceError(f"{path} is not a bag, so it has no topic {topic}")
    if path.is_char_device():
        return read_device(text)
    return read_folder(path) if path.is_dir() else read_video(path)
