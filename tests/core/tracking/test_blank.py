import cv2
import numpy as np
import pytest

from parallel_tracker import Box, State, Tracker
from parallel_tracker.tracking.blank import is_blank

BOX = Box(140, 100, 40, 30)


def sky(rng: np.random.Generator, noise: float) -> np.ndarray:
    """A smooth gradient with a sensor's noise."""
    gradient = np.linspace((230, 180, 140), (200, 190, 180), 240)[:, None]
    return (gradient + rng.normal(0, noise, (240, 320, 3))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("noise", [0, 2, 8, 40])
def test_a_box_on_sky_or_noise_is_never_tracking(noise: float) -> None:
    rng, tracker = np.random.default_rng(0), Tracker()
    results = [tracker.init(sky(rng, noise), BOX)]
    results += [tracker.update(sky(rng, noise)) for _ in range(10)]
    assert {(each.state, each.confidence) for each in results} == {(State.LOST, 0.0)}


def test_a_faint_or_plain_object_is_not_blank() -> None:
    rng = np.random.default_rng(0)
    for _ in range(50):
        width, height = rng.integers(4, 100, 2).tolist()
        box, image = Box(100, 70, width, height), sky(rng, 2)
        shape = (box.centre, (width, height), 0)
        mask = cv2.ellipse(np.zeros(image.shape[:2], np.uint8), shape, 1, cv2.FILLED)
        image[mask > 0] -= 10
        assert not is_blank(image, box)
