"""Results as CSV."""

from __future__ import annotations

import select
import sys
from collections.abc import Mapping
from pathlib import Path

from parallel_tracker.camera.frames import Frame
from parallel_tracker.io.writers import writing
from parallel_tracker.result import Result

CSV_HEADER = "frame,stamp,x,y,w,h,confidence,state"


class Table:
    """The CSV of `track`, in a file or on standard output. Each frame is flushed at once."""

    def __init__(self, path: Path | None, has_several: bool = False) -> None:
        """With several targets, each has its own row, which ends in its `track_id`."""
        self._has_several = has_several
        self._path, self._name = path, path or "standard output"
        with writing(self._name):
            self._file = path.open("w") if path else sys.stdout
            self._is_stream = not self._file.seekable()
            self._file.write(CSV_HEADER + (",track_id\n" if has_several else "\n"))

    @property
    def is_on_terminal(self) -> bool:
        return self._file.isatty()

    def wait_for_room(self) -> None:
        """Wait for a slow reader of a pipe, so that the next `write` does not have to."""
        if self._is_stream:
            select.select([], [self._file], [])

    def write(self, index: int, frame: Frame, results: Mapping[int, Result]) -> None:
        with writing(self._name):
            for track_id, result in results.items():
                ending = f",{track_id}\n" if self._has_several else "\n"
                self._file.write(csv_row(index, frame, result) + ending)
            self._file.flush()

    def close(self) -> None:
        if self._path:
            with writing(self._name):
                self._file.close()


def csv_row(index: int, frame: Frame, result: Result) -> str:
    # A float cannot hold the nanoseconds of a Unix time, so the stamp is written as integers.
    seconds, nanoseconds = divmod(abs(frame.stamp_ns), 10**9)
    stamp = f"{'-' * (frame.stamp_ns < 0)}{seconds}.{nanoseconds:09d}"
    box = ",".join(f"{value:.3f}" for value in result.box)
    return f"{index},{stamp},{box},{result.confidence:.4f},{result.state.name}"
