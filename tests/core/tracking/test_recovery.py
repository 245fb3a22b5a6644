from collections.abc import Iterable

import cv2
import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.model.crops import crop_template
from parallel_tracker.result import Match
from parallel_tracker.tracking.likeness import MAX_MAP_PIXELS, LikenessMap
from parallel_tracker.tracking.recovery import (
    CONFIRMATIONS,
    FAR_CONFIDENCE,
    NEAR_CONFIDENCE,
    Recovery,
)
from parallel_tracker.tracking.templates import Gate, Templates

HOME, FAR = Box(20, 20, 40, 40), Box(300, 200, 40, 40)


def ground(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    return cv2.resize(rng.integers(60, 200, (18, 32, 3), np.uint8), (width, height))


def confirmed_at(place: Box, scores: Iterable[float]) -> int | None:
    """The frame on which a target is claimed, when every look finds `place` with these scores."""
    frame = ground(np.random.default_rng(0), 400, 300)
    recovery = Recovery(HOME, (400, 300), Templates(frame, HOME, Gate()))
    for index, score in enumerate(scores):
        if recovery.search(frame, lambda _, score=score: Match(place, score)):
            return index
    return None


def test_the_search_is_bounded_per_frame_and_looks_everywhere_in_the_end() -> None:
    rng = np.random.default_rng(0)
    frame = ground(rng, 400, 300)
    recovery, looks = Recovery(HOME, (400, 300), Templates(frame, HOME, Gate())), []
    for _ in range(250):
        before = len(looks)
        assert not recovery.search(frame, lambda box: looks.append(box.centre) or Match(box, 0.0))
        assert 1 <= len(looks) - before <= 2
    nearest = np.abs(rng.uniform(0, (400, 300), (300, 1, 2)) - looks).max(2).min(1)
    assert nearest.max() <= 1.15 * HOME.scale


def test_the_templates_take_turns_but_not_while_a_match_is_confirmed() -> None:
    frame = ground(np.random.default_rng(0), 400, 300)
    templates = Templates(frame, HOME, Gate())
    templates.advance(1.0)
    templates.remember(frame, FAR, 1.0)
    recovery = Recovery(HOME, (400, 300), templates)
    assert recovery.template is templates.latest

    def look(place: Box) -> Match:
        return Match(place, float(recovery.template is templates.online))

    assert any(recovery.search(frame, look) for _ in range(15))


def test_a_match_must_hold_without_a_break() -> None:
    scores = [1.0] * (CONFIRMATIONS - 1) + [0.0] + [1.0] * CONFIRMATIONS
    assert confirmed_at(FAR, scores) == len(scores) - 1


def test_one_weaker_frame_does_not_lose_a_strong_match() -> None:
    assert confirmed_at(FAR, [0.86, 0.94, FAR_CONFIDENCE - 0.1]) == 2


def test_a_far_match_must_be_stronger_than_a_near_one() -> None:
    scores = [(NEAR_CONFIDENCE + FAR_CONFIDENCE) / 2] * 10
    assert confirmed_at(HOME, scores) == CONFIRMATIONS - 1
    assert confirmed_at(FAR, scores) is None


def likeness(frame: np.ndarray, template: np.ndarray, scale: float) -> np.ndarray:
    """The map once each of its bands, which are three at most, has been renewed."""
    scores = LikenessMap(frame.shape[1::-1], scale)
    for _ in range(3):
        scores.renew(frame, template)
    return scores.values


def test_the_likeness_peaks_on_a_target_that_has_moved() -> None:
    rng = np.random.default_rng(0)
    for _ in range(10):
        sprite = cv2.resize(rng.integers(0, 256, (3, 3, 3), np.uint8), rng.integers(12, 60, 2))
        frames, boxes = [ground(rng, 640, 360) for _ in range(2)], []
        for frame in frames:
            x, y = rng.integers(0, (580, 300)).tolist()
            frame[y : y + sprite.shape[0], x : x + sprite.shape[1]] = sprite
            boxes.append(Box(x, y, *sprite.shape[1::-1]))
        scores = likeness(frames[1], crop_template(frames[0], boxes[0]), boxes[0].scale)
        peak = (np.add(cv2.minMaxLoc(scores)[3], 0.5)) * 640 / scores.shape[1]
        assert peak == pytest.approx(boxes[1].centre, abs=boxes[1].scale / 2)


def test_any_frame_and_target_give_a_small_finite_map() -> None:
    rng = np.random.default_rng(0)
    for _ in range(40):
        width, height = np.exp(rng.uniform(0, 8, 2)).astype(int).tolist()
        frame = ground(rng, width, height) * rng.integers(2, dtype=np.uint8)
        box = Box(0, 0, *np.exp(rng.uniform(0, np.log([width, height]))))
        scores = likeness(frame, crop_template(frame, box), box.scale)
        assert scores.size <= 1.1 * MAX_MAP_PIXELS
        assert np.isfinite(scores).all()
