"""An mcap file of ROS 2 or ROS 1 messages: whole, without an index, or cut off."""

from __future__ import annotations

import logging
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader, FileIO
from pathlib import Path

import zstandard
from mcap.exceptions import EndOfFile, McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader

from parallel_tracker.io.sources.bag_storage import Messages, Storage, cdr_of_ros1
from parallel_tracker.io.sources.file_kinds import BagFormat

TAIL_BYTES = 2**20

log = logging.getLogger(__name__)


@contextmanager
def open_mcap(file: Path) -> Iterator[Storage]:
    if is_cut_off := _is_cut_off(file):
        log.warning("%s was cut off, as by a power loss; reading what it holds", file)
    with file.open("rb") as stream:
        reader = SeekingReader(stream)
        index = None if is_cut_off else reader.get_summary()
        if index and index.chunk_indexes and index.channels and index.schemas:
            schemas, channels = index.schemas, index.channels
        else:
            # The file is then read through once for its topics and once for its messages.
            index, schemas, channels = None, {}, {}
            for record in _records(file, is_cut_off):
                if isinstance(record, Schema):
                    schemas[record.id] = record
                elif isinstance(record, Channel):
                    channels[record.id] = record
        types = {n: _type_of(each, schemas.get(each.schema_id)) for n, each in channels.items()}

        def read(topics: Collection[str]) -> Messages:
            records = (
                (message for *_, message in reader.iter_messages(topics))
                if index
                else _records(file, is_cut_off)
            )
            for record in records:
                if isinstance(record, Message) and channels[record.channel_id].topic in topics:
                    channel, data = channels[record.channel_id], record.data
                    if channel.message_encoding == "ros1":
                        data = cdr_of_ros1(data, types[channel.id])
                    yield channel.topic, record.log_time, data

        yield Storage({each.topic: types[n] for n, each in channels.items()}, read)


def _type_of(channel: Channel, schema: Schema | None) -> str:
    """The type's name as ROS 2 spells it."""
    name = schema.name if schema else ""
    if channel.message_encoding not in ("cdr", "ros1"):
        return f"{name} in {channel.message_encoding}"
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


def _is_cut_off(file: Path) -> bool:
    """A file that was closed ends with the bytes that it begins with."""
    magic = BagFormat.MCAP.value
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - len(magic), len(magic)))
        return stream.read() != magic


def _records(file: Path, is_cut_off: bool) -> Iterator[McapRecord]:
    ends = (McapError, ValueError, struct.error, zstandard.ZstdError) if is_cut_off else ()
    with _Written(file) as stream, suppress(*ends):
        yield from StreamReader(stream, validate_crcs=True).records


class _Written(BufferedReader):
    """A file that raises an error at its end, as mcap would take a short read for a whole message.

    After a power loss, a file can end in zeros where its data had not been written. Those count as
    past the end.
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
