"""Names and quality of service that the node shares with the programs around it."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NODE_NAME = "tracker"
IMAGE = "image"
CAMERA_INFO = "camera_info"
# A detector publishes here the boxes that a click can take.
DETECTOR = "detections"
POSE = "pose"
COMPRESSED = "/compressed"
DIAGNOSTICS = "/diagnostics"

# The rest are under the node's name.
BBOX = "bbox"
BOXES = "boxes"
BEARING = "bearing"
GROUND = "ground"
CAMERA_POSE = "camera_pose"
DETECTIONS = "detections"
DEBUG_IMAGE = "debug_image"
TARGET = "target"
CLICK = "click"
PICK = "pick"
SET_TARGET = "set_target"
ADD_TARGET = "add_target"
REMOVE_TARGET = "remove_target"
CLEAR_TARGET = "clear_target"
TARGET_ACCEPTED = "target_accepted"
TARGET_CLEARED = "target_cleared"
TARGET_EVENTS = "target_events"
# The header of every image that the node is done with, tracked or refused.
FRAME_DONE = "frame_done"

# This is reliable, but it drops the oldest message, so a stalled subscriber holds nothing up.
QOS = QoSProfile(depth=10)
# These two keep their last messages, for a recorder or a player that the node discovers late.
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
EVENT_QOS = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort subscriber hears a publisher of either reliability.
ANY_PUBLISHER_QOS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


def is_rectified(image_topic: str) -> bool:
    """Whether the distortion is already removed. Only image_proc's name for the topic says so."""
    return "image_rect" in image_topic


def sibling(image_topic: str, name: str) -> str:
    """A topic beside an image topic, such as /camera/camera_info for /camera/image_raw."""
    return f"{image_topic.removesuffix(COMPRESSED).rpartition('/')[0]}/{name}"
