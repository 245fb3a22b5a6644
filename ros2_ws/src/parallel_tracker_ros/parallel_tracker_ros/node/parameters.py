"""The node's parameters: described, checked, and for some, changed as it runs."""

from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from parallel_tracker.box import Box, parse_target
from parallel_tracker.errors import BoxError, SettingError
from parallel_tracker.live.settings import STREAM_SETTINGS
from parallel_tracker.settings import SETTINGS, Setting
from parallel_tracker_ros.declaring import checked, declare
from parallel_tracker_ros.stray_parameters import refuse_stray_parameters

INITIAL_BBOX = "initial_bbox"
PARAMETERS = {
    INITIAL_BBOX: Setting("", "X,Y,W,H of the target in the first frame"),
    **SETTINGS,
    "autostart": Setting(True, "configure and activate without a lifecycle manager"),
    "first_start_file": Setting(
        "", "a file that the node deletes; if it is already gone, the node has been respawned"
    ),
    "horizontal_fov": Setting(
        0.0, "degrees, for a bearing from an uncalibrated camera; 0 for none", (0.0, 179.0), True
    ),
    **STREAM_SETTINGS,
    "debug_rate": Setting(5.0, "the most debug images a second", (0.1, 60.0), True),
    "debug_width": Setting(480, "the debug image's greatest width in pixels", (64, 4096), True),
}


class Parameters:
    """Declares the node's parameters, and keeps their checked values for any thread to read."""

    def __init__(self, node: Node) -> None:
        self.is_locked = False
        """While the node is configured, only live parameters can change."""
        self.values = {name: _checked(name, _declare(node, name)) for name in PARAMETERS}
        refuse_stray_parameters(node, PARAMETERS)
        self._initial_box: Box | None = self.values[INITIAL_BBOX]
        node.add_on_set_parameters_callback(self._on_set)

    def take_initial_box(self) -> Box | None:
        """The initial box, once for each time that it is set. Later it would be out of date."""
        box, self._initial_box = self._initial_box, None
        return box

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in PARAMETERS}
        try:
            for name in changes:
                if self.is_locked and not PARAMETERS[name].is_live:
                    raise SettingError(f"{name} can change only while the node is unconfigured")
            self.values |= {name: _checked(name, value) for name, value in changes.items()}
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if INITIAL_BBOX in changes:
            self._initial_box = self.values[INITIAL_BBOX]
        return SetParametersResult(successful=True)


def _declare(node: Node, name: str) -> Any:
    constraints = "" if PARAMETERS[name].is_live else "read when the node is configured"
    return declare(node, name, PARAMETERS[name], additional_constraints=constraints)


def _checked(name: str, value: Any) -> Any:
    return _initial_box(value) if name == INITIAL_BBOX else checked(name, PARAMETERS[name], value)


def _initial_box(value: Any) -> Box | None:
    try:
        return None if value == "" else parse_target(value)
    except BoxError as error:
        raise SettingError(f"{INITIAL_BBOX}: {error}") from None
