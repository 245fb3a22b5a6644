"""How far a tracker's states and confidences can be believed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.result import GOOD_BOX_IOU

WRONG_BOX_IOU = 0.1
CONFIDENCE_BINS = 10


class Trust(NamedTuple):
    """How often the states and confidences were wrong, in percent of all sequences' frames."""

    false_tracking: float
    """Of the frames that say TRACKING: those whose box is off the target."""
    missed_tracking: float
    """Of the frames with a good box: those that do not say TRACKING."""
    calibration_error: float
    """The mean gap between the confidence and the share of good boxes, in bins of confidence.

    It is NaN for a tracker whose confidences are.
    """


def measure_trust(
    overlap: NDArray[np.float64], confidence: NDArray[np.float64], is_tracking: NDArray[np.float64]
) -> Trust:
    """For each frame: its box's IoU with the truth, its confidence, and 1 if it said TRACKING."""
    tracking = is_tracking > 0
    good = overlap > GOOD_BOX_IOU
    bins = np.fmin(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return Trust(
        _percent((tracking & (overlap < WRONG_BOX_IOU)).sum(), tracking.sum()),
        _percent((good & ~tracking).sum(), good.sum()),
        _percent(np.abs(np.bincount(bins, confidence - good)).sum(), len(overlap)),
    )


def _percent(part: float, whole: float) -> float:
    return float(100 * part / max(whole, 1))
