import numpy as np
import pytest

from parallel_tracker import Box
from parallel_tracker.model.crops import PADDING, Window, crop, crop_template


def random_window(rng: np.random.Generator, extent: int) -> Window:
    side = np.exp(rng.uniform(np.log(4), np.log(3 * extent)))
    return Window(*rng.uniform(-side, extent, 2), side, 32)


def sample_places(origin: float, window: Window) -> np.ndarray:
    return origin + (np.arange(window.size) + 0.5) * window.step


def test_each_crop_pixel_shows_the_place_that_the_window_maps_it_to() -> None:
    rng = np.random.default_rng(0)
    rows, columns = np.indices((251, 255))
    frame = np.dstack([columns, rows, rows * 0]).astype(np.uint8)
    checked = 0
    for _ in range(300):
        window = random_window(rng, 250)
        x, y = np.meshgrid(sample_places(window.left, window), sample_places(window.top, window))
        margin = 2 * max(window.step, 1)
        interior = (np.minimum(x, y) > margin) & (np.maximum(x, y) < 251 - margin)
        error = crop(frame, window)[..., :2] - (np.dstack([x, y]) - 0.5)
        # Each halving can round up by half a level.
        assert np.abs(error[interior]).max(initial=0) <= 0.6 + np.log2(max(window.step, 1)) / 1.5
        checked += interior.sum()
    assert checked > 30000


def test_the_frame_ends_where_it_does_with_no_fringe() -> None:
    rng = np.random.default_rng(1)
    for _ in range(300):
        height, width = rng.integers(1, 200, 2)
        window = random_window(rng, max(height, width, 2))
        x, y = np.meshgrid(sample_places(window.left, window), sample_places(window.top, window))
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        stale = np.zeros((32, 32, 3), np.uint8)
        result = crop(np.full((height, width, 3), 250, np.uint8), window, stale)
        assert (result == np.where(inside, 250, PADDING)[..., None]).all()


@pytest.mark.parametrize("step", [1.5, 1.9, 2.0, 3.0, 4.7, 9.0])
def test_shrinking_turns_a_fine_pattern_grey(step: float) -> None:
    checks = (np.indices((700, 700, 3))[:2].sum(0) % 2 * 255).astype(np.uint8)
    result = crop(checks, Window(20.3, 20.1, 64 * step, 64))
    assert np.abs(result - 127.5).max() < 20


def test_boxes_survive_the_trip_to_a_crop_and_back() -> None:
    rng = np.random.default_rng(2)
    for _ in range(100):
        window, box = random_window(rng, 500), Box(*rng.uniform(1, 300, 4))
        assert window.to_frame(window.to_crop(box)) == pytest.approx(box)


def test_a_template_marks_its_box() -> None:
    frame = np.zeros((200, 300, 3), np.uint8)
    frame[60:140, 100:120] = 255
    template = crop_template(frame, Box(100, 60, 20, 80))
    assert template.shape == (128, 128, 4)
    assert ((template[..., 0] > 127) == (template[..., 3] == 255)).all()
    assert (template[..., 3] == 255).sum() == 64 * 64


def test_a_window_that_touches_the_frame_in_one_pixel_is_padding() -> None:
    assert (crop(np.zeros((50, 50, 3), np.uint8), Window(49, 49, 128, 128)) == PADDING).all()
