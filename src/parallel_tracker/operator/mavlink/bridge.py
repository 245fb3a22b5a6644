"""The MAVLink bridge without ROS: it wires the parts together, and hands each message to one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker.errors import SettingError
from parallel_tracker.operator.ground.locator import Located, Locator
from parallel_tracker.operator.ground.poses import Mount
from parallel_tracker.operator.ground.views import View
from parallel_tracker.operator.mavlink.autopilot import Autopilot
from parallel_tracker.operator.mavlink.clocks import RemoteClocks
from parallel_tracker.operator.mavlink.commands import Command
from parallel_tracker.operator.mavlink.gimbal_manager import GimbalManager
from parallel_tracker.operator.mavlink.identity import Identity
from parallel_tracker.operator.mavlink.picks import TRACKING_COMMANDS, Picks, TrackerClient
from parallel_tracker.operator.mavlink.pointing import Pointing
from parallel_tracker.operator.mavlink.reports import HEARTBEAT, Reports
from parallel_tracker.operator.mavlink.signing import Codec, read_key
from parallel_tracker.operator.mavlink.status import Status
from parallel_tracker.operator.mavlink.telemetry import Telemetry

COMMAND_IDS = (mavlink.MAVLINK_MSG_ID_COMMAND_LONG, mavlink.MAVLINK_MSG_ID_COMMAND_INT)
# Commands beyond this many a second are dropped, so that their answers cannot fill a radio link.
MAX_COMMANDS_PER_S = 50

Handler = Callable[[Any, float], None]


class Bridge:
    """A MAVLink camera in front of the tracker. Every `now` is in seconds on one steady clock."""

    def __init__(
        self, codec: Codec, tracker: TrackerClient, settings: Mapping[str, Any], now: float
    ) -> None:
        """`settings` are the values of `BRIDGE_SETTINGS`."""
        self._codec, gimbal_id = codec, settings["gimbal_id"]
        self._clocks = RemoteClocks(codec)
        self.telemetry = Telemetry(self._clocks, _mount(settings), gimbal_id)
        self._locator = Locator(self.telemetry.camera_pose, settings)
        self._autopilot = Autopilot(codec, settings["telemetry_rate"])
        manager = GimbalManager(codec, gimbal_id)
        self._pointing = (
            Pointing(manager, self.telemetry.gimbal_attitude, settings["gimbal_bandwidth"])
            if settings["point_gimbal"]
            else None
        )
        self._identity = Identity(settings["stream_url"], gimbal_id)
        self._status = Status(self.telemetry)
        self._reports = Reports(codec, self._identity, self._status, now)
        self._picks = Picks(codec, tracker, settings["video_delay"])
        self._from_autopilot: dict[int, Handler] = {
            mavlink.MAVLINK_MSG_ID_TIMESYNC: self._clocks.on_timesync,
            mavlink.MAVLINK_MSG_ID_ATTITUDE: self.telemetry.on_attitude,
            mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: self.telemetry.on_global_position,
            mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED: self.telemetry.on_local_position,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: self.telemetry.on_gnss,
        }
        self._from_vehicle: dict[int, Handler] = {
            mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: self.telemetry.on_gimbal,
            mavlink.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS: manager.on_status,
            mavlink.MAVLINK_MSG_ID_COMMAND_ACK: manager.on_acknowledgement,
        }
        self._second, self._counts = 0, Counter[int]()
        self._is_timed = True
        if settings["signing_key_file"]:
            # Messages that the bridge ignores need no signature. A radio never signs its own, and
            # refusing those would be reported as a wrong key.
            signed = set(COMMAND_IDS)
            if not settings["unsigned_telemetry"]:
                signed.update([HEARTBEAT], self._from_autopilot, self._from_vehicle)
            codec.sign_with(read_key(settings["signing_key_file"]), signed)

    def on_message(self, message: Any, now: float) -> None:
        if message.id in COMMAND_IDS:
            self._on_command(message, now)
        elif message.id == HEARTBEAT:
            self._autopilot.on_heartbeat(message, now)
        elif message.get_srcSystem() == self._codec.srcSystem:
            is_autopilot = message.get_srcComponent() == mavlink.MAV_COMP_ID_AUTOPILOT1
            if handler := self._from_vehicle.get(message.id) or (
                self._from_autopilot.get(message.id) if is_autopilot else None
            ):
                handler(message, now)

    def on_box(self, view: View, now: float) -> None:
        """Each of the tracker's boxes, as soon as it arrives and without its ray."""
        self._identity.frame_size = view.frame_size
        self._status.on_box(view, now)
        self._picks.on_box(view)
        if self._pointing:
            self._pointing.on_box(view)

    def on_view(self, view: View, is_timed: bool = True) -> None:
        """Each box again, with its ray. `is_timed` is false if its time is only its arrival's."""
        self._is_timed = is_timed
        if is_timed:
            self._locator.add(view)
        if self._pointing:
            self._pointing.add(view)

    def tick(self, now: float) -> list[Located]:
        """Send what is due, and return the images whose pose has become known."""
        if self._pointing:
            self._pointing.tick(now, self._clocks.link_delay_s)
        located = list(self._locator.ready())
        if located:
            self._status.on_located(located[-1])
        self._picks.tick(now)
        self._reports.tick(now)
        self._autopilot.tick(now)
        self._clocks.tick(now)
        return located

    def problems(self, now: float) -> Iterator[str]:
        yield from self._autopilot.problems()
        if self._pointing and (problem := self._pointing.problem(now)):
            yield f"the gimbal cannot follow: {problem}"

    @property
    def ground_problem(self) -> str:
        if not self._is_timed:
            return "the images' stamps are not from this machine's clock, so no pose can be matched"
        return self._locator.problem

    def close(self) -> None:
        if self._pointing:
            self._pointing.close()

    def _on_command(self, message: Any, now: float) -> None:
        system, component = self._codec.srcSystem, self._codec.srcComponent
        if message.target_system in (0, system) and message.target_component in (0, component):
            command = Command.of(message)
            if self._is_within_limit(command, now):
                part = self._picks if command.number in TRACKING_COMMANDS else self._reports
                part.handle(command, now)

    def _is_within_limit(self, command: Command, now: float) -> bool:
        if int(now) != self._second:
            self._second = int(now)
            self._counts.clear()
        # Tracking commands are counted apart, so that a flood of others cannot crowd out a stop.
        kind = command.number if command.number in TRACKING_COMMANDS else 0
        self._counts[kind] += 1
        return self._counts[kind] <= MAX_COMMANDS_PER_S


def _mount(settings: Mapping[str, Any]) -> Mount | None:
    """With a pose topic, the mounting is on that pose, and says nothing about the vehicle."""
    if settings["pose_topic"] or not settings["camera_mount"]:
        return None
    if settings["point_gimbal"]:
        raise SettingError("camera_mount is for a fixed camera, and point_gimbal for a gimbal's")
    return Mount.parse(settings["camera_mount"])
