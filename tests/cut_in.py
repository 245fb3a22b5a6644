"""A target vanishes behind another scene, and comes back somewhere else."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from parallel_tracker import Box, Result, State, Tracker
from parallel_tracker.camera.frames import Image
from parallel_tracker.tools.evaluation.metrics import overlaps

RETURN_FRAMES = 25


class Outcome(NamedTuple):
    was_held: bool
    """Whether the tracker was on the target when it vanished."""
    false_frames: int
    """Frames of the other scene that said TRACKING."""
    found_after: float
    """Frames from its return until the target is tracked; infinite if it is not."""


def cut_in(
    tracker: Tracker,
    images: Sequence[Image],
    boxes: Sequence[Sequence[float]],
    other_scene: Sequence[Image],
    rate_hz: float | None,
    shift_px: int = 400,
) -> Outcome:
    """The other scene comes before the last 25 images, which are shifted sideways."""
    stamps = (index / rate_hz if rate_hz else None for index in count())
    tracker.init(images[0], boxes[0], next(stamps))
    for image in images[1:-RETURN_FRAMES]:
        result = tracker.update(image, next(stamps))
    was_held = _is_on(result, Box(*boxes[-RETURN_FRAMES - 1]))
    size = images[0].shape[1::-1]
    states = [tracker.update(cv2.resize(image, size), next(stamps)).state for image in other_scene]
    false_frames = states.count(State.TRACKING)

    shift = math.copysign(shift_px, size[0] / 2 - Box(*boxes[-RETURN_FRAMES]).centre[0])
    move = np.array([[1, 0, shift], [0, 1, 0]])
    for index in range(-RETURN_FRAMES, 0):
        moved = cv2.warpAffine(images[index], move, size, borderMode=cv2.BORDER_REPLICATE)
        result = tracker.update(moved, next(stamps))
        if _is_on(result, Box(*boxes[index]).shifted(shift, 0)):
            return Outcome(was_held, false_frames, RETURN_FRAMES + index + 1)
    return Outcome(was_held, false_frames, math.inf)


def _is_on(result: Result, truth: Box) -> bool:
    overlap = overlaps(np.array([result.box]), np.array([truth])).item()
    return result.state is State.TRACKING and overlap > 0.3
