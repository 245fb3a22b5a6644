from threading import Timer

import numpy as np
import pytest

from parallel_tracker.camera.frames import Frame, image_size, thumbnail
from parallel_tracker.errors import BoxError
from parallel_tracker.live import history as module
from parallel_tracker.live.history import COPY_SPACING_NS, SPAN_NS, History
from parallel_tracker.live.reduced import reduced

START_NS = 10**10


def filled(image: np.ndarray, stamps_ns: list[int]) -> History:
    history = History()
    for stamp_ns in stamps_ns:
        history.add(Frame(image, stamp_ns))
        history.shrink()
    return history


@pytest.mark.parametrize("rate_hz", [0.5, 1, 30, 60])
@pytest.mark.parametrize(
    ("shape", "most_mb"),
    [((48, 64), 2), ((720, 1280), 56), ((1080, 1920), 80), ((2160, 3840), 112)],
)
def test_every_frame_of_two_seconds_can_be_picked_on_within_bounded_memory(
    shape: tuple[int, int], most_mb: int, rate_hz: float
) -> None:
    steps = np.random.default_rng(0).uniform(0.98, 1.02, int(2.3 * rate_hz) + 2) / rate_hz
    stamps_ns = (START_NS + 1e9 * steps.cumsum()).astype(int).tolist()
    history = filled(np.zeros((*shape, 3), np.uint8), stamps_ns)
    for stamp_ns, next_ns in zip(stamps_ns, [*stamps_ns[1:], stamps_ns[-1]], strict=True):
        if stamps_ns[-1] - next_ns < SPAN_NS - COPY_SPACING_NS:
            frame = history.frame_at(stamp_ns)
            assert abs(frame.stamp_ns - stamp_ns) <= (COPY_SPACING_NS if rate_hz > 30 else 0)
            assert image_size(frame.image) == shape[::-1]
    assert sum(frame.image.nbytes for frame in history.after(0)) <= most_mb * 10**6


def test_a_stamp_that_is_near_no_frame_is_refused(frames: list[Frame]) -> None:
    with pytest.raises(BoxError, match="no image has arrived"):
        History().frame_at(0)
    history = filled(frames[0].image, [START_NS, START_NS + 10**9, START_NS + 10**9])
    assert len(history.after(0)) == 2
    for seconds, cause in ((9.1, "is 0.9 s from"), (2, "9.0 s old"), (21, "10.0 s after")):
        with pytest.raises(BoxError, match=cause):
            history.frame_at(int(seconds * 1e9))


def test_a_pick_waits_for_a_frame_that_is_on_its_way(
    frames: list[Frame], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(module, "MAX_LEAD_NS", 60 * 10**9)
    history = filled(frames[0].image, [1])
    Timer(0.05, history.add, [frames[1]]).start()
    assert history.frame_at(frames[1].stamp_ns) is frames[1]


@pytest.mark.parametrize("size", [(2, 2), (641, 363), (3840, 2160)])
def test_any_part_of_a_small_copy_is_that_part_of_the_picture(size: tuple[int, int]) -> None:
    rng = np.random.default_rng(0)
    colours = rng.integers(40, 216, (1 + size[1] // 80, 1 + size[0] // 80, 3), np.uint8)
    picture = thumbnail(colours, size)
    copy = reduced(picture)
    for _ in range(12):
        part = tuple(
            slice(*sorted(rng.integers(0, side + 1, 2)), rng.integers(1, 4)) for side in size[::-1]
        )
        assert copy[part].shape == picture[part].shape
        errors = np.abs(copy[part].astype(int) - picture[part])
        assert errors.sum() <= 3 * errors.size
