"""Which files make up a recording. A bag is known by its first bytes, whatever its name."""

from __future__ import annotations

from enum import Enum
from pathlib import Path

from parallel_tracker.io.sources.addresses import is_address
from parallel_tracker.io.sources.folder import IMAGE_SUFFIXES, image_files, visible_files

BAG_SUFFIXES = {".bag", ".db3", ".mcap", ".zstd"}


class BagFormat(Enum):
    """A storage file's format, with the bytes that it starts with."""

    MCAP = b"\x89MCAP0\r\n"
    SQLITE = b"SQLite format 3\0"
    ROS1 = b"#ROSBAG V"
    ZSTD = b"\x28\xb5\x2f\xfd"


def bag_format(file: Path) -> BagFormat | None:
    # Looking into a pipe would take those bytes from its reader.
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        start = stream.read(max(len(each.value) for each in BagFormat))
    return next((each for each in BagFormat if start.startswith(each.value)), None)


def files_of_bag(source: Path) -> list[Path]:
    """The storage files, in order, of a bag's folder or single file. Nothing if it is no bag."""
    if not source.is_dir():
        return [source] if bag_format(source) else []
    # The usual suffixes come first, so that a backup beside a bag's files is not played too.
    files = [file for file in visible_files(source, BAG_SUFFIXES) if not file.is_dir()]
    if not files and not visible_files(source, IMAGE_SUFFIXES):
        files = list(filter(bag_format, visible_files(source)))
    # A player leaves an unpacked copy beside a compressed file.
    return [file for file in files if not file.suffix or file.with_suffix("") not in files]


def source_files(source: Path | str) -> list[Path]:
    """The files that a recording consists of."""
    path = Path(source)
    if is_address(source):
        return []
    if not path.is_dir():
        return [path]
    return [*files_of_bag(path), *image_files(path), path / "metadata.yaml"]
