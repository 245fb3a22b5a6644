import numpy as np
import pytest

from parallel_tracker.camera.decoding import decode_compressed
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError
from parallel_tracker.operator.console.desk import View
from parallel_tracker.operator.console.pace import SLOW_S, Pace
from parallel_tracker.operator.console.pictures import MAX_LATER_STILLS, Shot, Trail, as_jpeg


def shot_at(eighths: int) -> Shot:
    shot = Shot(View.of(Frame(np.zeros((8, 8, 3), np.uint8), eighths), {}, 0))
    shot.time = 1 + eighths / 8
    return shot


@pytest.mark.parametrize(
    ("shape", "expected"), [((2160, 3840), (360, 640)), ((4000, 2), (640, 2)), ((9, 16), (9, 16))]
)
def test_a_picture_is_only_ever_scaled_down(shape: tuple[int, int], expected: object) -> None:
    jpeg = as_jpeg(np.zeros((*shape, 3), np.uint8), 640)
    assert decode_compressed(jpeg, "it").shape[:2] == expected


def test_the_trail_leads_from_the_seen_picture_to_the_present() -> None:
    trail, seen = Trail(), shot_at(0)
    for number in range(1, 201):
        trail.keep(shot_at(number), seen)
        stamps = [still.stamp_ns for still in trail.after(seen)]
        steps = np.diff([0, *stamps])
        assert (len(stamps), stamps[-1]) == (min(number, MAX_LATER_STILLS), number)
        assert 1 <= steps.min() >= steps.max() - 1
    trail.keep(shot_at(201), seen)
    with pytest.raises(BoxError, match="more than 20 s old"):
        trail.after(seen)


def test_the_trail_is_empty_while_viewers_keep_up() -> None:
    trail, first = Trail(), shot_at(0)
    for number in range(1, 20):
        newest = shot_at(number)
        trail.keep(newest, newest)
    assert trail.after(first) == []


@pytest.mark.parametrize(("megabits", "expected"), [(100, 1280), (1, 640), (0.1, 320)])
@pytest.mark.parametrize("latency_s", [0.001, 2])
def test_pictures_fit_the_links_speed_whatever_its_delay(
    megabits: float, expected: int, latency_s: float
) -> None:
    pace, sides = Pace(), []
    pace.note(latency_s, None)
    for _ in range(10):
        sides.append(pace.side(1100, is_urgent=True))
        transfer_s = 0.5 * sides[-1] ** 2 / (megabits * 1e6)
        pace.note(latency_s + transfer_s, sides[-1])
    assert sides[5:] == [expected] * 5
    assert transfer_s < SLOW_S or expected == 320
    assert pace.side(1100, is_urgent=False) == 1280
