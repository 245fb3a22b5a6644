"""A second target in the generated flight."""

import cv2

from parallel_tracker import Box
from parallel_tracker.tools.generated.flight import DISTRACTORS, GeneratedFlight


def blue_car(flight: GeneratedFlight, index: int) -> Box:
    difference = cv2.absdiff(*(flight.frame(index, cars).image for cars in ((), DISTRACTORS[:1])))
    return Box(*cv2.boundingRect((difference.max(2) > 20).astype("uint8")))
