"""From the time since boot in a component's messages to the bridge's own clock."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any

from parallel_tracker.operator.ground.timeline import RESTART_S

# Within this time some message arrives without being queued, and two clocks hardly drift apart.
WINDOW_S = 10.0
SYNC_PERIOD_S = 1.0


class RecentLeast:
    """The least of the values of the last `WINDOW_S`."""

    def __init__(self) -> None:
        self._rising: deque[tuple[float, float]] = deque()

    def add(self, now: float, value: float) -> float:
        """Returns the least."""
        rising = self._rising
        while rising and rising[-1][1] >= value:
            rising.pop()
        rising.append((now, value))
        while now - rising[0][0] > WINDOW_S:
            rising.popleft()
        return rising[0][1]


class RemoteClocks:
    """Says when a message was sampled, however long it was queued on its way.

    The quickest recent message of a component gives the offset of its clock, plus the link's own
    delay. Half the quickest TIMESYNC round trip gives that delay.
    """

    def __init__(self, codec: Any) -> None:
        self.link_delay_s = 0.0
        self._codec = codec
        self._offsets: defaultdict[tuple[int, int], RecentLeast] = defaultdict(RecentLeast)
        self._last_boot_s: dict[tuple[int, int], float] = {}
        self._round_trips = RecentLeast()
        self._asked_ns: deque[int] = deque(maxlen=3)

    def sample_time(self, message: Any, now: float) -> float:
        if not message.time_boot_ms:
            return now - self.link_delay_s
        # Each kind of message has its own offset, since an autopilot may send its gimbal's time.
        source, boot_s = (message.get_srcComponent(), message.id), message.time_boot_ms / 1000
        if boot_s < self._last_boot_s.get(source, 0.0) - RESTART_S:
            del self._offsets[source]
        self._last_boot_s[source] = boot_s
        return boot_s + self._offsets[source].add(now, now - boot_s) - self.link_delay_s

    def tick(self, now: float) -> None:
        is_due = not self._asked_ns or now - self._asked_ns[-1] / 1e9 >= SYNC_PERIOD_S
        if is_due and self._offsets:
            self._asked_ns.append(round(now * 1e9))
            self._codec.timesync_send(0, self._asked_ns[-1])

    def on_timesync(self, message: Any, now: float) -> None:
        """Requests get no answer, since PX4 would then set its offset for ROS by this clock."""
        if message.tc1 and message.ts1 in self._asked_ns:
            self.link_delay_s = self._round_trips.add(now, now - message.ts1 / 1e9) / 2
