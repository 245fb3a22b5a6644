"""What the tracker says about a frame."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from parallel_tracker.box import Box

# A confidence is the probability that its box overlaps the target by more than this.
GOOD_BOX_IOU = 0.5


class State(Enum):
    TRACKING = "TRACKING"
    """The target is seen."""
    COASTING = "COASTING"
    """The target is briefly unseen, and the box is a prediction."""
    LOST = "LOST"
    """The box is only the last known place, and the tracker is searching."""


class Match(NamedTuple):
    """The network's best box in one look, and the confidence in it."""

    box: Box
    confidence: float


class Result(NamedTuple):
    box: Box
    confidence: float
    state: State
