"""The MAVLink bridge and the ground publisher, each only if its argument is given.

tracker.launch.py includes this file, and supplies `namespace`, `params_file`, `respawn` and
`use_sim_time`.
"""

from functools import partial
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

# These become parameters, and win over params_file, when they are not empty.
MAVLINK_ARGUMENTS = {
    "mavlink": (str, "start the MAVLink bridge on this address, such as udpout:127.0.0.1:14550"),
    "stream_url": (str, "the video stream that the ground station is told to show"),
    "point_gimbal": (bool, "keep the gimbal on the target"),
    "telemetry_rate": (float, "Hz at which to ask the autopilot for its pose"),
    "signing_key_file": (str, "a file with the MAVLink signing key or its passphrase"),
}
GROUND_ARGUMENTS = {
    "pose_topic": (str, "publish the ground position from this topic of poses or odometry"),
    "camera_mount": (str, "X,Y,Z,ROLL,PITCH,YAW of a fixed camera, in metres and degrees"),
    "ground_height": (float, "metres: the ground's z in the pose's frame"),
}
ARGUMENTS = MAVLINK_ARGUMENTS | GROUND_ARGUMENTS
PARAMETER_NAMES = {"mavlink": "connection"}
# Each program, the argument that starts it, and the arguments that it takes.
PROGRAMS = (
    ("mavlink_bridge", "mavlink", ARGUMENTS),
    ("ground_publisher", "pose_topic", GROUND_ARGUMENTS),
)
RESPAWN_DELAY_S = 1.0
# A program's exit code for a bad setting.
USER_ERROR = 1


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, (_, description) in ARGUMENTS.items()
            ),
            OpaqueFunction(function=bridges),
        ]
    )


def bridges(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    files = [Path(given["params_file"]).expanduser()] if given.get("params_file") else []
    respawn = IfCondition(LaunchConfiguration("respawn", default="true")).evaluate(context)
    return [
        Node(
            package="parallel_tracker_ros",
            executable=program,
            name=program,
            namespace=given.get("namespace", ""),
            parameters=[*files, overrides(context, arguments)],
            output="screen",
            respawn=respawn,
            respawn_delay=RESPAWN_DELAY_S,
            on_exit=partial(fail_with_program, program, respawn),
        )
        for program, switch, arguments in PROGRAMS
        if given[switch]
    ]


def overrides(
    context: LaunchContext, arguments: dict[str, tuple[type, str]]
) -> dict[str, ParameterValue]:
    kinds = {name: kind for name, (kind, _) in arguments.items()} | {"use_sim_time": bool}
    return {
        PARAMETER_NAMES.get(name, name): ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in kinds.items()
        if context.launch_configurations.get(name)
    }


def fail_with_program(
    program: str, respawn: bool, event: ProcessExited, context: LaunchContext
) -> None:
    will_recover = respawn and event.returncode != USER_ERROR
    if event.returncode and not (will_recover or context.is_shutdown):
        raise RuntimeError(f"{program} failed with exit code {event.returncode}")
