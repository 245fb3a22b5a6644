"""Things that were seen while the target was seen elsewhere, and so are not the target."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from parallel_tracker.model.network import Candidate

MAX_RIVALS = 64
# A view this like a rival that is already known takes its place.
SAME_VIEW = 0.93
# A match where a rival was just seen counts as this much more like it.
PLACE_BONUS = 0.1
# Most rivals are scraps of background that PSH never took for the target. A match counts as this
# much less like those.
UNCONVINCING_DISCOUNT = 0.15
# The deviation of a rival's place in its own sizes, and how fast that knowledge fades.
PLACE_DEVIATION = 0.4
PLACE_FADES_S = 2.0
# A rival counts as this much less like the target for each second since it was seen.
FORGET_PER_S = 0.002
# A neighbour cannot be seen apart while it passes in front of the target, which can take this long.
NEIGHBOUR_S = 3.0


class Rivals:
    """The look of each rival, and where it was last seen. The places move with the camera."""

    def __init__(self, appearance_size: int) -> None:
        self._views = np.zeros((MAX_RIVALS, appearance_size), np.float32)
        self._places = np.zeros((MAX_RIVALS, 2))
        self._seen_at = np.zeros(MAX_RIVALS)
        self._scores = np.zeros(MAX_RIVALS)
        self._beside_at = np.full(MAX_RIVALS, -np.inf)
        # How like the target each was. The least like it is the first to be forgotten.
        self._threat = np.full(MAX_RIVALS, -np.inf)
        self._count = 0
        self._now = 0.0

    def advance(self, camera_shift: NDArray[np.float64], period: float) -> None:
        self._places += camera_shift
        self._now += period

    def likeness(self, candidate: Candidate) -> float:
        """To the rival that it is most like, by look and by place. 0 if there are no rivals."""
        if not (count := self._count):
            return 0.0
        offsets = (self._places[:count] - candidate.box.centre) / max(candidate.box.scale, 1)
        remoteness = (offsets * offsets).sum(1) / (2 * PLACE_DEVIATION**2)
        staleness = (self._now - self._seen_at[:count]) / PLACE_FADES_S
        bonus = PLACE_BONUS * np.exp(-remoteness - staleness)
        discount = UNCONVINCING_DISCOUNT * (1 - self._scores[:count])
        return float((self._views[:count] @ candidate.appearance + bonus - discount).max())

    def likeness_of_neighbours(self, appearance: NDArray[np.float32]) -> float:
        """To the likest of those that were lately beside the target. 0 if there are none."""
        is_neighbour = self._beside_at > self._now - NEIGHBOUR_S
        return float((self._views @ appearance * is_neighbour).max())

    def add(self, candidate: Candidate, threat: float, is_beside: bool = False) -> None:
        """`threat` is its likeness to the target."""
        alike = self._views @ candidate.appearance
        index = int(alike.argmax())
        if alike[index] < SAME_VIEW:
            index = int((self._threat - FORGET_PER_S * (self._now - self._seen_at)).argmin())
            self._count = max(self._count, index + 1)
            self._scores[index], self._beside_at[index] = 0.0, -np.inf
        self._scores[index] = max(self._scores[index], candidate.score)
        if is_beside:
            self._beside_at[index] = self._now
        self._views[index], self._places[index] = candidate.appearance, candidate.box.centre
        self._seen_at[index], self._threat[index] = self._now, threat
