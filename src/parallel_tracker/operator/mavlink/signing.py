"""MAVLink 2 message signing, with a key that is only ever read from a file."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Container
from pathlib import Path

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.errors import SettingError

# A signature's timestamp counts steps of 10 microseconds from the start of 2015.
EPOCH_S, STEPS_PER_S = 1_420_070_400, 100_000
MAX_KEY_FILE_BYTES = 1024


def read_key(file: str) -> bytes:
    """The key in a file of 64 hex digits, or the SHA-256 of the passphrase that it holds."""
    # No error repeats the name, in case the user gave the key itself in its place.
    try:
        with Path(file).expanduser().open("rb") as opened:
            content = opened.read(MAX_KEY_FILE_BYTES + 1)
    except OSError as error:
        raise SettingError(f"signing_key_file cannot be read: {error.strerror}") from None
    secret = content.strip()
    if not secret or len(content) > MAX_KEY_FILE_BYTES:
        raise SettingError(
            "signing_key_file must hold 64 hex digits, or a passphrase of at most "
            f"{MAX_KEY_FILE_BYTES} bytes"
        )
    if re.fullmatch(rb"[0-9a-fA-F]{64}", secret):
        return bytes.fromhex(secret.decode())
    return hashlib.sha256(secret).digest()


class Codec(mavlink.MAVLink):  # type: ignore[misc]
    """pymavlink's encoder and parser, with signing that keeps time and withstands bad packets."""

    def sign_with(self, key: bytes, signed_ids: Container[int]) -> None:
        """Sign all that is sent. Of what arrives, the messages with these ids must be signed."""
        self.signing.secret_key, self.signing.sign_outgoing = key, True
        self.signing.allow_unsigned_callback = lambda _, message_id: message_id not in signed_ids
        self.keep_time()

    def keep_time(self) -> None:
        """pymavlink only counts packets, and a peer refuses a timestamp that is a minute old."""
        now = int((time.time() - EPOCH_S) * STEPS_PER_S)
        self.signing.timestamp = max(self.signing.timestamp, now)

    def check_signature(self, packet: bytearray, system: int, component: int) -> bool:
        # pymavlink notes a packet's timestamp before it checks the signature. One bad packet with
        # a timestamp far ahead would then shut the real sender out.
        noted = dict(self.signing.stream_timestamps)
        is_good: bool = super().check_signature(packet, system, component)
        if not is_good:
            self.signing.stream_timestamps = noted
        return is_good
