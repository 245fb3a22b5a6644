"""The node's parameters. All are read once, at start."""

from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from parallel_tracker.box import Box, parse_target
from parallel_tracker.errors import BoxError, SettingError
from parallel_tracker.settings import SETTINGS


def tracker_settings(node: Node) -> dict[str, Any]:
    """Keywords for `Tracker`."""
    values = {}
    for name, (default, description) in SETTINGS.items():
        value = values[name] = _declare(node, name, default, description)
        # YAML reads a threshold of "1" as an integer.
        if type(value) is not type(default) and (type(value), type(default)) != (int, float):
            raise SettingError(f"parameter {name} must be {type(default).__name__}, not {value!r}")
    return values


def initial_box(node: Node) -> Box | None:
    value = _declare(node, "initial_bbox", "", "X,Y,W,H of the target in the first frame")
    try:
        return None if value == "" else parse_target(value)
    except BoxError as error:
        raise BoxError(f"initial_bbox: {error}") from None


def _declare(node: Node, name: str, default: object, description: str) -> Any:
    descriptor = ParameterDescriptor(description=description, read_only=True, dynamic_typing=True)
    return node.declare_parameter(name, default, descriptor).value
