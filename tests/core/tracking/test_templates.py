"""The PSH gate. Frame n is filled with the value n, so a template shows where it came from."""

import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.errors import SettingError
from parallel_tracker.tracking.templates import Gate, Templates

BOX = Box(12, 12, 8, 8)


def frame(number: int) -> np.ndarray:
    return np.full((32, 32, 3), (number % 256, number // 256, 0), np.uint8)


def installed(scores: list[float], gate: Gate) -> list[int]:
    """After each frame, the number of the frame that the online template is from."""
    templates = Templates(frame(0), BOX, gate)
    numbers = []
    for number, score in enumerate(scores, 1):
        templates.offer(frame(number), BOX, score)
        templates.advance(1 / 30)
        assert templates.latest is templates.online
        assert not templates.first[..., :3].any()
        low, high = templates.online[64, 64, :2].tolist()
        numbers.append(low + 256 * high)
    return numbers


def test_nothing_changes_before_frame_200_and_then_the_best_crop_is_installed() -> None:
    scores = [0.7] * 250
    scores[76] = 0.95
    assert installed(scores, Gate()) == [0] * 199 + [77] * 51


def test_a_window_of_low_scores_installs_no_crop_of_its_own() -> None:
    assert installed([0.5, 0.1] * 125, Gate()) == [0] * 250
    assert installed([0.9] + [0.4] * 449, Gate()) == [0] * 199 + [1] * 200 + [0] * 51


def test_any_gate_installs_each_windows_best() -> None:
    rng = np.random.default_rng(0)
    for _ in range(20):
        gate, scores = Gate(int(rng.integers(1, 8)), rng.random()), rng.random(40)
        numbers = installed(scores.tolist(), gate)
        for end in range(gate.interval, 41, gate.interval):
            best = end - gate.interval + scores[end - gate.interval : end].argmax()
            assert numbers[end - 1] == (best + 1 if scores[best] > gate.threshold else 0)


def test_a_threshold_of_zero_installs_the_newest_crop_whatever_its_score() -> None:
    assert installed([0.9, 0.8, 0.1, 0.9], Gate(3, 0)) == [0, 0, 3, 3]


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_recent_looks_follow_the_clock_and_need_confidence(rate_hz: int) -> None:
    templates, numbers = Templates(frame(0), BOX, Gate()), set()
    for number in range(1, 3 * rate_hz + 1):
        templates.advance(1 / rate_hz)
        templates.remember(frame(number), BOX, 0.95 if number <= 2 * rate_hz else 0.3)
        numbers.add(int(templates.latest[64, 64, 0]))
    assert len(numbers) == 5
    assert max(numbers) <= 2 * rate_hz
    assert templates.online is templates.first


def test_an_interval_of_zero_never_updates() -> None:
    assert installed([0.9] * 5, Gate(interval=0)) == [0] * 5


@pytest.mark.parametrize("values", [(-1, 0.5), (2.5, 0.5), (200, 1.5), (200, float("nan"))])
def test_impossible_gates_are_refused(values: tuple[int, float]) -> None:
    with pytest.raises(SettingError, match="template_update_"):
        Gate(*values)
