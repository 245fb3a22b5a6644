"""The tracker node on a live camera."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.launch_description_sources import (
    PythonLaunchDescriptionSource,
    get_launch_description_from_python_launch_file,
)
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "image_topic": ("image", "the camera: a topic of Image or CompressedImage"),
    "camera_info_topic": ("", "its calibration; default: camera_info beside image_topic"),
    "detections_topic": ("", "a detector's Detection2DArray, whose boxes a click can take"),
    "namespace": ("", "of the node"),
    "params_file": ("", "see tracker.yaml"),
    "respawn": ("true", "start the node again if it dies"),
    "console_port": ("", "serve the operator's page on this port"),
    "console_host": ("", "the page's address; default: 127.0.0.1. Any other needs a token"),
    "console_token_file": ("", "holds that token; default: one in the user's cache"),
}
# These become parameters, and win over params_file, when they are not empty.
PARAMETERS = {
    "initial_bbox": (str, "X,Y,W,H of the target in the first frame"),
    "model": (str, "a model folder in place of the shipped model"),
    "engine": (str, "what runs the network: auto, tensorrt, cuda, cpu or an engine file"),
    "search_size": (int, "the search region in pixels, 160 or 320; 0 for the model's choice"),
    "return_confidence": (float, "the least confidence with which a LOST target is taken back"),
    "search_timeout": (float, "seconds unseen after which the search for it ends; 0 for never"),
    "horizontal_fov": (float, "degrees, for a bearing from an uncalibrated camera"),
    "image_timeout": (
        float,
        "seconds an image may be overdue before the box says LOST; 0 for never",
    ),
    "frozen_timeout": (float, "seconds of a still picture before the box says LOST; 0 for never"),
    "autostart": (bool, "configure and activate without a lifecycle manager"),
    "use_sim_time": (bool, "take the time from /clock"),
}
BRIDGES = str(Path(__file__).with_name("bridges.launch.py"))
RESPAWN_DELAY_S = 1.0
# Longer, so that a port which stays busy does not flood the log.
CONSOLE_RESPAWN_DELAY_S = 5.0
# The node's exit code for a bad setting, or an engine that it cannot get.
USER_ERROR = 1
# Launch reads these arguments itself.
LAUNCH_OPTIONS = ("launch-prefix", "sigterm_timeout", "sigkill_timeout", "emulate_tty")


def generate_launch_description() -> LaunchDescription:
    arguments = ARGUMENTS | {name: ("", text) for name, (_, text) in PARAMETERS.items()}
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in arguments.items()
            ),
            OpaqueFunction(function=refuse_unknown_arguments),
            OpaqueFunction(function=tracker),
            OpaqueFunction(function=console),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(BRIDGES)),
        ]
    )


def refuse_unknown_arguments(context: LaunchContext) -> None:
    """Launch would ignore a misspelt argument. Another package's arguments are not checked."""
    if "parallel_tracker_ros" not in sys.argv:
        return
    here = Path(__file__)
    files = [
        str(file) for file in here.parent.glob("*.launch.py") if file.name in (here.name, *sys.argv)
    ]
    known = {
        argument.name
        for file in files
        for argument in get_launch_description_from_python_launch_file(file).get_launch_arguments()
    }
    for name, _, _ in (argument.partition(":=") for argument in context.argv):
        if name not in known and not name.startswith(LAUNCH_OPTIONS):
            raise RuntimeError(
                f"there is no launch argument {name}; there are {', '.join(sorted(known))}, and "
                "other parameters go in params_file"
            )


def parameter_files(context: LaunchContext) -> list[Path]:
    if not (name := context.launch_configurations["params_file"]):
        return []
    if not (file := Path(name).expanduser()).is_file():
        # launch_ros would only warn, and fly on the defaults.
        raise RuntimeError(f"params_file {file} does not exist")
    return [file]


def tracker(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    files = parameter_files(context)
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, _) in PARAMETERS.items()
        if given[name]
    }
    # The node deletes this file once it is up. If it is gone at start, the node was respawned; if
    # it remains at exit, the start failed.
    handle, first_start = tempfile.mkstemp(prefix="parallel_tracker_")
    os.close(handle)
    topics = {name: given[f"{name}_topic"] for name in ("image", "camera_info", "detections")}
    respawn = IfCondition(LaunchConfiguration("respawn")).evaluate(context)
    return [
        Node(
            package="parallel_tracker_ros",
            executable="tracker_node",
            name="tracker",
            namespace=given["namespace"],
            parameters=[*files, {**overrides, "first_start_file": first_start}],
            remappings=[(name, topic) for name, topic in topics.items() if topic],
            output="screen",
            respawn=respawn,
            respawn_delay=RESPAWN_DELAY_S,
            on_exit=partial(fail_with_node, Path(first_start), respawn),
        )
    ]


def console(context: LaunchContext) -> list[Node]:
    """The tracker goes on whatever becomes of the page."""
    given = context.launch_configurations
    if not given["console_port"]:
        return []
    overrides = {
        name: ParameterValue(LaunchConfiguration(f"console_{name}"), value_type=kind)
        for name, kind in (("port", int), ("host", str), ("token_file", str))
        if given[f"console_{name}"]
    }
    return [
        Node(
            package="parallel_tracker_ros",
            executable="console",
            name="console",
            namespace=given["namespace"],
            parameters=[*parameter_files(context), overrides],
            remappings=[("image", given["image_topic"])],
            output="screen",
            respawn=IfCondition(LaunchConfiguration("respawn")).evaluate(context),
            respawn_delay=CONSOLE_RESPAWN_DELAY_S,
        )
    ]


def fail_with_node(
    first_start: Path, respawn: bool, event: ProcessExited, context: LaunchContext
) -> None:
    """Left to itself, launch exits with 0 after a node fails, and a supervisor sees success."""
    will_recover = respawn and not first_start.exists() and event.returncode != USER_ERROR
    first_start.unlink(missing_ok=True)
    if context.is_shutdown or not will_recover:
        # The node keeps its last track id in this file, for the process that follows it.
        Path(f"{first_start}.last_id").unlink(missing_ok=True)
    if event.returncode and not (will_recover or context.is_shutdown):
        raise RuntimeError(f"the tracker node failed with exit code {event.returncode}")
