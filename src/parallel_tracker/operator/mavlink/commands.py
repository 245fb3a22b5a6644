"""A command that was sent to the camera, and its acknowledgement."""

from __future__ import annotations

import struct
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import common as mavlink

# A STATUSTEXT holds 50 characters, and a ground station joins the pieces of a longer one.
TEXT_PIECE, MAX_TEXT = 50, 149


class Command(NamedTuple):
    """A COMMAND_LONG or a COMMAND_INT."""

    number: int
    values: tuple[float, ...]
    """The first four parameters, which are all that the camera reads."""
    sender: tuple[int, int]
    is_broadcast: bool
    is_resent: bool

    @classmethod
    def of(cls, message: Any) -> Command:
        return cls(
            message.command,
            (message.param1, message.param2, message.param3, message.param4),
            (message.get_srcSystem(), message.get_srcComponent()),
            message.target_component == mavlink.MAV_COMP_ID_ALL,
            getattr(message, "confirmation", 0) > 0,
        )

    @property
    def identity(self) -> bytes:
        """The same for a command and its repeats, even where a parameter is NaN."""
        return struct.pack("<H4f2B", self.number, *self.values, *self.sender)

    def acknowledge(self, codec: Any, result: int) -> None:
        unknown_progress = 255 if result == mavlink.MAV_RESULT_IN_PROGRESS else 0
        codec.command_ack_send(self.number, result, unknown_progress, 0, *self.sender)


def tell_operator(codec: Any, text: str) -> None:
    """Show a warning in the ground station."""
    data = f"Tracker: {text}".encode("ascii", "replace")[:MAX_TEXT]
    # A piece that is not full, even an empty one, marks the end.
    starts = range(0, len(data) + 1, TEXT_PIECE)
    text_id = codec.seq + 1 if len(starts) > 1 else 0
    for index, start in enumerate(starts):
        piece = data[start : start + TEXT_PIECE]
        codec.statustext_send(mavlink.MAV_SEVERITY_WARNING, piece, text_id, index)
