"""Declaring a `Setting` as a ROS parameter, and checking the values that it is given."""

from collections.abc import Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from parallel_tracker.errors import SettingError
from parallel_tracker.settings import Setting


def fixed_parameters(node: Node, settings: Mapping[str, Setting]) -> dict[str, Any]:
    """The checked values of parameters that cannot change once the program has started."""
    return {
        name: checked(name, setting, declare(node, name, setting, read_only=True))
        for name, setting in settings.items()
    }


def declare(node: Node, name: str, setting: Setting, **description: Any) -> Any:
    """The parameter's value, not yet checked. The keywords are `ParameterDescriptor`'s."""
    default, text, limits, _ = setting
    # Typed by `checked`, since YAML reads a threshold of "1" as an integer.
    descriptor = ParameterDescriptor(description=text, dynamic_typing=True, **description)
    if limits and isinstance(default, float):
        low, high = limits
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif limits:
        descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1])]
    try:
        return node.declare_parameter(name, default, descriptor).value
    except ParameterException as error:
        raise _out_of_range(name, limits) if limits else SettingError(f"{name}: {error}") from None


def checked(name: str, setting: Setting, value: Any) -> Any:
    default, _, limits, _ = setting
    if type(value) is not type(default) and (type(value), type(default)) != (int, float):
        raise SettingError(f"parameter {name} must be {type(default).__name__}, not {value!r}")
    if limits and not limits[0] <= value <= limits[1]:
        raise _out_of_range(name, limits)
    return value


def _out_of_range(name: str, limits: tuple[float, float]) -> SettingError:
    return SettingError(f"parameter {name} must be from {limits[0]} to {limits[1]}")
