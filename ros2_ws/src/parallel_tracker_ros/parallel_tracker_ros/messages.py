"""Conversions between ROS messages and the tracker's own types."""

from array import array

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from parallel_tracker_msgs.msg import Target, TrackedBox, TrackedBoxes
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from parallel_tracker import Box, Result, State
from parallel_tracker.camera.frames import Frame, image_size
from parallel_tracker.camera.pixel_formats import RawImage
from parallel_tracker.live.sightings import Accepted, Sightings

POSE_TYPES = {
    "geometry_msgs/msg/PoseStamped": PoseStamped,
    "geometry_msgs/msg/PoseWithCovarianceStamped": PoseWithCovarianceStamped,
    "nav_msgs/msg/Odometry": Odometry,
}


def header_of(stamp_ns: int, frame_id: str) -> Header:
    seconds, nanoseconds = divmod(stamp_ns, 10**9)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame_id)


def box_message(
    header: Header, frame_size: tuple[int, int], track_id: int, result: Result | None
) -> TrackedBox:
    """No result means IDLE."""
    message = TrackedBox(header=header, track_id=track_id, state=TrackedBox.IDLE)
    message.image_width, message.image_height = frame_size
    if result is not None:
        message.state = getattr(TrackedBox, result.state.name)
        message.x, message.y, message.width, message.height = map(float, result.box)
        message.confidence = float(result.confidence)
    return message


def boxes_message(
    header: Header, frame_size: tuple[int, int], sightings: Sightings
) -> TrackedBoxes:
    results = sightings.results
    return TrackedBoxes(
        header=header,
        primary_id=sightings.primary_id,
        boxes=[box_message(header, frame_size, *each) for each in results.items()],
        recoveries=[result.recoveries for result in results.values()],
    )


def target_message(accepted: Accepted) -> Target:
    message = Target(header=header_of(accepted.stamp_ns, accepted.frame_id))
    message.x, message.y, message.width, message.height = map(float, accepted.box)
    message.image_width, message.image_height = accepted.frame_size
    return message


def result_of(message: TrackedBox) -> Result | None:
    """None when the tracker was idle."""
    states = {getattr(TrackedBox, state.name): state for state in State}
    if message.state not in states:
        return None
    return Result(box_of(message), message.confidence, states[message.state])


def box_of(message: TrackedBox) -> Box:
    """The box in a TrackedBox, a Target or a PickTarget request."""
    return Box(message.x, message.y, message.width, message.height)


def image_message(frame: Frame) -> Image:
    message = Image(header=header_of(frame.stamp_ns, frame.frame_id), encoding="bgr8")
    message.width, message.height = image_size(frame.image)
    message.step, message.data = 3 * message.width, byte_array(frame.image[:, :].tobytes())
    return message


def raw_message(header: Header, raw: RawImage) -> Image:
    """A bag's image as it was recorded."""
    fields = {name: getattr(raw, name) for name in ("width", "height", "encoding", "step")}
    data = byte_array(raw.data.tobytes())
    return Image(header=header, is_bigendian=raw.is_bigendian, data=data, **fields)


def byte_array(data: bytes) -> "array[int]":
    """rclpy checks any other kind of sequence byte by byte, which takes a second at 1080p."""
    return array("B", data)
