"""Recent frames, so that a box drawn over a slow link starts on the frame it was drawn on."""

from __future__ import annotations

from threading import Condition

from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError
from parallel_tracker.live.reduced import ReducedImage, reduced
from parallel_tracker.tracking.clock import MAX_PERIOD_S

# A frame can be picked on for this long after the next one has replaced it.
SPAN_NS = 2 * 10**9
# The newest frames are kept whole, as far as they fit in this. Older ones become small copies.
WHOLE_BYTES = 36 * 10**6
# Small copies are at least this far apart, which keeps each frame of a 30 Hz camera.
COPY_SPACING_NS = 25 * 10**6
# Bounds the list when frames are tiny and very frequent.
MAX_WHOLE_FRAMES = 120
# A stamp a little past the newest frame belongs to one that is still on its way here.
MAX_LEAD_NS = 5 * 10**8
# On a frame further than this from the one it was drawn on, a box holds something else.
MAX_OFFSET_NS = 25 * 10**7


class History:
    """The frames of the last two seconds. One thread adds them, and any thread may read them."""

    def __init__(self) -> None:
        self._frames: tuple[Frame, ...] = ()
        self._has_grown = Condition()

    @property
    def newest(self) -> Frame:
        if not (frames := self._frames):
            raise BoxError("no image has arrived yet, so there is nothing to place the box on")
        return frames[-1]

    def add(self, frame: Frame) -> None:
        """Keep a frame. This is quick, and `shrink` does the slow part once the box is out."""
        frames, now_ns = list(self._frames), frame.stamp_ns
        if frames and now_ns < frames[-1].stamp_ns:
            frames.clear()
        if frames and now_ns == frames[-1].stamp_ns:
            frames.pop()
        frames.append(frame)
        while len(frames) > 1 and (
            now_ns - frames[1].stamp_ns >= SPAN_NS
            or now_ns - frames[0].stamp_ns > SPAN_NS + MAX_PERIOD_S * 1e9
        ):
            del frames[0]
        with self._has_grown:
            self._frames = tuple(frames)
            self._has_grown.notify_all()

    def shrink(self) -> None:
        """Replace the whole frames that no longer fit by small copies. The newest stays whole."""
        copies = [frame for frame in self._frames if is_reduced(frame)]
        whole = list(self._frames[len(copies) :])
        while len(whole) > MAX_WHOLE_FRAMES or (
            len(whole) > 1 and sum(frame.image.nbytes for frame in whole) > WHOLE_BYTES
        ):
            oldest = whole.pop(0)
            if not copies or oldest.stamp_ns - copies[-1].stamp_ns >= COPY_SPACING_NS:
                copies.append(oldest._replace(image=reduced(oldest.image)))
        self._frames = (*copies, *whole)

    def after(self, stamp_ns: int) -> list[Frame]:
        return [frame for frame in self._frames if frame.stamp_ns > stamp_ns]

    def whole_frame(self, stamp_ns: int) -> Frame | None:
        """The frame of exactly this stamp, if it is still kept at its full size."""
        found = (each for each in self._frames if each.stamp_ns == stamp_ns)
        return next((each for each in found if not is_reduced(each)), None)

    def frame_at(self, stamp_ns: int) -> Frame:
        """The frame nearest to a stamp, where zero means the newest. Waits for one on its way."""
        newest = self.newest
        if not stamp_ns:
            return newest
        if stamp_ns - newest.stamp_ns <= MAX_PERIOD_S * 1e9:
            with self._has_grown:
                self._has_grown.wait_for(
                    lambda: self.newest.stamp_ns >= stamp_ns, MAX_LEAD_NS / 1e9
                )
        frames = self._frames
        nearest = min(frames, key=lambda frame: abs(frame.stamp_ns - stamp_ns))
        age_ns, offset_ns = frames[-1].stamp_ns - stamp_ns, abs(nearest.stamp_ns - stamp_ns)
        if -age_ns > MAX_LEAD_NS:
            raise BoxError(
                f"the box's stamp is {-age_ns / 1e9:.1f} s after the newest image's; "
                "use that image's stamp, or zero"
            )
        if age_ns > SPAN_NS and stamp_ns < frames[0].stamp_ns - COPY_SPACING_NS:
            raise BoxError(
                f"the box's frame is {age_ns / 1e9:.1f} s old; only {SPAN_NS / 1e9:g} s are kept"
            )
        if age_ns > 0 and offset_ns > MAX_OFFSET_NS:
            raise BoxError(
                f"the nearest frame kept is {offset_ns / 1e9:.1f} s from the box's: draw it again, "
                "or send a zero stamp for the newest"
            )
        return nearest


def is_reduced(frame: Frame) -> bool:
    return isinstance(frame.image, ReducedImage)
