import tracemalloc
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from parallel_tracker import Box, State, Tracker
from parallel_tracker.camera.decoding import view_message
from parallel_tracker.camera.frames import Frame, Picture
from parallel_tracker.camera.pixel_formats import FORMATS, view_samples
from parallel_tracker.errors import FrameError
from parallel_tracker.tools.generated.flight import GeneratedFlight


def thermal(counts: np.ndarray) -> Picture:
    return view_samples(counts.astype(np.uint16)[..., None], FORMATS["mono16"])


@pytest.mark.parametrize(("share", "least_kept"), [(0.01, 0.85), (0.05, 0.75), (0.3, 0.4)])
@pytest.mark.parametrize("extreme", [(0, 9000), (31000, 31001), (40000, 65535)])
def test_something_hot_or_cold_leaves_the_rest_its_contrast(
    share: float, least_kept: float, extreme: tuple[int, int]
) -> None:
    rng = np.random.default_rng(0)
    counts, rows = rng.normal(29000, 100, (400, 500)), round(400 * share)
    before = thermal(counts)[200:, :].std()
    counts[:rows] = rng.integers(*extreme, (rows, 500))
    assert thermal(counts)[200:, :].std() > least_kept * before


def test_warmer_is_never_darker() -> None:
    rng = np.random.default_rng(0)
    for levels in rng.integers(1, 6, 50):
        centres = rng.choice(rng.choice([0, 65535, *rng.integers(65536, size=3)], levels), (30, 40))
        counts = rng.normal(centres, rng.choice([0, 3, 3000])).clip(0, 65535).astype(int)
        greys = thermal(counts)[:, :][..., 0].ravel()[counts.argsort(axis=None)]
        assert np.diff(greys.astype(int)).min() >= 0


def test_a_fire_does_not_cost_the_target(frames: list[Frame], flight: GeneratedFlight) -> None:
    def with_fire(index: int, frame: Frame) -> Frame:
        counts = 29000 + 2 * cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY).astype(int)
        counts[:60, -200:] += 20000 * (index >= 5)
        return frame._replace(image=thermal(counts))

    *_, (_, last) = Tracker().follow(map(with_fire, range(24), frames), flight.box(0))
    assert last.state is State.TRACKING
    assert Box(*last.box).centre == pytest.approx(flight.box(23).centre, abs=6)


def test_a_small_png_of_too_many_pixels_is_refused_before_it_takes_memory() -> None:
    data = cv2.imencode(".png", np.zeros((6100, 6100), np.uint8))[1]
    tracemalloc.start()
    with pytest.raises(FrameError, match=r"6100x6100; .* 36 million pixels"):
        view_message(SimpleNamespace(format="png", data=data))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7
