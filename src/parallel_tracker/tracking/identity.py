"""Whether a candidate is the target, and not merely something like it."""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy
from typing import NamedTuple

from parallel_tracker.box import Box
from parallel_tracker.model.calibration import Calibration, Evidence
from parallel_tracker.model.network import Candidate
from parallel_tracker.tracking.gallery import Appearance, Gallery
from parallel_tracker.tracking.rivals import Rivals

# A box that shares more than this of itself with the target's may be a part of the target.
MAX_RIVAL_SHARE = 0.3
# The doubt of a sighting wears off over this long, if the target stays in view.
PROBATION_S = 1.5
# Nothing is learnt from a sighting with more doubt than this.
MAX_LEARNING_DOUBT = 0.35
# For this long after a return, something more like the lost target can still take its place.
CHALLENGE_S = 20.0
# It must be this much more like it than what was taken has ever been.
CHALLENGE_MARGIN = 0.02


class Match(NamedTuple):
    """A candidate, with the probability that its box is a good one of the target."""

    box: Box
    confidence: float
    appearance: Appearance
    evidence: Evidence


class _Return(NamedTuple):
    """A return that may yet prove to have been to the wrong object."""

    gallery: Gallery
    """As it was when the target was lost."""
    likeness: float
    """The greatest that the object which was taken has had to that gallery."""
    age_s: float


class Identity:
    """Weighs PSH's score with a candidate's likeness to the target and to its known rivals."""

    def __init__(self, calibration: Calibration, first: Appearance | None) -> None:
        """Without a first view, PSH's score alone decides."""
        self._calibration = calibration
        self.gallery = None if first is None else Gallery(first)
        self.rivals = Rivals(0 if first is None else len(first))
        self._doubt = 0.0
        self._return: _Return | None = None

    @property
    def is_settled(self) -> bool:
        """Whether what is being followed is surely the target, and so worth learning from."""
        return self._doubt <= MAX_LEARNING_DOUBT

    def judge(self, candidate: Candidate, doubt: float = 1.0) -> Match:
        """`doubt` is 0 if it simply follows on from the last sighting, and 1 for any stranger."""
        return self._judge(candidate, max(doubt, self._doubt), self.gallery)

    def accept(self, match: Match, period: float) -> None:
        """Take a match as this frame's sighting."""
        if self.gallery is None:
            return
        self._doubt = max(match.evidence.doubt - period / PROBATION_S, 0.0)
        if match.evidence.doubt == 1 and self._return is None:
            self._return = _Return(deepcopy(self.gallery), -1.0, 0.0)
        if self._return is not None:
            gallery, likeness, age_s = self._return
            likeness = max(likeness, gallery.likeness(match.appearance))
            self._return = (
                _Return(gallery, likeness, age_s + period) if age_s < CHALLENGE_S else None
            )

    def note_others(
        self, candidates: Iterable[Candidate], target: Box, enough: float
    ) -> Match | None:
        """Remember as rivals what was seen beside the target.

        After a return, one of them may be the true target. If its confidence is `enough`, it is
        returned as a challenger.
        """
        if self.gallery is None:
            return None
        challenger = None
        for other in candidates:
            least_area = min(other.box.scale, target.scale) ** 2
            if least_area < 1 or other.box.shared_area(target) > MAX_RIVAL_SHARE * least_area:
                continue
            if self._return is not None:
                match = self._judge(other, 1.0, self._return.gallery)
                likeness = match.evidence.likeness or 0.0
                is_better = likeness > self._return.likeness + CHALLENGE_MARGIN
                if is_better and match.confidence >= enough:
                    challenger = match
                    continue
            if self.is_settled:
                self.rivals.add(other, self.gallery.likeness(other.appearance))
        return challenger

    def disown(self, wrong: Match) -> None:
        """Forget all that was learnt since the return, and remember its object as a rival."""
        assert self._return is not None
        self.gallery, likeness, _ = self._return
        self._return = None
        self.rivals.add(Candidate(wrong.box, wrong.evidence.score, wrong.appearance), likeness)

    def _judge(self, candidate: Candidate, doubt: float, gallery: Gallery | None) -> Match:
        evidence = Evidence(candidate.score)
        if gallery is not None:
            likeness = gallery.likeness(candidate.appearance)
            margin = likeness - self.rivals.likeness(candidate)
            usual = likeness if gallery.usual_likeness is None else gallery.usual_likeness
            evidence = Evidence(candidate.score, likeness, margin, usual, doubt)
        confidence = self._calibration.confidence(evidence)
        return Match(candidate.box, confidence, candidate.appearance, evidence)
