"""The node's parameters: described, checked, and for some, changed as it runs."""

from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from parallel_tracker.box import Box, parse_target
from parallel_tracker.errors import BoxError, SettingError
from parallel_tracker.settings import SETTINGS, Setting
from parallel_tracker_ros.declaring import checked, declare

INITIAL_BBOX = "initial_bbox"
PARAMETERS = {
    INITIAL_BBOX: Setting("", "X,Y,W,H of the target in the first frame"),
    **SETTINGS,
    "autostart": Setting(True, "configure and activate without a lifecycle manager"),
    "first_start_file": Setting(
        "", "a file that the node deletes; if it is already gone, initial_bbox is not applied"
    ),
    "horizontal_fov": Setting(
        0.0, "degrees, for a bearing from an uncalibrated camera; 0 for none", (0.0, 179.0), True
    ),
    "image_timeout": Setting(
        0.5, "seconds without an image before the box says LOST; 0 for never", (0.0, 60.0), True
    ),
    "frozen_timeout": Setting(
        1.0, "seconds of identical images before the box says LOST; 0 for never", (0.0, 60.0), True
    ),
    "min_rate": Setting(8.0, "images a second below which diagnostics warn", (0.0, 1000.0), True),
    "debug_rate": Setting(5.0, "the most debug images a second", (0.1, 60.0), True),
    "debug_width": Setting(480, "the debug image's greatest width in pixels", (64, 4096), True),
}


class Parameters:
    """Any thread may read a value, as `parameters[name]`."""

    def __init__(self, node: Node) -> None:
        self.is_locked = False
        """While the node is configured, only live parameters can change."""
        self._values = {name: _checked(name, _declare(node, name)) for name in PARAMETERS}
        node.add_on_set_parameters_callback(self._on_set)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in PARAMETERS}
        try:
            for name in changes:
                if self.is_locked and not PARAMETERS[name].is_live:
                    raise SettingError(f"{name} can change only while the node is unconfigured")
            self._values |= {name: _checked(name, value) for name, value in changes.items()}
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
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
