"""What the tracker says about a frame."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from parallel_tracker.box import Box

# A confidence is the probability that its box overlaps the target by more than this.
GOOD_BOX_IOU = 0.5


class State(Enum):
    """Whether a target is seen. Steer only on TRACKING."""

    TRACKING = "TRACKING"
    """The target is seen."""
    COASTING = "COASTING"
    """The target is briefly unseen, and the box is a prediction."""
    LOST = "LOST"
    """The box is only the last known place, and the tracker is searching."""


class Result(NamedTuple):
    """Where a target is in one frame, and how far that can be trusted."""

    box: Box
    confidence: float
    state: State
    recoveries: int = 0
    """How often a search has found this target again, after LOST or away from its course."""
