"""What the camera sends: the messages that it is asked for, and those that it streams."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.operator.mavlink.commands import Command
from parallel_tracker.operator.mavlink.identity import Identity
from parallel_tracker.operator.mavlink.status import IDLE, Status

HEARTBEAT = mavlink.MAVLINK_MSG_ID_HEARTBEAT
CAMERA_INFORMATION = mavlink.MAVLINK_MSG_ID_CAMERA_INFORMATION
IMAGE_STATUS = mavlink.MAVLINK_MSG_ID_CAMERA_TRACKING_IMAGE_STATUS
GEO_STATUS = mavlink.MAVLINK_MSG_ID_CAMERA_TRACKING_GEO_STATUS
STREAM_INFORMATION = mavlink.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION
STREAM_STATUS = mavlink.MAVLINK_MSG_ID_VIDEO_STREAM_STATUS
# Until a ground station asks for others. Together they take under 400 bytes a second.
DEFAULT_PERIODS_S = {HEARTBEAT: 1.0, IMAGE_STATUS: 0.2, GEO_STATUS: 0.5}
MIN_PERIOD_S = 0.02
# QGroundControl shapes its video by the stream's size, and may ask before the first image has come.
STREAM_STATUS_PERIOD_S = 2.0
# Without a target, a status only has to clear a box that a lost message left on the screen.
IDLE_PERIOD_S = 1.0
# QGroundControl takes turns between MAV_CMD_REQUEST_MESSAGE and these older commands.
OLDER_REQUESTS = {
    mavlink.MAV_CMD_REQUEST_CAMERA_INFORMATION: CAMERA_INFORMATION,
    mavlink.MAV_CMD_REQUEST_CAMERA_SETTINGS: mavlink.MAVLINK_MSG_ID_CAMERA_SETTINGS,
    mavlink.MAV_CMD_REQUEST_CAMERA_CAPTURE_STATUS: mavlink.MAVLINK_MSG_ID_CAMERA_CAPTURE_STATUS,
    mavlink.MAV_CMD_REQUEST_STORAGE_INFORMATION: mavlink.MAVLINK_MSG_ID_STORAGE_INFORMATION,
    mavlink.MAV_CMD_REQUEST_VIDEO_STREAM_INFORMATION: STREAM_INFORMATION,
    mavlink.MAV_CMD_REQUEST_VIDEO_STREAM_STATUS: STREAM_STATUS,
}


class Reports:
    """Answers every command that is not about tracking, and sends each stream when it is due."""

    def __init__(self, codec: Any, identity: Identity, status: Status, started_at: float) -> None:
        def since_boot(build: Callable[[int], Any]) -> Callable[[float], Any]:
            return lambda now: build(round((now - started_at) * 1000) % 2**32)

        self._codec, self._status = codec, status
        self._builders: dict[float, Callable[[float], Any]] = {
            HEARTBEAT: _heartbeat,
            IMAGE_STATUS: status.in_image,
            GEO_STATUS: status.on_map,
            CAMERA_INFORMATION: since_boot(identity.information),
            mavlink.MAVLINK_MSG_ID_CAMERA_SETTINGS: since_boot(identity.settings),
            mavlink.MAVLINK_MSG_ID_CAMERA_CAPTURE_STATUS: since_boot(identity.capture_status),
            mavlink.MAVLINK_MSG_ID_STORAGE_INFORMATION: since_boot(identity.storage),
        }
        self._periods_s = dict(DEFAULT_PERIODS_S)
        if identity.has_stream:
            self._periods_s[STREAM_STATUS] = STREAM_STATUS_PERIOD_S
            self._builders[STREAM_INFORMATION] = since_boot(identity.stream_information)
            self._builders[STREAM_STATUS] = since_boot(identity.stream_status)
        self._due_at: dict[float, float] = {}
        self._flags = IDLE

    def handle(self, command: Command, now: float) -> None:
        first, second, *_ = command.values
        reply = None
        if command.number == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            is_done = self._set_period(first, second)
        elif command.number in (mavlink.MAV_CMD_REQUEST_MESSAGE, *OLDER_REQUESTS):
            build = self._builders.get(OLDER_REQUESTS.get(command.number, first))
            is_done, reply = build is not None, build and build(now)
        else:
            # A command to every component is for those that know it, such as the autopilot.
            if not command.is_broadcast:
                command.acknowledge(self._codec, mavlink.MAV_RESULT_UNSUPPORTED)
            return
        if is_done or not command.is_broadcast:
            result = mavlink.MAV_RESULT_ACCEPTED if is_done else mavlink.MAV_RESULT_DENIED
            command.acknowledge(self._codec, result)
        if reply is not None:
            self._codec.send(reply)
            # MAVSDK would ask for the stream only 20 s after it has found the camera.
            if reply.id == CAMERA_INFORMATION and STREAM_INFORMATION in self._builders:
                self._codec.send(self._builders[STREAM_INFORMATION](now))

    def tick(self, now: float) -> None:
        if (flags := self._status.flags(now)) != self._flags:
            self._flags, self._due_at[IMAGE_STATUS] = flags, now
        for message_id, period_s in self._periods_s.items():
            if now >= (due_at := self._due_at.get(message_id, now)):
                self._codec.send(self._builders[message_id](now))
                period_s = max(period_s, IDLE_PERIOD_S) if flags == IDLE else period_s
                # A late message is not made up for by a burst.
                self._due_at[message_id] = (due_at if now - due_at < period_s else now) + period_s

    def _set_period(self, message_id: float, microseconds: float) -> bool:
        """MAVLink's -1 stops a stream, and its 0 asks for the default."""
        if message_id not in (IMAGE_STATUS, GEO_STATUS) or not math.isfinite(microseconds):
            return False
        self._due_at.pop(message_id, None)
        if microseconds < 0:
            self._periods_s.pop(message_id, None)
        else:
            period_s = microseconds / 1e6 or DEFAULT_PERIODS_S[message_id]
            self._periods_s[message_id] = max(period_s, MIN_PERIOD_S)
        return True


def _heartbeat(_: float) -> Any:
    return mavlink.MAVLink_heartbeat_message(
        mavlink.MAV_TYPE_CAMERA, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE, 3
    )
