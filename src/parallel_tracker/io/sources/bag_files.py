"""One storage file of a bag, of any format and in any state that a recorder leaves it in.

Only the names of a bag's types are read, never their definitions. So a topic whose definition is
missing or unknown costs nothing.
"""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard
from rosbags import rosbag1

from parallel_tracker.io.sources.bag_storage import Messages, Storage, cdr_of_ros1
from parallel_tracker.io.sources.file_kinds import BagFormat, bag_format
from parallel_tracker.io.sources.mcap_files import open_mcap


@contextmanager
def open_storage(file: Path) -> Iterator[Storage]:
    with ExitStack() as stack:
        plain = file
        if bag_format(file) is BagFormat.ZSTD:
            plain = Path(stack.enter_context(TemporaryDirectory()), file.stem)
            with zstandard.open(file) as packed, plain.open("wb") as copy:
                shutil.copyfileobj(packed, copy)
        kind = bag_format(plain)
        if kind is BagFormat.MCAP:
            yield stack.enter_context(open_mcap(plain))
        elif kind is BagFormat.SQLITE:
            yield stack.enter_context(_open_sqlite(plain))
        elif kind is BagFormat.ROS1:
            yield stack.enter_context(_open_ros1(plain))
        elif plain.stat().st_size < len(BagFormat.MCAP.value):
            # The recorder had only just created this file when it was stopped.
            yield Storage({}, lambda _: iter(()))
        else:
            raise ValueError("it is not an mcap, sqlite3 or ROS 1 file")


def unpacked(data: bytes) -> bytes:
    """A message's own bytes, also from a bag that was compressed message by message."""
    if not data.startswith(BagFormat.ZSTD.value):
        return data
    try:
        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    except zstandard.ZstdError:
        return b""  # It is reported as damaged when it is deserialised.


@contextmanager
def _open_sqlite(file: Path) -> Iterator[Storage]:
    with ExitStack() as stack:
        journal, mode = file.with_name(f"{file.name}-wal"), "immutable=1"
        if journal.exists() and journal.stat().st_size:
            # A power loss leaves the last messages in sqlite's journal. Reading them changes the
            # files, so that is done on a copy.
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for each in (file, journal):
                shutil.copyfile(each, folder / each.name)
            file, mode = folder / file.name, "mode=rw"
        address = f"{file.absolute().as_uri()}?{mode}"
        # Frames are read ahead on another thread, though never on two at once.
        database = sqlite3.connect(address, uri=True, check_same_thread=False)
        stack.enter_context(closing(database))
        rows = database.execute("SELECT id, name, type FROM topics").fetchall()

        def read(topics: Collection[str]) -> Messages:
            names = {int(number): name for number, name, _ in rows if name in topics}
            query = (
                "SELECT topic_id, timestamp, data FROM messages "
                f"WHERE topic_id IN ({','.join('?' * len(names))}) ORDER BY timestamp"
            )
            for number, time_ns, data in database.execute(query, list(names)):
                yield names[number], time_ns, data

        yield Storage({name: kind for _, name, kind in rows}, read)


@contextmanager
def _open_ros1(file: Path) -> Iterator[Storage]:
    with rosbag1.Reader(file) as reader:

        def read(topics: Collection[str]) -> Messages:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, time_ns, data in reader.messages(wanted):
                yield connection.topic, time_ns, cdr_of_ros1(data, connection.msgtype)

        yield Storage({each.topic: each.msgtype for each in reader.connections}, read)
