"""What each training step does: its stage, its crops and its learning rate."""

from dataclasses import dataclass
from typing import NamedTuple

from parallel_tracker.crops import SEARCH_SIZE

# A smaller region at the same scale teaches nearly as much for half the time.
QUICK_SEARCH_SIZE = 208
# The end of stage 1 runs at full size, so that attention meets as many tokens as in flight.
FULL_SIZE_SHARE = 0.12
WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.7
# A few crops without the target teach the centre map to stay low.
LOCALISATION_ABSENT_SHARE = 0.12
# With the network's own misses, this makes about half of PSH's samples negatives.
SCORE_ABSENT_SHARE = 0.45


class StepPlan(NamedTuple):
    trains_score: bool
    search_size: int
    absent_share: float
    learning_rate: float


@dataclass(frozen=True)
class Recipe:
    """The defaults trained the shipped model."""

    localisation_steps: int = 7000
    score_steps: int = 500
    batch_size: int = 32
    """Pairs per step, over all processes."""
    learning_rate: float = 1.5e-3
    seed: int = 0

    @property
    def steps(self) -> int:
        return self.localisation_steps + self.score_steps

    def plan(self, step: int) -> StepPlan:
        if step >= self.localisation_steps:
            rate = self._rate(step - self.localisation_steps, self.score_steps)
            return StepPlan(True, SEARCH_SIZE, SCORE_ABSENT_SHARE, rate)
        quick = step < (1 - FULL_SIZE_SHARE) * self.localisation_steps
        return StepPlan(
            False,
            QUICK_SEARCH_SIZE if quick else SEARCH_SIZE,
            LOCALISATION_ABSENT_SHARE,
            self._rate(step, self.localisation_steps),
        )

    def _rate(self, step: int, steps: int) -> float:
        warm_up = (step + 1) / (WARM_UP_SHARE * steps)
        decay = (steps - step) / (DECAY_SHARE * steps)
        return self.learning_rate * min(warm_up, 1.0, decay)
