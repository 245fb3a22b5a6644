"""Frames of a folder of images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from parallel_tracker.camera.decoding import decode_compressed
from parallel_tracker.camera.frames import Image
from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.record import Record

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
# Image files carry no time, so they are stamped at the usual camera rate.
FOLDER_RATE_HZ = 30


def visible_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """Files in natural order (2 before 10), without hidden ones such as macOS's `._` copies."""
    paths = (
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".")
    )
    return sorted(paths, key=_natural_key)


def read_image(path: Path) -> Image:
    return decode_compressed(path.read_bytes(), str(path))


def read_folder(folder: Path) -> Iterator[Record]:
    paths = visible_files(folder, IMAGE_SUFFIXES)
    if not paths:
        raise SourceError(f"{folder} holds no images and no bag")
    return image_records(paths, FOLDER_RATE_HZ)


def image_records(paths: list[Path], rate_hz: int) -> Iterator[Record]:
    for index, path in enumerate(paths):
        time_ns = index * 10**9 // rate_hz
        yield Record(time_ns, time_ns, partial(read_image, path), total=len(paths))


def _natural_key(path: Path) -> list[int | str]:
    parts = re.split(r"([0-9]+)", path.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
