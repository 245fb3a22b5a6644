"""The tracker node on a recording. Exits at the recording's end."""

from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription

# A replay has topics of its own, so that it never feeds a live camera's subscribers.
REPLAY_TOPIC, REPLAY_POSE_TOPIC = "replay/image", "replay/pose"
ARGUMENTS = {
    "image_topic": ("", "the bag's image topic, if it has several"),
    "camera_info_topic": ("", "the bag's calibration; default: camera_info beside the images"),
    "pose_topic": ("", "the bag's poses or odometry, for the ground position; needs camera_mount"),
    "start": ("0", "seconds after the first image"),
    "end": ("inf", "seconds after the first image"),
    "speed": ("1", "times real time; 0 for no pauses"),
    "lockstep": ("true", "wait for the tracker after every frame, so that none is skipped"),
    "initial_bbox": ("", "X,Y,W,H of the target in the first image played"),
    "targets": ("", "the bag's own: all, later or none; default: all that initial_bbox leaves"),
    "namespace": ("", "of both nodes"),
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="a bag, a video or an image folder"),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    lockstep = IfCondition(LaunchConfiguration("lockstep")).evaluate(context)
    # In lockstep the boxes must be those of `track`, so neither a pause nor a still picture counts.
    timeouts = {"image_timeout": "0", "frozen_timeout": "0"} if lockstep else {}
    tracker = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("tracker.launch.py"))),
        launch_arguments={
            "image_topic": REPLAY_TOPIC,
            "camera_info_topic": "",
            "pose_topic": given["pose_topic"] and REPLAY_POSE_TOPIC,
            "respawn": "false",
            **timeouts,
        }.items(),
    )
    targets = given["targets"] or ("later" if given["initial_bbox"] else "all")
    return [
        GroupAction([tracker]),
        Node(
            package="parallel_tracker_ros",
            executable="replay_player",
            namespace=given["namespace"],
            arguments=[
                str(Path(given["bag"]).expanduser().absolute()),
                f"--topic={given['image_topic']}",
                *(f"--{name}={given[name]}" for name in ("start", "end", "speed")),
                f"--info-topic={given['camera_info_topic']}",
                f"--pose-topic={given['pose_topic']}",
                f"--targets={targets}",
                "--lockstep" if lockstep else "--wait-for-tracker",
            ],
            remappings=[("image", REPLAY_TOPIC)],
            output="screen",
            on_exit=finish,
        ),
    ]


def finish(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"the replay failed with exit code {event.returncode}")
    return Shutdown(reason="the recording ended")
