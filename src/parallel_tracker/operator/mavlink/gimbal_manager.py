"""The bridge's side of MAVLink's gimbal protocol v2: taking control, pointing and letting go."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.operator.ground.rotations import from_angles
from parallel_tracker.operator.mavlink.telemetry import FLIP_AXES, NORTH

CONFIGURE = mavlink.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE
# What CONFIGURE takes in place of an id.
UNCHANGED, RELEASE = -1, -3
RETRY_S = 1.0
# Every angle is held against the earth, so the gimbal itself takes out the vehicle's turns.
LOCKED = (
    mavlink.GIMBAL_MANAGER_FLAGS_ROLL_LOCK
    | mavlink.GIMBAL_MANAGER_FLAGS_PITCH_LOCK
    | mavlink.GIMBAL_MANAGER_FLAGS_YAW_LOCK
)


class Control(Enum):
    """Who may move the gimbal."""

    FREE = auto()
    ASKED = auto()
    """The bridge has asked for it, and has had no answer."""
    OURS = auto()
    TAKEN = auto()
    """The manager has refused the bridge, or has given the gimbal to someone else since."""


class GimbalManager:
    """The component that shares a gimbal out. It is the autopilot, unless another one says so."""

    def __init__(self, codec: Any, gimbal_id: int) -> None:
        self.control = Control.FREE
        self._codec, self._gimbal_id = codec, gimbal_id
        self._own_ids = codec.srcSystem, codec.srcComponent
        self._manager_ids = codec.srcSystem, mavlink.MAV_COMP_ID_AUTOPILOT1
        self._asked_at, self._has_asked_again = -math.inf, False

    @property
    def is_silent(self) -> bool:
        return self.control is Control.ASKED and self._has_asked_again

    def claim(self, now: float) -> None:
        """Call this for as long as control is wanted. It leaves a TAKEN gimbal alone."""
        is_unanswered = self.control is Control.ASKED and now - self._asked_at >= RETRY_S
        if self.control is Control.FREE or is_unanswered:
            self.control, self._asked_at = Control.ASKED, now
            self._has_asked_again = is_unanswered
            self._configure(*self._own_ids)

    def forget_refusal(self) -> None:
        if self.control is Control.TAKEN:
            self.control = Control.FREE

    def release(self) -> None:
        if self.control in (Control.ASKED, Control.OURS):
            self._configure(RELEASE, RELEASE)
        self.control = Control.FREE

    def point(self, pitch: float, yaw: float) -> None:
        """An angle, not a rate, so that a gimbal which hears no more comes to rest by itself."""
        self._set_attitude((FLIP_AXES * from_angles(0, pitch, yaw - NORTH)).tolist(), math.nan)

    def stop(self) -> None:
        self._set_attitude([math.nan] * 4, 0.0)

    def on_status(self, message: Any, _: float) -> None:
        if self._gimbal_id not in (0, message.gimbal_device_id):
            return
        self._manager_ids = message.get_srcSystem(), message.get_srcComponent()
        holder = message.primary_control_sysid, message.primary_control_compid
        if holder == self._own_ids:
            self.control = Control.OURS
        elif self.control is Control.OURS:
            self.control = Control.TAKEN if any(holder) else Control.FREE

    def on_acknowledgement(self, message: Any, _: float) -> None:
        addressee = message.target_system, message.target_component
        is_answer = message.command == CONFIGURE and addressee in (self._own_ids, (0, 0))
        if is_answer and self.control is Control.ASKED:
            if message.result == mavlink.MAV_RESULT_ACCEPTED:
                self.control = Control.OURS
            elif message.result == mavlink.MAV_RESULT_DENIED:
                self.control = Control.TAKEN

    def _configure(self, system: int, component: int) -> None:
        values = system, component, UNCHANGED, UNCHANGED, 0, 0, self._gimbal_id
        self._codec.command_long_send(*self._manager_ids, CONFIGURE, 0, *values)

    def _set_attitude(self, rotation: list[float], rate: float) -> None:
        # PX4 and ArduPilot both take this message, and ArduPilot only with an angle or a rate.
        if self.control in (Control.ASKED, Control.OURS):
            self._codec.gimbal_manager_set_attitude_send(
                *self._manager_ids, LOCKED, self._gimbal_id, rotation, rate, rate, rate
            )
