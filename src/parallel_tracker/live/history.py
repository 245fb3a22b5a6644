"""Recent frames, so that a box drawn over a slow link starts on the frame it was drawn on."""

from __future__ import annotations

from collections import deque

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError

SPAN_NS = 2 * 10**9
MAX_BYTES = 100 * 10**6
# Frames small enough that this many fit in less take no more, which keeps the node under 300 MB.
USUAL_BYTES, ENOUGH_FRAMES = 56 * 10**6, 9
# A stamp a little past the newest frame belongs to one that is still on its way here.
MAX_LEAD_NS = 5 * 10**8
# On a frame further than this from the one it was drawn on, a box holds something else.
MAX_OFFSET_NS = 25 * 10**7


class History:
    """The last two seconds, thinned to fit in memory. The newest frame is always there."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()

    def add(self, frame: Frame) -> None:
        frames = self._frames
        size = frame.image.nbytes
        room = max(min(max(USUAL_BYTES, ENOUGH_FRAMES * size), MAX_BYTES) // size, 2)
        # One frame is kept of each slice of time, beside the newest. Two seconds touch one more.
        slice_ns = SPAN_NS // max(room - 2, 1)
        if frames and frame.stamp_ns < frames[-1].stamp_ns:
            frames.clear()
        if len(frames) > 1 and frames[-1].stamp_ns // slice_ns == frames[-2].stamp_ns // slice_ns:
            frames.pop()
        if frames and frame.stamp_ns == frames[-1].stamp_ns:
            frames.pop()
        frames.append(frame)
        while len(frames) > room or (
            len(frames) > 1 and frame.stamp_ns - frames[1].stamp_ns >= SPAN_NS
        ):
            frames.popleft()

    def since(self, stamp_ns: int) -> list[Frame]:
        """The frame nearest to a stamp, and those after it. Zero means the newest."""
        frames = list(self._frames)
        if not frames:
            raise BoxError("no image has arrived yet, so there is nothing to place the box on")
        age_ns = frames[-1].stamp_ns - stamp_ns if stamp_ns else 0
        if age_ns > SPAN_NS:
            raise BoxError(
                f"the box's frame is {age_ns / 1e9:.1f} s old; only {SPAN_NS / 1e9:g} s are kept"
            )
        if -age_ns > MAX_LEAD_NS:
            raise BoxError(
                f"the box's stamp is {-age_ns / 1e9:.1f} s after the newest image's; "
                "use that image's stamp, or zero"
            )
        drawn_ns = frames[-1].stamp_ns - age_ns
        nearest = min(range(len(frames)), key=lambda index: abs(frames[index].stamp_ns - drawn_ns))
        offset_ns = abs(frames[nearest].stamp_ns - drawn_ns)
        if age_ns > 0 and offset_ns > MAX_OFFSET_NS:
            raise BoxError(
                f"the nearest frame kept is {offset_ns / 1e9:.1f} s from the box's: draw it again, "
                "or send a zero stamp for the newest"
            )
        return frames[nearest:]
