"""Rates, losses and latency of a live stream."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from parallel_tracker.tracking.clock import MAX_PERIOD_S

# Rates are over this long: short enough to show a change, long enough not to flicker.
WINDOW_S = 2.0
# Latency is over this many boxes, which a 99th percentile needs.
TIMED_FRAMES = 300
# This bounds the memory that is used, whatever the frame rate.
MAX_EVENTS = 2000


class Reading(NamedTuple):
    """A stream's recent figures."""

    input_hz: float
    output_hz: float
    skipped_share: float
    """Of the images that arrived, those that a newer one overtook."""
    missing_share: float
    """Of the images that the stamps say were taken, those that never arrived."""
    timings_ms: dict[str, float]


class Meter:
    """Counts and times the images of a stream.

    One thread calls `arrived` and `read`, and another the rest. Times are monotonic.
    """

    def __init__(self, now: float) -> None:
        self.started = now
        self.last_arrival: float | None = None
        self.received = self.skipped = self.refused = 0
        self._last_taken = 0
        self._arrivals: deque[tuple[float, int]] = deque(maxlen=MAX_EVENTS)
        self._takes: deque[tuple[float, int]] = deque(maxlen=MAX_EVENTS)
        self._boxes: deque[float] = deque(maxlen=MAX_EVENTS)
        self._timings: deque[tuple[float, float, float]] = deque(maxlen=TIMED_FRAMES)

    def arrived(self, now: float, stamp_ns: int) -> int:
        """Returns the image's number, for `taken`."""
        self.last_arrival = now
        self.received += 1
        self._arrivals.append((now, stamp_ns))
        return self.received

    def taken(self, now: float, number: int) -> None:
        overtaken, self._last_taken = number - self._last_taken - 1, number
        self.skipped += overtaken
        self._takes.append((now, overtaken))

    def answered(self, arrival: float, update_s: float, now: float) -> None:
        self._boxes.append(now)
        self._timings.append((now - arrival, update_s, now - arrival - update_s))

    def read(self, now: float, window_s: float = WINDOW_S) -> Reading:
        start = max(now - window_s, self.started)
        arrivals = [each for each in self._arrivals if each[0] > start]
        overtaken = [count for time, count in self._takes.copy() if time > start]
        timings: dict[str, float] = {}
        if samples := self._timings.copy():
            for name, values in zip(
                ("latency", "update", "overhead"), np.transpose(samples), strict=True
            ):
                median, p99 = (1e3 * np.percentile(values, (50, 99))).tolist()
                timings |= {f"{name}_median_ms": median, f"{name}_p99_ms": p99}
        return Reading(
            _rate([time for time, _ in arrivals], now - start),
            _rate([time for time in self._boxes.copy() if time > start], now - start),
            sum(overtaken) / max(sum(overtaken) + len(overtaken), 1),
            _missing_share([stamp_ns for _, stamp_ns in arrivals]),
            timings,
        )


def _rate(times: list[float], window_s: float) -> float:
    # The rate is taken from the first event to the last, so it is right for a new stream too.
    if len(times) > 2 and times[-1] > times[0]:
        return (len(times) - 1) / (times[-1] - times[0])
    return len(times) / max(window_s, WINDOW_S)


def _missing_share(stamps_ns: list[int]) -> float:
    gaps = np.diff(stamps_ns) / 1e9
    gaps = gaps[(gaps > 0) & (gaps <= MAX_PERIOD_S)]
    if not len(gaps):
        return 0.0
    periods = np.maximum(np.round(gaps / np.percentile(gaps, 25)), 1)
    return float(1 - len(gaps) / periods.sum())
