"""Names and quality of service that the node shares with the programs around it."""

from rclpy.qos import DurabilityPolicy, QoSProfile

NODE_NAME = "tracker"
IMAGE = "image"
BBOX = "bbox"
BBOX_QOS = QoSProfile(depth=10)
# The header of every image that the node is done with, tracked or refused. It is latched so
# that a player which the node discovers late still gets it.
FRAME_DONE = "frame_done"
FRAME_DONE_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
