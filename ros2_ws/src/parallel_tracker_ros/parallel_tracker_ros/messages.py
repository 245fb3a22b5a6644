"""Between ROS messages and the tracker's own types."""

from array import array

from builtin_interfaces.msg import Time
from parallel_tracker_msgs.msg import TrackedBox
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from parallel_tracker import Box, Result, State
from parallel_tracker.frames import Frame, image_size
from parallel_tracker.sources.record import Record


def box_message(header: Header, frame: Frame, track_id: int, result: Result | None) -> TrackedBox:
    message = TrackedBox(header=header, track_id=track_id, state=TrackedBox.IDLE)
    message.image_width, message.image_height = image_size(frame.image)
    if result is not None:
        message.state = getattr(TrackedBox, result.state.name)
        message.x, message.y, message.width, message.height = map(float, result.box)
        message.confidence = result.confidence
    return message


def result_of(message: TrackedBox) -> Result | None:
    """None when the tracker was idle."""
    states = {getattr(TrackedBox, state.name): state for state in State}
    if message.state not in states:
        return None
    return Result(box_of(message), message.confidence, states[message.state])


def box_of(message: TrackedBox) -> Box:
    """The box in a TrackedBox or a Target."""
    return Box(message.x, message.y, message.width, message.height)


def image_message(record: Record) -> Image:
    """A bag's raw image as it was recorded, and anything else as bgr8."""
    seconds, nanoseconds = divmod(record.stamp_ns, 10**9)
    stamp = Time(sec=seconds, nanosec=nanoseconds)
    message = Image(header=Header(stamp=stamp, frame_id=record.frame_id))
    if record.raw is None:
        pixels = record.decode()
        message.width, message.height = image_size(pixels)
        message.encoding, message.step = "bgr8", 3 * message.width
    else:
        pixels = record.raw.data
        for field in ("width", "height", "encoding", "is_bigendian", "step"):
            setattr(message, field, getattr(record.raw, field))
    # rclpy checks any other kind of sequence byte by byte, which takes a second at 1080p.
    message.data = array("B", pixels.tobytes())
    return message
