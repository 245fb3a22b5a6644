"""A second opinion on a match from its colours, which the network weighs lightly."""

from __future__ import annotations

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from parallel_tracker.camera.frames import Image
from parallel_tracker.model.crops import template_box

# Top, middle and bottom: a shirt and trousers, whichever way the wearer faces.
BANDS = 3
# The middle of a box, as shares of its width and height. The rest is mostly background.
INNER = (0.75, 0.85)
# Lightness changes with the sun, and so counts for less than hue.
LAB_WEIGHTS = np.array([0.4, 1.0, 1.0])
# A target's own colours wander by about this distance in 8-bit Lab. Each step of this much
# beyond it divides a match's odds by e.
USUAL_DISTANCE = 9.0
DISTANCE_PER_LOG_ODDS = 12.0


def colour_checked(confidence: float, candidate: Image, templates: Iterable[Image]) -> float:
    """`confidence`, lowered if `candidate`, cropped as a template, is unlike all of `templates`."""
    bands = _bands(candidate)
    distance = min(np.linalg.norm(bands - _bands(each), axis=1).mean() for each in templates)
    kept = confidence * math.exp(-max(distance - USUAL_DISTANCE, 0) / DISTANCE_PER_LOG_ODDS)
    return kept / (kept + 1 - confidence)


def _bands(template: Image) -> NDArray[np.float64]:
    box = template_box(template)
    size = [math.ceil(side * share) for side, share in zip(box[2:], INNER, strict=True)]
    inner = cv2.getRectSubPix(template[..., :3], size, box.shifted(-0.5, -0.5).centre)
    means = cv2.resize(inner, (1, BANDS), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(means, cv2.COLOR_BGR2Lab)[:, 0] * LAB_WEIGHTS
