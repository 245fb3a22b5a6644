import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.model.crops import crop_template
from parallel_tracker.tracking.colours import colour_checked

RED, BLUE = (40, 40, 200), (160, 60, 30)


def walker(shirt: tuple[int, ...], trousers: tuple[int, ...], ground: int = 120) -> np.ndarray:
    frame = np.full((100, 100, 3), ground, np.uint8)
    frame[20:50, 40:60], frame[50:80, 40:60] = shirt, trousers
    return crop_template(frame, Box(40, 20, 20, 60))


def test_clothes_count_and_the_ground_does_not() -> None:
    target = walker(RED, BLUE)
    assert colour_checked(0.9, walker(RED, BLUE, ground=20), [target]) == pytest.approx(0.9)
    assert colour_checked(0.9, walker(BLUE, RED), [target]) < 0.2
    assert colour_checked(0.9, target, [walker(BLUE, RED), target]) == pytest.approx(0.9)


def test_the_check_never_raises_a_confidence() -> None:
    rng = np.random.default_rng(0)
    for confidence in [0.0, 1.0, *rng.random(40)]:
        frame = rng.integers(0, 256, (50, 50, 3), np.uint8) // rng.integers(1, 9, dtype=np.uint8)
        candidate = crop_template(frame, Box(*rng.uniform(-20, 70, 2), *10 ** rng.uniform(0, 4, 2)))
        assert 0 <= colour_checked(confidence, candidate, [walker(RED, BLUE)]) <= confidence + 1e-9
