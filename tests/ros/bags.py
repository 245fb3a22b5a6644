"""Writing a bag of any ROS messages."""

from pathlib import Path

from rclpy.serialization import serialize_message
from rosbags.rosbag2 import Writer

from parallel_tracker.io.writers.bag import message_types


def write_events(bag: Path, events: list[tuple[float, str, object]]) -> None:
    """Each event is its time in frames, its topic and its message."""
    with Writer(bag, version=8) as writer:
        connections = {}
        for at, topic, message in sorted(events, key=lambda event: event[0]):
            kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=message_types())
            writer.write(connections[topic], int(1e9 + at * 1e9 / 30), serialize_message(message))
