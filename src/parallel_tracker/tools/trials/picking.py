"""The `picked` trial: how well a target is followed when it was only pointed at."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.errors import BoxError, NoObjectError
from parallel_tracker.tools.evaluation.metrics import score_sequence
from parallel_tracker.tools.trials.clips import RATE_HZ, Shot
from parallel_tracker.tracker import Tracker

# A loose box has sides this many times the target's, and is off by this share of them both ways.
LOOSE_SIZE, LOOSE_OFFSET = 1.3, 0.2
# A click falls in this part of the target's width and height.
CLICK_RANGE = (0.35, 0.65)


def gestures_at(box: Box) -> dict[str, tuple[float, ...]]:
    """A loose box and a click. They are random, but always the same for one box."""
    place, size = np.array(box[:2]), np.array(box[2:])
    rng = np.random.default_rng(abs(int(sum(box))))
    corner = place + size * (LOOSE_OFFSET * rng.choice([-1, 1], 2) - (LOOSE_SIZE - 1) / 2)
    return {
        "loose": (*corner, *(LOOSE_SIZE * size)),
        "click": tuple(place + size * rng.uniform(*CLICK_RANGE, 2)),
    }


def picked(tracker: Tracker, clip: list[Shot]) -> Iterator[tuple[str, float]]:
    """The clip's AUC from the exact box and from each gesture. A refused gesture scores 0."""
    image, exact, _ = clip[0]
    assert exact is not None
    yield "exact", _auc(tracker, clip, exact)
    for name, gesture in gestures_at(exact).items():
        try:
            yield name, _auc(tracker, clip, tracker.select(image, gesture))
        except (BoxError, NoObjectError):
            yield name, 0.0


def _auc(tracker: Tracker, clip: list[Shot], first: Box) -> float:
    boxes = [tracker.init(clip[0].image, first, 0.0).box]
    boxes += [tracker.update(shot.image, n / RATE_HZ).box for n, shot in enumerate(clip[1:], 1)]
    return score_sequence(np.array(boxes), np.array([shot.box for shot in clip])).auc
