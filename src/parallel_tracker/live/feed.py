"""Faults of a camera that show only from one frame to the next."""

from __future__ import annotations

from parallel_tracker.camera.frames import Frame, has_same_aspect, image_size
from parallel_tracker.live.faults import Faults


class FeedWatch:
    """Reports stamps that do not advance, and changes of resolution."""

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._last: tuple[int, tuple[int, int]] | None = None

    def check(self, frame: Frame) -> None:
        size = image_size(frame.image)
        last, self._last = self._last, (frame.stamp_ns, size)
        if last is not None:
            self._check_stamp(frame.stamp_ns, last[0])
            self._check_size(size, last[1])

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
