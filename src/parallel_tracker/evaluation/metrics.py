"""Scores as the UAV123 toolkit computes them. Other toolkits differ by up to four points."""

from __future__ import annotations

from collections.abc import Collection
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.evaluation.box_files import has_target

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
PRECISION_RADIUS_PX = 20


class Score(NamedTuple):
    """In percent."""

    auc: float
    precision: float


def overlaps(boxes: NDArray[np.float64], truth: NDArray[np.float64]) -> NDArray[np.float64]:
    """IoU per frame, and 0 where either has no target."""
    both = has_target(boxes) & has_target(truth)
    first, second = boxes[both], truth[both]
    start = np.maximum(first[:, :2], second[:, :2])
    end = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    shared = (end - start).clip(min=0).prod(1)
    result = np.zeros(len(boxes))
    result[both] = shared / (first[:, 2:].prod(1) + second[:, 2:].prod(1) - shared)
    return result.clip(max=1)


def score_sequence(boxes: NDArray[np.float64], truth: NDArray[np.float64]) -> Score:
    """A frame with no target is a miss for AUC and a hit for precision."""
    # The first frame is given, and a frame with no answer repeats the one before.
    boxes = np.vstack([truth[:1], boxes[1:]])
    boxes = boxes[np.maximum.accumulate(has_target(boxes) * np.arange(len(boxes)))]
    success = overlaps(boxes, truth)[:, None] > OVERLAP_THRESHOLDS
    offset = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    near = (np.hypot(*offset.T) <= PRECISION_RADIUS_PX) | ~has_target(truth)
    return Score(100 * float(success.mean()), 100 * float(near.mean()))


def mean_score(scores: Collection[Score]) -> Score:
    """Every sequence counts the same, whatever its length."""
    return Score(*map(fmean, zip(*scores, strict=True)))
