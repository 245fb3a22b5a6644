"""Faults of a camera that show only from one frame to the next."""

from __future__ import annotations

from typing import Any

import numpy as np

from parallel_tracker.camera.frames import Frame, has_same_aspect, image_size
from parallel_tracker.live.faults import Faults

# A prime, so that the bytes which are compared first come from every column and colour.
SPARSE_STEP = 4099


class FeedWatch:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._last: Frame | None = None
        self._data = np.zeros(0, np.uint8)
        self._changed_at: float | None = None

    def check(self, frame: Frame, data: Any, now: float) -> float:
        """Report what is odd about a frame. Returns the seconds since its `data` last changed.

        A feed that has never changed is a still picture, not a camera that hung, and gives 0.
        """
        last, self._last = self._last, frame
        before, self._data = self._data, np.frombuffer(data, np.uint8)
        if last is None:
            return 0.0
        self._check_stamp(frame.stamp_ns, last.stamp_ns)
        self._check_size(image_size(frame.image), image_size(last.image))
        # Sensor noise ends the first comparison, so a live camera never pays for the second.
        if not all(np.array_equal(before[::step], self._data[::step]) for step in (SPARSE_STEP, 1)):
            self._changed_at = now
        return 0.0 if self._changed_at is None else now - self._changed_at

    def _check_stamp(self, stamp_ns: int, last_ns: int) -> None:
        if stamp_ns == last_ns:
            kind = "the same stamp" if stamp_ns else "no stamp"
            self._faults.report(f"images have {kind}: the camera's driver is not setting it")
        elif stamp_ns < last_ns:
            self._faults.report(
                "stamps went backwards: a bag has looped, a clock was set or two cameras share "
                "the topic"
            )

    def _check_size(self, size: tuple[int, int], last: tuple[int, int]) -> None:
        if size != last:
            outcome = "the box is rescaled" if has_same_aspect(size, last) else "the view is new"
            self._faults.report(
                f"the resolution changed from {last[0]}x{last[1]} to {size[0]}x{size[1]}: {outcome}"
            )
