import numpy as np
import pytest

from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker.tracking.scene import Scene


def test_the_cameras_shift_is_measured_to_a_few_pixels() -> None:
    rng, wide = np.random.default_rng(0), GeneratedFlight(1280, 720).frame(0).image
    earlier = Scene(wide[120:600, 200:1054]).outline
    for right, down in rng.integers(-80, 80, (20, 2)).tolist():
        scene = Scene(wide[120 - down : 600 - down, 200 - right : 1054 - right])
        assert scene.shift_since(earlier) == pytest.approx((right, down), abs=5)


def test_a_bare_or_unrelated_picture_gives_no_shift(flight: GeneratedFlight) -> None:
    image = flight.frame(0).image
    noise = np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
    for other in (np.full_like(image, 90), noise):
        assert Scene(other).shift_since(Scene(image).outline) is None
