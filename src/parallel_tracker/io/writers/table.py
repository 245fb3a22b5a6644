"""Results as CSV."""

from __future__ import annotations

from parallel_tracker.camera.frames import Frame
from parallel_tracker.result import Result

CSV_HEADER = "frame,stamp,x,y,w,h,confidence,state"


def csv_row(index: int, frame: Frame, result: Result) -> str:
    # A float cannot hold the nanoseconds of a Unix time, so the stamp is written as integers.
    seconds, nanoseconds = divmod(abs(frame.stamp_ns), 10**9)
    stamp = f"{'-' * (frame.stamp_ns < 0)}{seconds}.{nanoseconds:09d}"
    box = ",".join(f"{value:.3f}" for value in result.box)
    return f"{index},{stamp},{box},{result.confidence:.4f},{result.state.name}"
