"""Recordings: videos, image folders and bags; and cameras and streams."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import FrameError, SourceError, needs_extra
from parallel_tracker.io.sources.device import read_device
from parallel_tracker.io.sources.folder import IMAGE_SUFFIXES, read_folder, visible_files
from parallel_tracker.io.sources.record import Record, SideTopics
from parallel_tracker.io.sources.video import read_video

BAG_SUFFIXES = {".bag", ".db3", ".mcap", ".zstd"}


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
        if empty:  # The newest of each side topic still holds.
            record = record._replace(preceded_by=(*before_start.items(), *record.preceded_by))
        if (start, end) != (0, math.inf):
            record = record._replace(total=None)
        empty = False
        yield record
    if empty:
        span = "" if (start, end) == (0, math.inf) else f" from {start:g} s to {end:g} s"
        raise SourceError(f"{path} has no images{span}")


def readable_frames(
    records: Iterable[Record], report: Callable[[str], None]
) -> Iterator[tuple[int, Frame]]:
    """Numbered frames. A damaged one is reported and passed over, as the node does.

    A damaged first frame is an error, because the user's box belongs to it.
    """
    for index, record in enumerate(records):
        try:
            yield index, record.frame()
        except FrameError as error:
            if index == 0:
                raise
            report(f"skipped frame {index}: {error}")


def source_files(source: Path | str) -> list[Path]:
    """The files that a recording consists of."""
    path = Path(source)
    if not path.is_dir():
        return [path]
    return [*visible_files(path, IMAGE_SUFFIXES | BAG_SUFFIXES), path / "metadata.yaml"]


def _open(source: Path | str, topic: str | None, side: SideTopics | None) -> Iterator[Record]:
    path, text = Path(source), str(source)
    files = visible_files(path, BAG_SUFFIXES) if path.is_dir() else [path]
    if files and files[0].suffix in BAG_SUFFIXES and path.exists():
        with needs_extra("bags"):
            from parallel_tracker.io.sources.bag import read_bag
        # A player leaves an unpacked copy beside a compressed file.
        return read_bag(path, [f for f in files if f.with_suffix("") not in files], topic, side)
    if topic and path.exists():
        raise SourceError(f"{path} is not a bag, so it has no topic {topic}")
    if path.is_char_device():
        return read_device(text)
    if path.exists():
        return read_folder(path) if path.is_dir() else read_video(path)
    if "://" in text:
        return read_video(text)
    if text.isdecimal():
        return read_device(int(text))
    raise SourceError(f"source {path} does not exist")
