"""What each training step does: its stage, its samples and its learning rate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from parallel_tracker.errors import SettingError

FINE_TUNE = "fine-tune"
WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.7
PAPER_PAIRS_PER_EPOCH = 60_000
# With the network's own misses, this makes about half of PSH's samples negatives.
SCORE_ABSENT_SHARE = 0.4
# Weights that never see the 320 px region are much less sure of themselves in it.
WIDE_SHARE = 0.06
# Most looks in flight are at the near region, but it has little room for lookalikes to learn from.
NEAR_SHARE = 0.3


class StepPlan(NamedTuple):
    """What one step does."""

    trains_score: bool
    absent_share: float
    learning_rate: float
    is_wide: bool
    is_near: bool


@dataclass(frozen=True)
class Recipe:
    """The length, the samples and the optimiser of a run."""

    localisation_steps: int
    score_steps: int
    learning_rate: float
    batch_size: int = 32
    """Pairs per step, over all processes."""
    samples: Literal["aerial", "paper"] = "aerial"
    absent_share: float = 0.17
    """Stage 1's crops without the target, which teach a centre map to stay low."""
    wide_share: float = 0.0
    """The steps that train on the paper's 320 px region, where the network's own is smaller."""
    near_share: float = 0.0
    """Of the other steps, those that train on the 128 px near region."""
    kept_back_share: float = 0.0
    """The share of a user's clips that is not trained on, for the export to calibrate on."""
    optimiser: Literal["muon", "adamw"] = "muon"
    weight_decay: float = 0.03
    schedule: Literal["linear", "step"] = "linear"
    """In each stage: a warm-up and a linear decay, or a tenth of the rate from half way."""
    l1_weight: float = 5.0
    giou_weight: float = 2.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.batch_size < 1 or self.steps < 1:
            raise SettingError("a run needs a batch size and a number of steps of at least 1")
        if self.absent_share >= 1:
            raise SettingError(f"the absent share must be under 1, not {self.absent_share}")
        if self.kept_back_share >= 1:
            raise SettingError(f"the kept-back share must be under 1, not {self.kept_back_share}")
        for name, share in (("wide", self.wide_share), ("near", self.near_share)):
            if share > 1:
                raise SettingError(f"the {name} share must be at most 1, not {share}")

    @property
    def steps(self) -> int:
        return self.localisation_steps + self.score_steps

    def plan(self, step: int) -> StepPlan:
        is_wide, is_near = (
            int((step + 1) * share) > int(step * share)
            for share in (self.wide_share, self.near_share)
        )
        is_near &= not is_wide
        if step >= self.localisation_steps:
            rate = self._rate(step - self.localisation_steps, self.score_steps)
            return StepPlan(True, SCORE_ABSENT_SHARE, rate, is_wide, is_near)
        rate = self._rate(step, self.localisation_steps)
        return StepPlan(False, self.absent_share, rate, is_wide, is_near)

    def _rate(self, step: int, steps: int) -> float:
        if self.schedule == "step":
            return self.learning_rate * (1.0 if step < steps / 2 else 0.1)
        warm_up = (step + 1) / (WARM_UP_SHARE * steps)
        decay = (steps - step) / (DECAY_SHARE * steps)
        return self.learning_rate * min(warm_up, 1.0, decay)


RECIPES = {
    "onboard": Recipe(
        localisation_steps=30_000,
        score_steps=200,
        learning_rate=1e-3,
        batch_size=48,
        wide_share=WIDE_SHARE,
        near_share=NEAR_SHARE,
    ),
    # Section 4.1. It gives no batch size or weight decay; these are MixFormer's.
    "paper": Recipe(
        localisation_steps=200 * PAPER_PAIRS_PER_EPOCH // 32,
        score_steps=40 * PAPER_PAIRS_PER_EPOCH // 32,
        learning_rate=1e-4,
        samples="paper",
        absent_share=0.0,
        optimiser="adamw",
        weight_decay=1e-4,
        schedule="step",
    ),
    # Short and gentle, since a few clips must not wash out what thousands of objects taught.
    FINE_TUNE: Recipe(
        localisation_steps=200,
        score_steps=0,
        learning_rate=1e-4,
        batch_size=16,
        wide_share=WIDE_SHARE,
        near_share=NEAR_SHARE,
        kept_back_share=0.2,
    ),
}
