"""The box in ROS's standard type. This module imports only where `vision_msgs` is installed."""

from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from parallel_tracker.live.follower import Sighting

__all__ = ["Detection2DArray", "detections_message"]

CLASS_ID = "target"


def detections_message(header: Header, sighting: Sighting) -> Detection2DArray:
    """Empty unless the target is seen."""
    if sighting.result is None or not sighting.is_tracking:
        return Detection2DArray(header=header)
    box, confidence, _ = sighting.result
    guess = ObjectHypothesisWithPose()
    guess.hypothesis.class_id, guess.hypothesis.score = CLASS_ID, confidence
    detection = Detection2D(header=header, id=str(sighting.track_id), results=[guess])
    centre = detection.bbox.center.position
    centre.x, centre.y = map(float, box.centre)
    detection.bbox.size_x, detection.bbox.size_y = map(float, box[2:])
    return Detection2DArray(header=header, detections=[detection])
