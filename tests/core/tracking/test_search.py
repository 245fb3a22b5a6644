import cv2
import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.model.crops import crop_template
from parallel_tracker.tracking.likeness import MAX_MAP_PIXELS, LikenessMap
from parallel_tracker.tracking.search import Search

HOME = Box(20, 20, 40, 40)


def ground(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    return cv2.resize(rng.integers(60, 200, (18, 32, 3), np.uint8), (width, height))


def test_the_search_looks_everywhere_in_the_end() -> None:
    rng = np.random.default_rng(0)
    frame = ground(rng, 400, 300)
    search = Search((400, 300), HOME.scale)
    search.renew(frame, crop_template(frame, HOME))
    looks = [search.next_place(HOME, 2.5, skip_expected=False).centre for _ in range(500)]
    assert looks[0] == pytest.approx(HOME.centre, abs=8)
    nearest = np.abs(rng.uniform(0, (400, 300), (300, 1, 2)) - looks).max(2).min(1)
    assert nearest.max() <= 1.15 * HOME.scale


def test_the_search_moves_with_the_camera() -> None:
    frame = ground(np.random.default_rng(0), 400, 300)
    search = Search((400, 300), HOME.scale)
    search.renew(frame, crop_template(frame, HOME))
    search.advance(np.array([120.0, 80.0]))
    moved = HOME.shifted(120, 80)
    assert search.next_place(moved, 2.5, skip_expected=False) == pytest.approx(moved, abs=8)
    assert not search.next_place(moved, 2.5, skip_expected=True).overlap(moved)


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
