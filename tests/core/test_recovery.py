import numpy as np

from parallel_tracker import Box
from parallel_tracker.crops import SEARCH_CONTEXT
from parallel_tracker.recovery import CONFIRMATIONS, Recovery

HOME, FAR = Box(100, 100, 40, 40), Box(900, 500, 40, 40)


def test_the_sweep_shows_a_target_whole_wherever_it_is() -> None:
    rng = np.random.default_rng(0)
    for _ in range(20):
        size = tuple(rng.integers(100, 1000, 2).tolist())
        last_seen = Box(*rng.uniform(0, 100, 2), *rng.uniform(25, 200, 2))
        recovery, centres = Recovery(last_seen, size), []
        for _ in range(250):
            assert not recovery.confirms(recovery.place, 0.0)
            centres.append(recovery.place.centre)
        targets = rng.uniform(0, size, (200, 1, 2))
        nearest = np.abs(targets - centres).max(2).min(1)
        assert nearest.max() <= (SEARCH_CONTEXT - 1) / 2 * last_seen.scale


def test_a_match_must_hold_without_a_break() -> None:
    recovery = Recovery(HOME, (1280, 720))
    scores = [1.0] * (CONFIRMATIONS - 1) + [0.0] + [1.0] * CONFIRMATIONS
    assert [recovery.confirms(FAR, score) for score in scores].index(True) == len(scores) - 1
    assert recovery.place == FAR


def test_a_far_match_must_be_stronger_than_a_near_one() -> None:
    for match, expected in ((HOME, True), (FAR, False)):
        recovery = Recovery(HOME, (1280, 720))
        assert any(recovery.confirms(match, 0.7) for _ in range(10)) == expected
