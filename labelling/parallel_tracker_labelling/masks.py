"""From the teacher's mask of a crop to a box in the frame."""

import cv2
import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, image_size
from parallel_tracker.model.crops import Window
from parallel_tracker_labelling.teacher import Logits

# A piece of a mask under this share of the largest is a speck, and would only loosen the box.
SPECK_SHARE = 0.1
MIN_SIDE_PX = 2


def box_of_mask(logits: Logits, window: Window, image: Image) -> Box | None:
    """None if the mask holds nothing inside the image."""
    mask = (cv2.resize(logits, (window.size, window.size)) > 0).view(np.uint8)
    pieces = cv2.connectedComponentsWithStats(mask)[2][1:]
    if not len(pieces):
        return None
    areas = pieces[:, cv2.CC_STAT_AREA]
    pieces = pieces[areas >= SPECK_SHARE * areas.max()]
    start, end = pieces[:, :2].min(0), (pieces[:, :2] + pieces[:, 2:4]).max(0)
    box = window.to_frame(Box.from_corners(*start.tolist(), *end.tolist()))
    box = box.clipped(*image_size(image))
    return box if min(box.width, box.height) >= MIN_SIDE_PX else None


def touches_edge(box: Box, width: float, height: float) -> bool:
    left, top, right, bottom = box.corners
    return min(left, top, width - right, height - bottom) < MIN_SIDE_PX
