"""What a process must know of the one before it, when a supervisor starts it again."""

from __future__ import annotations

import logging
import os
from pathlib import Path

from parallel_tracker.errors import SettingError

# The file of the last track id is named as the first-start file is, with this added.
LAST_ID_SUFFIX = ".last_id"

log = logging.getLogger(__name__)


class TrackIds:
    """Counts track ids from 1, and after a respawn from where the process before stopped."""

    def __init__(self) -> None:
        self._last = 0
        self._file: int | None = None

    def resume(self, first_start_file: Path) -> bool:
        """Keep the count beside a file that the supervisor made. Returns whether this is a respawn.

        The file is deleted here, so a process that does not find it has been respawned.
        """
        is_respawn = not first_start_file.exists()
        try:
            flags = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW
            self._file = os.open(f"{first_start_file}{LAST_ID_SUFFIX}", flags, 0o600)
            self._last = int(os.read(self._file, 64) or 0) if is_respawn else 0
            first_start_file.unlink(missing_ok=True)
        except (OSError, ValueError) as error:
            raise SettingError(f"first_start_file {first_start_file}: {error}") from None
        self._save()
        return is_respawn

    def next(self) -> int:
        self._last += 1
        self._save()
        return self._last

    def _save(self) -> None:
        """One write of a fixed length, so that a kill leaves either the old count or the new."""
        if self._file is not None:
            try:
                os.pwrite(self._file, b"%10d\n" % self._last, 0)
            except OSError as error:
                log.warning("track ids may repeat after a respawn: %s", error)
