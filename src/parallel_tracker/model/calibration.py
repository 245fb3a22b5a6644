"""From PSH's score to the probability that a box is good in flight."""

from __future__ import annotations

import math

# PSH learns on single crops, many of them traps. In flight it is too sure at both ends. These
# constants are set by its scores on the tuning sequences, with other scenes cut in as negatives.
SLOPE = 0.43
OFFSET = 0.05


def calibrated(score: float) -> float:
    odds_for = math.exp(OFFSET) * max(score, 0.0) ** SLOPE
    return odds_for / (odds_for + max(1 - score, 0.0) ** SLOPE)
