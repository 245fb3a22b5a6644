"""Frames of a camera on this machine."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from parallel_tracker.errors import SourceError
from parallel_tracker.io.sources.record import Record


def read_device(device: int | str) -> Iterator[Record]:
    """By its number or its file, such as /dev/video0. Frames are stamped as they are read."""
    camera = cv2.VideoCapture(device)
    try:
        is_read, image = camera.read()
        if not is_read:
            raise SourceError(f"cannot read camera {device}: it is absent, busy or not permitted")
        start = time.monotonic_ns()
        while is_read:
            time_ns = time.monotonic_ns() - start
            yield Record(time_ns, time_ns, partial(np.asarray, image))
            is_read, image = camera.read()
        raise SourceError(f"camera {device} has stopped")
    finally:
        camera.release()
