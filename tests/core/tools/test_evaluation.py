import math

import numpy as np
import pytest

from parallel_tracker.tools.evaluation.metrics import overlaps, score_sequence
from parallel_tracker.tools.evaluation.trust import measure_trust

ABSENT = [math.nan] * 4


def test_scores_worked_by_hand() -> None:
    truth = np.array([[0, 0, 30, 30], [0, 0, 30, 30], ABSENT, [0, 0, 30, 30]])
    boxes = np.array([[0, 0, 30, 30], [10, 0, 30, 30], [0, 0, 30, 30], [50, 0, 30, 30]], float)
    # IoU 1 is above 20 of the 21 thresholds, and IoU 0.5 is above 10.
    assert list(score_sequence(boxes, truth).figures().values()) == pytest.approx(
        [100 * 30 / 84, 75, 50]
    )


def test_overlap_is_symmetric_and_bounded() -> None:
    first, second = np.random.default_rng(0).uniform(1, 50, (2, 300, 4))
    forward = overlaps(first, second)
    assert forward == pytest.approx(overlaps(second, first))
    assert 0 == forward.min() < forward.max() < 1
    assert overlaps(first, first) == pytest.approx(1)


def test_lasots_rules_worked_by_hand() -> None:
    truth = np.array([[5, 5, 30, 30], [5, 5, 30, 30], [0, 5, 30, 30], [5, 5, 30, 30]], float)
    score = score_sequence(truth, truth, lasot_hidden=np.array([False, True, False, False]))
    # The hidden frame counts for nothing, and the one at the image's edge only for precision.
    assert list(score.figures().values()) == pytest.approx([100 * 40 / 84, 75, 75])


def test_trust_worked_by_hand() -> None:
    confidences = np.array([0.95, 0.95, 0.95, 1.0, 0.15, 0.15])
    trust = measure_trust(np.array([0.9, 0.6, 0.3, 0.0, 0.7, 0.0]), confidences, np.arange(6) < 4)
    assert trust == pytest.approx((25, 100 / 3, 100 * (1.85 + 0.7) / 6))
