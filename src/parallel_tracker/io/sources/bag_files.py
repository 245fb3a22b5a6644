"""One storage file of a bag, in any state that a recorder leaves it in."""

from __future__ import annotations

import logging
import shutil
import sqlite3
import struct
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from io import BufferedReader, FileIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import zstandard
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

# An mcap that was closed ends with these bytes, as it begins.
MCAP_MAGIC = b"\x89MCAP0\r\n"
TAIL_BYTES = 2**20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# The types that are read are the same in every distribution, so a bag's own are not needed.
TYPES = get_typestore(Stores.ROS2_HUMBLE)

log = logging.getLogger(__name__)


class Storage(NamedTuple):
    types: dict[str, str]
    """By topic."""
    read: Callable[[Collection[str]], Iterator[tuple[str, int, bytes]]]
    """The topic, time and CDR bytes of each message on some topics."""


@contextmanager
def open_storage(file: Path) -> Iterator[Storage]:
    with ExitStack() as stack:
        plain = file
        if file.suffix == ".zstd":
            plain = Path(stack.enter_context(TemporaryDirectory()), file.stem)
            with zstandard.open(file) as packed, plain.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        journal = file.with_name(f"{file.name}-wal")
        if journal.exists() and journal.stat().st_size:
            # A power loss leaves the last messages in sqlite's journal, which a copy takes in.
            plain = Path(stack.enter_context(TemporaryDirectory()), file.name)
            for each in (file, journal):
                shutil.copyfile(each, plain.with_name(each.name))
            with closing(sqlite3.connect(plain)) as database:
                database.execute("PRAGMA journal_mode=DELETE")
        if plain.suffix == ".mcap" and _is_cut_off(plain):
            log.warning("%s was cut off, as by a power loss; reading what it holds", file)
            yield _salvaged(plain)
        else:
            reader = rosbag1.Reader(plain) if plain.suffix == ".bag" else rosbag2.Reader(plain)
            stack.enter_context(reader)
            types = {each.topic: each.msgtype for each in reader.connections}
            yield Storage(types, partial(_read, reader))


def unpacked(data: bytes) -> bytes:
    """A message of a bag that was compressed message by message, or of any other."""
    return (
        zstandard.ZstdDecompressor().decompressobj().decompress(data)
        if data[:4] == ZSTD_MAGIC
        else data
    )


def _read(
    reader: rosbag1.Reader | rosbag2.Reader, topics: Collection[str]
) -> Iterator[tuple[str, int, bytes]]:
    is_ros1 = isinstance(reader, rosbag1.Reader)
    wanted = [each for each in reader.connections if each.topic in topics]
    for connection, time_ns, data in reader.messages(wanted):
        cdr = bytes(TYPES.ros1_to_cdr(data, connection.msgtype)) if is_ros1 else data
        yield connection.topic, time_ns, cdr


def _is_cut_off(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(len(MCAP_MAGIC))
        stream.seek(max(file.stat().st_size - len(MCAP_MAGIC), len(start)))
        return MCAP_MAGIC.startswith(start) and stream.read() != MCAP_MAGIC


def _salvaged(file: Path) -> Storage:
    """Without its index, the file is read through once for its topics and once for messages."""
    schemas, channels = {}, {}
    for record in _records(file):
        if isinstance(record, Schema):
            schemas[record.id] = record.name
        elif isinstance(record, Channel):
            channels[record.id] = record

    def read(topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        for record in _records(file):
            if isinstance(record, Message) and channels[record.channel_id].topic in topics:
                yield channels[record.channel_id].topic, record.log_time, record.data

    return Storage(
        {each.topic: schemas.get(each.schema_id, "") for each in channels.values()}, read
    )


def _records(file: Path) -> Iterator[McapRecord]:
    with (
        _Written(file) as stream,
        suppress(McapError, ValueError, struct.error, zstandard.ZstdError),
    ):
        yield from StreamReader(stream, validate_crcs=True).records


class _Written(BufferedReader):
    """Ends with an error, not a short read that mcap would take for a whole message.

    A file system leaves zeros where it had not yet written the data, so those are past the end.
    """

    def __init__(self, file: Path) -> None:
        super().__init__(FileIO(file))
        self._end, tail = file.stat().st_size, b""
        while self._end and not tail:
            start = self.seek(max(self._end - TAIL_BYTES, 0))
            tail = super().read(self._end - start).rstrip(b"\0")
            self._end = start + len(tail)
        self.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() + (size or 0) > self._end:
            raise EndOfFile
        return super().read(size)
