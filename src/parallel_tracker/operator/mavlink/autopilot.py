"""Whether the vehicle's autopilot is heard, and asking it for the messages that give a pose."""

from __future__ import annotations

import math
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.operator.mavlink.link import SILENT_S
from parallel_tracker.operator.mavlink.telemetry import POSE_IDS

# An autopilot forgets its streams when it restarts, and a request may be lost. So the requests
# are repeated, one each period.
REQUEST_PERIOD_S = 1.0


class Autopilot:
    """The autopilot that has the bridge's system id. It is told nothing but message rates."""

    def __init__(self, codec: Any, telemetry_rate_hz: float) -> None:
        self._codec, self._rate_hz = codec, telemetry_rate_hz
        self._heard_at = self._asked_at = -math.inf
        self._stranger: int | None = None
        self._requests = 0

    def on_heartbeat(self, message: Any, now: float) -> None:
        if message.autopilot != mavlink.MAV_AUTOPILOT_INVALID:
            if message.get_srcSystem() == self._codec.srcSystem:
                self._heard_at = now
            elif message.type != mavlink.MAV_TYPE_GCS:
                self._stranger = message.get_srcSystem()

    def tick(self, now: float) -> None:
        is_heard = now - self._heard_at <= SILENT_S
        if self._rate_hz and is_heard and now - self._asked_at >= REQUEST_PERIOD_S:
            message_id = POSE_IDS[self._requests % len(POSE_IDS)]
            self._asked_at, self._requests = now, self._requests + 1
            self._codec.command_long_send(
                self._codec.srcSystem,
                mavlink.MAV_COMP_ID_AUTOPILOT1,
                mavlink.MAV_CMD_SET_MESSAGE_INTERVAL,
                0,
                *(message_id, 1e6 / self._rate_hz, 0, 0, 0, 0, 0),
            )

    def problems(self) -> list[str]:
        # Once its own autopilot has been heard, another one is just another vehicle on the link.
        if self._stranger is None or math.isfinite(self._heard_at):
            return []
        return [
            f"the autopilot is system {self._stranger}, and system_id is {self._codec.srcSystem}: "
            "a ground station shows only the cameras of its vehicle's system"
        ]
