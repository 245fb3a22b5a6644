"""What the readers of all bag formats give: topics, and messages in ROS 2's serialisation."""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, TypeAlias

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

# The types that are read are the same in every distribution, so a bag's own are not needed.
TYPES = get_typestore(Stores.ROS2_HUMBLE)
# What rosbags raises for bytes that are not a whole message. Older versions let more through.
DAMAGE_ERRORS = (SerdeError, struct.error, IndexError, ValueError, AssertionError)

Messages: TypeAlias = Iterator[tuple[str, int, bytes]]
"""The topic, the time of recording and the CDR bytes of each."""


class Storage(NamedTuple):
    """One open file of a bag."""

    types: dict[str, str]
    """The type of each topic."""
    read: Callable[[Collection[str]], Messages]
    """Gives the messages on some topics."""


def cdr_of_ros1(data: bytes, kind: str) -> bytes:
    """A damaged message becomes an empty one, which is reported when it is deserialised."""
    try:
        return bytes(TYPES.ros1_to_cdr(data, kind))
    except DAMAGE_ERRORS:
        return b""
