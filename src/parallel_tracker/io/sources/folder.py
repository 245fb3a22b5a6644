"""Frames of a folder of images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path

from parallel_tracker.camera.decoding import decode_compressed, is_image_file
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.record import Record

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
# Image files carry no time, so they are stamped at the usual camera rate.
FOLDER_RATE_HZ = 30
# A number with one point in it. One with more, such as 12.30.45, is a date or a time of day.
_POINTED = r"(?<![0-9])(?<![0-9]\.)[0-9]+\.{}(?!\.?[0-9])"
_AFTER_POINT = re.compile(_POINTED.format("([0-9]+)"))
_DECIMALS = re.compile(f"({_POINTED.format('[0-9]+')}|[0-9]+)")
_INTEGERS = re.compile("([0-9]+)")


def visible_files(folder: Path, suffixes: set[str] | None = None) -> list[Path]:
    """Files in natural order (2 before 10), without hidden ones such as macOS's `._` copies."""
    paths = [
        path
        for path in folder.iterdir()
        if (suffixes is None or path.suffix.lower() in suffixes) and not path.name.startswith(".")
    ]
    numbers = _DECIMALS if _has_decimals([path.name for path in paths]) else _INTEGERS
    return sorted(paths, key=lambda path: _natural_key(path.name, numbers))


def image_files(folder: Path) -> list[Path]:
    """The files with an image's suffix or, if there are none, those with an image's content."""
    return visible_files(folder, IMAGE_SUFFIXES) or [
        path for path in visible_files(folder) if path.is_file() and is_image_file(path)
    ]


def read_image(path: Path) -> Image:
    return decode_compressed(path.read_bytes(), str(path))


def read_folder(folder: Path) -> Iterator[Record]:
    paths = image_files(folder)
    if not paths:
        raise SourceError(f"{folder} holds no images and no bag")
    return image_records(paths, FOLDER_RATE_HZ)


def image_records(paths: list[Path], rate_hz: int) -> Iterator[Record]:
    for index, path in enumerate(paths):
        time_ns = index * 10**9 // rate_hz
        yield Record(time_ns, time_ns, partial(read_image, path), total=len(paths))


def _has_decimals(names: list[str]) -> bool:
    """Whether the likes of 1.5 and 1.25 in these names are fractions, and not two whole numbers."""
    tails = {tail for name in names for tail in _AFTER_POINT.findall(name)}
    if any(len(tail) > 1 and tail.startswith("0") for tail in tails):
        return True
    # A printed float does not end in 0. Counters (1.1 and 1.10) and unpadded nanoseconds can.
    rounded = [tail for tail in tails if len(tail) > 1 and tail.endswith("0")]
    return bool(tails) and not any(tail[:-1] in tails or len(tail) >= 8 for tail in rounded)


def _natural_key(name: str, numbers: re.Pattern[str]) -> list[Decimal | str]:
    parts = numbers.split(name.lower())
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]
