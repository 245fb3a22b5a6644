"""The MAVLink bridge on simulated time, between a simulated vehicle and a scripted tracker."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from parallel_tracker import Box, Result, State
from parallel_tracker.operator.ground.locator import Located
from parallel_tracker.operator.ground.views import View
from parallel_tracker.operator.mavlink.bridge import Bridge
from parallel_tracker.operator.mavlink.picks import Answer
from parallel_tracker.operator.mavlink.settings import BRIDGE_SETTINGS
from parallel_tracker.operator.mavlink.signing import Codec
from parallel_tracker.settings import Setting
from tests.simulated_vehicle import SIZE, Delay, SimulatedVehicle, share_of_picture

STEP_S = 0.05
STATION, CAMERA = (255, 190), (1, 100)


def with_defaults(settings: dict[str, Setting], **changes: Any) -> dict[str, Any]:
    assert set(changes) <= set(settings)
    return {name: setting.default for name, setting in settings.items()} | changes


def command(number: int, *values: float, resent: int = 0, to: tuple[int, int] = CAMERA) -> Any:
    return mavlink.MAVLink_command_long_message(*to, number, resent, *(*values, *[0] * 7)[:7])


def hovering(_: float) -> tuple[float, float, float]:
    return 0.0, 0.0, -40.0


class ScriptedTracker:
    """Notes the bridge's requests, and answers when the test says."""

    def __init__(self) -> None:
        self.is_running = True
        self.requests: list[Any] = []
        self._callers: list[Callable[[Answer], None]] = []

    def is_ready(self) -> bool:
        return self.is_running

    def pick(self, gesture: Box, stamp_ns: int, on_answer: Callable[[Answer], None]) -> None:
        self.requests.append((gesture, stamp_ns))
        self._callers.append(on_answer)

    def clear(self, on_answer: Callable[[Answer], None]) -> None:
        self.requests.append("clear")
        self._callers.append(on_answer)

    def remove(self, track_id: int) -> None:
        self.requests.append(f"remove {track_id}")

    def answer(self, success: bool, message: str = "", track_id: int = 0) -> None:
        self._callers.pop(0)(Answer(success, message, track_id))


class Rig:
    """The tracker's boxes are exact. `state` None is IDLE, and `is_tracker_alive` False is none."""

    def __init__(
        self, vehicle: SimulatedVehicle | None = None, latency_s: float = 0.0, **settings: Any
    ) -> None:
        self.vehicle = vehicle or SimulatedVehicle(hovering)
        self.target = lambda seconds: np.array([40.0, 10.0, 0.0])
        self.state: State | None = State.TRACKING
        self.track_id, self.is_tracker_alive, self.is_link_up = 1, True, True
        self.stamp_error_s = 0.0
        self.now, self.tracker = 0.0, ScriptedTracker()
        self.sent: list[Any] = []
        self.located: list[Located] = []
        self._views, self._parser = Delay(latency_s), mavlink.MAVLink(None)
        self.codec = Codec(self, *CAMERA)
        self.bridge = Bridge(
            self.codec, self.tracker, with_defaults(BRIDGE_SETTINGS, **settings), self.now
        )

    def write(self, packet: bytes) -> None:
        self.sent += self._parser.parse_buffer(packet)
        if self.is_link_up:
            self.vehicle.uplink.write(packet)

    def take(self, kind: str) -> list[Any]:
        """What the bridge has sent of this kind since the last call."""
        taken = [each for each in self.sent if each.get_type() == kind]
        self.sent = [each for each in self.sent if each.get_type() != kind]
        return taken

    def results(self) -> list[int]:
        return [each.result for each in self.take("COMMAND_ACK")]

    def hear(self, message: Any, sender: tuple[int, int] = STATION) -> None:
        packet = message.pack(mavlink.MAVLink(None, *sender))
        self.bridge.on_message(self._parser.decode(bytearray(packet)), self.now)

    def run(self, seconds: float) -> np.ndarray:
        """Returns the target's distance from the picture's middle at each step, as shares."""
        return np.array([self._step() for _ in range(round(seconds / STEP_S))])

    @property
    def problems(self) -> str:
        return "; ".join(self.bridge.problems(self.now))

    def _step(self) -> np.ndarray:
        self.now = self._views.now = round(self.now + STEP_S, 6)
        self.vehicle.advance(self.now)
        for packet in self.vehicle.downlink.due():
            for message in self.codec.parse_buffer(packet) if self.is_link_up else ():
                self.bridge.on_message(message, self.now)
        ray = self.vehicle.ray_to(self.target(self.now))
        if self.is_tracker_alive:
            self._views.write(self._view(ray))
        for view in self._views.due():
            self.bridge.on_box(view._replace(ray=None), self.now)
            self.bridge.on_view(view)
        self.located += self.bridge.tick(self.now)
        return np.abs(share_of_picture(ray) - 0.5)

    def _view(self, ray: np.ndarray) -> View:
        time = self.now + self.stamp_error_s
        side = 1500 / np.linalg.norm(self.target(self.now) - self.vehicle.path(self.now))
        box = Box.from_centre(*(share_of_picture(ray) * SIZE), side, side)
        result = self.state and Result(box, 0.9, self.state)
        view = View(time, round(time * 1e9), self.track_id if result else 0, result, SIZE)
        return view._replace(ray=tuple(ray)) if view.is_tracking else view
