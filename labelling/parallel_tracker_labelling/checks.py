"""The checks that a stretch of labels must pass. Each returns the fault, or an empty string."""

import math
from collections.abc import Callable
from itertools import pairwise

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, image_size
from parallel_tracker.result import GOOD_BOX_IOU
from parallel_tracker_labelling.following import retrace
from parallel_tracker_labelling.masks import touches_edge
from parallel_tracker_labelling.teacher import Teacher
from parallel_tracker_labelling.tracks import Stretch

MIN_SEEN_FRAMES = 5
# A box whose scale changes by this factor between two frames has gained or lost a part.
JUMP_FACTOR = 1.5
MAX_JUMP_SHARE = 0.1
# The way back visits one frame in this many, and must agree with the labels in this share of them.
RETRACE_STRIDE = 4
MIN_AGREEMENT = 0.8
# Boxes that overlap less than this are on different objects.
SAME_OBJECT_IOU = 0.2


def find_fault(teacher: Teacher, read: Callable[[int], Image], stretch: Stretch) -> str:
    """`read` gives a frame of the clip by its number."""
    return check_steadiness(stretch) or check_way_back(teacher, read, stretch.seen)


def check_steadiness(stretch: Stretch) -> str:
    seen = stretch.seen
    if stretch.prompt.frame not in seen:
        return f"the teacher sees no object at the prompt in frame {stretch.prompt.frame}"
    if len(seen) < min(MIN_SEEN_FRAMES, len(stretch.boxes)):
        return f"it is lost after frame {max(seen)}"
    jumps = [
        frame
        for (_, before), (frame, after) in pairwise(seen.items())
        if abs(math.log(after.scale / before.scale)) > math.log(JUMP_FACTOR)
    ]
    if len(jumps) > MAX_JUMP_SHARE * len(seen):
        return f"its size jumps {len(jumps)} times, first in frame {jumps[0]}"
    return ""


def check_way_back(teacher: Teacher, read: Callable[[int], Image], seen: dict[int, Box]) -> str:
    """Labels that moved to a neighbour stay on that neighbour when it is followed backwards."""
    first, *later = seen
    size = image_size(read(first))
    # An object that is leaving the picture shows too little to start from.
    while later and touches_edge(seen[later[-1]], *size):
        later.pop()
    frames = [*later[::-RETRACE_STRIDE], first]
    found = retrace(teacher, map(read, frames), [seen[frame] for frame in frames])
    overlaps = {
        frame: box.overlap(seen[frame]) if box else 0.0
        for frame, box in zip(frames, found, strict=True)
    }
    disputed = [frame for frame, overlap in overlaps.items() if overlap < GOOD_BOX_IOU]
    if overlaps[first] < SAME_OBJECT_IOU or len(disputed) > (1 - MIN_AGREEMENT) * len(frames):
        return f"followed backwards, it parts from its labels near frame {disputed[0]}"
    return ""
