"""The tracker node, which connects a `parallel_tracker.live.session.Session` to ROS."""

from importlib.util import find_spec

# Without this optional package, the node neither publishes nor reads detections.
HAS_VISION_MSGS = find_spec("vision_msgs") is not None
