"""What a model's scores mean: how they become confidences, and which confidences are enough.

A model folder states both. The defaults were fitted to the first released weights, and serve a
folder or a checkpoint that has no fit of its own.
"""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Calibration:
    """Turns PSH's score into the probability that a box is good, by a line in log-odds.

    PSH learns on single crops, many of them traps, so in flight it is too sure at both ends.
    """

    slope: float = 0.43
    offset: float = 0.05

    def __post_init__(self) -> None:
        if not (0 < self.slope < math.inf and math.isfinite(self.offset)):
            raise ValueError(f"{self} needs a positive slope and a finite offset")

    def confidence(self, score: float) -> float:
        odds_for = math.exp(self.offset) * max(score, 0.0) ** self.slope
        return odds_for / (odds_for + max(1 - score, 0.0) ** self.slope)


@dataclass(frozen=True)
class Thresholds:
    """The confidences at which the tracker acts."""

    hint: float = 0.12
    """A match this faint is no sighting, but it is still worth steering a coasting box by."""
    keep: float = 0.3
    """Keeps a target that was seen in the frame before."""
    regain: float = 0.55
    """Ends COASTING. It is above `keep` so that the state does not flicker."""
    sure: float = 0.75
    """Below this, a match may be a neighbour that has taken a hidden target's place."""
    template: float = 0.35
    """Lets a crop become the recent template."""
    second_look: float = 0.35
    """Earns a match a second look, since one that was off centre often scores far higher then."""
    hold: float = 0.5
    """The least in any one of the frames that confirm a lost target's return."""
    near_return: float = 0.58
    """The least mean over those frames, near where the target was lost."""
    far_return: float = 0.68
    """The same farther away, where a stranger is likelier."""

    def __post_init__(self) -> None:
        if not all(0 <= each <= 1 for each in astuple(self)):
            raise ValueError(f"{self} must all be from 0 to 1")
