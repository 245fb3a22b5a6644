"""The time of each frame of a video, and the frames that damage has taken from it."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from statistics import median_low
from typing import Any

import av
from av.container import InputContainer

# These formats store only the order of decoding, so FFmpeg's presentation times for them are
# out of order when there are B-frames.
DECODING_TIME_FORMATS = ("avi", "asf")
# A decoder holds frames back, so the gap that damage leaves can show this many frames later.
DAMAGE_REACH = 16
# A longer gap is a jump of the clock, and says nothing of how many frames are missing.
MAX_LOSS_S = 600
# A longer step backwards is a jump of the clock too, and not a frame that came out of order.
MAX_LATE_S = 10
# Matroska's reader passes over damage without a sign, except that it skips more bytes than its
# own headers take.
MAX_HEADER_BYTES = 128
# A sound track can end this much before the length that its file states.
SOUND_TOLERANCE_S = 0.1
# A video has an even rate if its steps are within this share of the stated one (Matroska rounds
# them to milliseconds), apart from a few gaps.
STEP_TOLERANCE = 0.2
EVEN_STEPS_PER_GAP, MAX_GAPS = 10, 100
TRANSPORT_PACKET_BYTES = (188, 192, 204)

log = logging.getLogger(__name__)


class Timeline:
    """Decodes one video stream, and warns of damage and of an early end.

    A gap in time alone is no damage, because many videos have a variable frame rate. Lost frames
    are counted into it only where the reader or the decoder has also met bad data.
    """

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, name: str, is_live: bool
    ) -> None:
        self._container, self._stream, self._name, self._is_live = container, stream, name, is_live
        self._format = container.format.name.partition(",")[0]
        self._stated_period = 1 / _exact(stream.guessed_rate or 30)
        self._steps: deque[Fraction] = deque(maxlen=9)
        self._origin: Fraction | None = None
        self._time: Fraction | None = None
        self._frames_in_doubt = 0
        self._has_warned = False
        self._failed_packets = 0
        self._read_to_byte = 0
        self._read_to_s = 0.0
        self._even_steps = 0
        self._odd_steps: list[tuple[Fraction, Fraction]] = []

    def frames(self) -> Iterator[tuple[Fraction, av.VideoFrame | None]]:
        """Seconds after the first frame, and the frame. None stands for one that was lost."""
        # Matroska's length and byte positions cover all its streams, so all are read.
        streams = self._container.streams if self._format == "matroska" else [self._stream]
        for packet in self._container.demux(*streams):
            self._note_progress(packet)
            # In older PyAV, the packets that flush a decoder all have a `stream_index` of 0.
            if packet.stream is not None and packet.stream.index == self._stream.index:
                for frame in self._decode(packet):
                    yield from self._place(frame)
        yield from self._lose(self._failed_packets)
        if not self._is_live and self._time is not None and self._is_cut_off():
            log.warning(
                "%s was cut off or is damaged: its frames end at %.2f s", self._name, self._time
            )
        if self._format == "rtsp":
            # FFmpeg reports a broken connection as an ordinary end.
            log.warning("%s was closed by its server after %.2f s", self._name, self._next_time())
        if not self._is_live and not self._stream.frames:
            self._warn_of_gaps()

    @property
    def _period(self) -> Fraction:
        """The stated period is exact, but some files state a rate that they do not have."""
        usual = median_low(self._steps or [self._stated_period])
        return self._stated_period if abs(usual / self._stated_period - 1) < 0.05 else usual

    def _decode(self, packet: av.Packet[Any]) -> list[av.VideoFrame]:
        if packet.is_corrupt:
            self._note_damage()
        try:
            return self._stream.decode(packet)
        except av.FFmpegError as error:
            # Decoders report bad data with several codes, MJPEG's and MPEG-4's among them.
            if isinstance(error, MemoryError | LookupError):
                raise
            self._note_damage()
            self._failed_packets += 1
            return []

    def _place(self, frame: av.VideoFrame) -> Iterator[tuple[Fraction, av.VideoFrame | None]]:
        if frame.is_corrupt:
            self._note_damage()
        ticks = frame.dts if self._format in DECODING_TIME_FORMATS else frame.pts
        if self._time is None and not self._stream.frames:
            # A stream, or a recording of one, may start between key frames. Nothing is lost then.
            self._failed_packets = 0
        if ticks is None or self._time is None:
            yield from self._lose(self._failed_packets)
        time = self._next_time()
        if ticks is not None and self._stream.time_base:
            seconds = ticks * _exact(self._stream.time_base)
            if self._origin is None:
                self._origin = seconds - time
            time = seconds - self._origin
        if self._time is not None:
            if self._frames_in_doubt and -MAX_LATE_S < time - self._time < 0:
                # The decoder held this frame back across the damage. It was counted as lost.
                self._frames_in_doubt -= 1
                return
            if self._frames_in_doubt and 0 < time - self._time < MAX_LOSS_S:
                yield from self._lose(round((time - self._time) / self._period) - 1)
            if time > self._time:
                self._note_step(self._time, time - self._time)
        self._time = time
        self._frames_in_doubt = max(self._frames_in_doubt - 1, 0)
        if not self._frames_in_doubt:
            self._failed_packets, self._has_warned = 0, False
        yield time, frame

    def _lose(self, count: int) -> Iterator[tuple[Fraction, None]]:
        for _ in range(count):
            self._failed_packets = max(self._failed_packets - 1, 0)
            self._time = self._next_time()
            yield self._time, None

    def _next_time(self) -> Fraction:
        return Fraction(0) if self._time is None else self._time + self._period

    def _note_step(self, start: Fraction, step: Fraction) -> None:
        self._steps.append(step)
        if abs(step / self._stated_period - 1) < STEP_TOLERANCE:
            self._even_steps += 1
        elif len(self._odd_steps) <= MAX_GAPS:
            self._odd_steps.append((start, step))

    def _warn_of_gaps(self) -> None:
        """Damage can fall so neatly between packets that a gap in an even rate is its only sign."""
        gaps = self._odd_steps
        are_few = len(gaps) <= min(self._even_steps // EVEN_STEPS_PER_GAP, MAX_GAPS)
        if gaps and are_few and all(step > self._stated_period for _, step in gaps):
            missing = sum(round(step / self._stated_period) - 1 for _, step in gaps)
            if missing:
                first_s = gaps[0][0]
                log.warning(
                    "%s lacks %d frames, the first after %.2f s", self._name, missing, first_s
                )

    def _note_damage(self) -> None:
        self._frames_in_doubt = DAMAGE_REACH
        if not self._has_warned and not (self._is_live and self._time is None):
            self._has_warned = True
            log.warning("%s is damaged near %.2f s", self._name, self._next_time())

    def _note_progress(self, packet: av.Packet[Any]) -> None:
        if self._format == "matroska" and packet.pos is not None:
            if self._read_to_byte and packet.pos - self._read_to_byte > MAX_HEADER_BYTES:
                self._frames_in_doubt = DAMAGE_REACH
            self._read_to_byte = max(self._read_to_byte, packet.pos) + packet.size
        ticks = packet.dts if self._format in DECODING_TIME_FORMATS else packet.pts
        if ticks is not None and packet.time_base:
            end_s = (ticks + (packet.duration or 0)) * float(packet.time_base)
            self._read_to_s = max(self._read_to_s, end_s)

    def _is_cut_off(self) -> bool:
        """Whether the file holds less than its header states, or ends inside a packet."""
        container, stream = self._container, self._stream
        tick_s, tolerance_s = float(stream.time_base or 0), 0.9 * float(self._period)
        if self._format == "mpegts":
            size = container.size or 0
            return size > 0 and all(size % n for n in TRANSPORT_PACKET_BYTES)
        if self._format == "avi":
            # FFmpeg shortens an AVI's duration to fit the file's size, but keeps its frame count.
            stated_s = stream.frames * tick_s + tick_s - float(self._period)
        elif self._format == "mov":
            stated_s = (stream.duration or 0) * tick_s
        elif self._format == "matroska":
            stated_s = (container.duration or 0) / av.time_base
            tolerance_s += SOUND_TOLERANCE_S * (len(container.streams) > 1)
        else:
            return False
        return stated_s - self._read_to_s > tolerance_s


def _exact(ratio: Any) -> Fraction:
    """PyAV 19 has a rational type of its own."""
    return Fraction(ratio.numerator, ratio.denominator)
