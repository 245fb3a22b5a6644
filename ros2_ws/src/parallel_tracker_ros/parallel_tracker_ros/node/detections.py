"""Boxes in ROS's standard type. This module imports only where `vision_msgs` is installed."""

from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from parallel_tracker import Box, Result
from parallel_tracker.live.sightings import Sightings

__all__ = ["Detection2DArray", "detected_boxes", "detections_message"]

CLASS_ID = "target"


def detections_message(header: Header, sightings: Sightings) -> Detection2DArray:
    """The targets that are seen, with the primary one first."""
    seen = sorted(sightings.seen.items(), key=lambda each: each[0] != sightings.primary_id)
    return Detection2DArray(header=header, detections=[_detection(header, *each) for each in seen])


def detected_boxes(message: Detection2DArray) -> list[Box]:
    return [
        Box.from_centre(box.center.position.x, box.center.position.y, box.size_x, box.size_y)
        for box in (detection.bbox for detection in message.detections)
    ]


def _detection(header: Header, track_id: int, result: Result) -> Detection2D:
    guess = ObjectHypothesisWithPose()
    guess.hypothesis.class_id, guess.hypothesis.score = CLASS_ID, float(result.confidence)
    detection = Detection2D(header=header, id=str(track_id), results=[guess])
    centre = detection.bbox.center.position
    centre.x, centre.y = map(float, result.box.centre)
    detection.bbox.size_x, detection.bbox.size_y = map(float, result.box[2:])
    return detection
