"""The tracker node on a live camera."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

# These become parameters, and win over params_file, when they are not empty.
PARAMETERS = {
    "initial_bbox": "X,Y,W,H of the target in the first frame",
    "model": "a model folder in place of the shipped model",
    "engine": "what runs the network: auto or cpu",
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "image_topic",
                default_value="image",
                description="the camera: Image, or CompressedImage if it ends in /compressed",
            ),
            DeclareLaunchArgument("namespace", default_value="", description="of the node"),
            DeclareLaunchArgument("params_file", default_value="", description="see tracker.yaml"),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in PARAMETERS.items()
            ),
            OpaqueFunction(function=tracker),
        ]
    )


def tracker(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    if files and not files[0].is_file():
        # launch_ros would only warn, and fly on the defaults.
        raise RuntimeError(f"params_file {files[0]} does not exist")
    overrides = {
        name: ParameterValue(given[name], value_type=str) for name in PARAMETERS if given[name]
    }
    return [
        Node(
            package="parallel_tracker_ros",
            executable="tracker_node",
            name="tracker",
            namespace=given["namespace"],
            parameters=[*files, overrides],
            remappings=[("image", given["image_topic"])],
            output="screen",
            on_exit=fail_with_node,
        )
    ]


def fail_with_node(event: ProcessExited, context: LaunchContext) -> None:
    """Left to itself, launch exits with 0 after a node fails, and a supervisor sees success."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"the tracker node failed with exit code {event.returncode}")
