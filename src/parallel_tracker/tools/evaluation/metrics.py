"""Scores as the toolkits of UAV123 and LaSOT compute them. Others differ by up to four points."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.tools.evaluation.box_files import has_target

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
DISTANCES_PX = np.arange(51)
PRECISION_RADIUS_PX = 20
# LaSOT's: the distance between centres, with each axis in units of the true box's side.
NORMALISED_RADIUS = 0.2


class Score(NamedTuple):
    """How well boxes match their labels, in percent of the frames."""

    success: NDArray[np.float64]
    """With an IoU above each of `OVERLAP_THRESHOLDS`."""
    nearness: NDArray[np.float64]
    """With a centre within each of `DISTANCES_PX`."""
    normalised_precision: float

    @property
    def auc(self) -> float:
        return float(self.success.mean())

    @property
    def precision(self) -> float:
        return float(self.nearness[PRECISION_RADIUS_PX])

    def figures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("auc", "precision", "normalised_precision")}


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


def score_sequence(
    boxes: NDArray[np.float64],
    truth: NDArray[np.float64],
    lasot_hidden: NDArray[np.bool_] | None = None,
) -> Score:
    """A frame with no target is a miss for AUC and a hit for both precisions.

    With `lasot_hidden`, LaSOT's two further rules apply: those frames are a miss for all three, and
    a label whose x or y is not positive counts as no target.
    """
    # The first frame is given, and a frame with no answer repeats the one before.
    boxes = np.vstack([truth[:1], boxes[1:]])
    boxes = boxes[np.maximum.accumulate(has_target(boxes) * np.arange(len(boxes)))]
    is_shown = np.ones(len(truth), bool) if lasot_hidden is None else ~lasot_hidden
    if lasot_hidden is not None:
        truth = np.where(((truth > 0).all(1) & is_shown)[:, None], truth, np.nan)
    present = has_target(truth)[:, None]
    offset = np.where(present, boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2, 0)
    relative = offset / np.where(present, truth[:, 2:], 1)
    return Score(
        100 * (overlaps(boxes, truth)[:, None] > OVERLAP_THRESHOLDS).mean(0),
        100 * ((np.hypot(*offset.T)[:, None] <= DISTANCES_PX) & is_shown[:, None]).mean(0),
        100 * float(((np.hypot(*relative.T) <= NORMALISED_RADIUS) & is_shown).mean()),
    )


def mean_score(scores: Iterable[Score]) -> Score:
    """Every sequence counts the same, whatever its length."""
    success, nearness, normalised = (np.mean(each, axis=0) for each in zip(*scores, strict=True))
    return Score(success, nearness, float(normalised))
