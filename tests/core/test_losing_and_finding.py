"""The shipped model when its target is hidden, removed, or thrown about by the camera."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pytest

from parallel_tracker import Box, Result, State, Tracker
from parallel_tracker.camera.frames import Frame, Image
from parallel_tracker.tools.generated.flight import DISTRACTORS, TARGET, Car, GeneratedFlight
from parallel_tracker.tracking.states import COAST_S, CONFIRMATIONS


def play(images: Iterable[Image], box: Box, rate_hz: float = 10, **settings: Any) -> list[Result]:
    frames = (Frame(image, int(1e9 * index / rate_hz)) for index, image in enumerate(images))
    return [result for _, result in Tracker(**settings).follow(frames, box)]


def is_on(result: Result, box: Box) -> bool:
    return result.state is State.TRACKING and result.box.overlap(box) > 0.5


@pytest.mark.parametrize(("paint", "other"), [(190, 40), (40, 190)])
def test_a_hidden_car_is_not_swapped_for_its_neighbour_and_is_found_again(
    flight: GeneratedFlight, paint: int, other: int
) -> None:
    """One car is silver and the other is black."""
    target = TARGET._replace(paint=(paint,) * 3)
    neighbour = Car((other,) * 3, TARGET.start_x - 90, TARGET.speed)
    shown = [True] * 15 + [False] * 20 + [True] * 10
    images = (flight.frame(2 * n, [neighbour, target][: 1 + s]).image for n, s in enumerate(shown))
    results = play(images, flight.box(0))
    assert State.TRACKING not in {each.state for each in results[15:35]}
    assert is_on(results[-1], flight.box(88))
    assert (results[14].recoveries, results[-1].recoveries) == (0, 1)


def test_a_target_that_is_gone_is_not_replaced(flight: GeneratedFlight, box: Box) -> None:
    images = [flight.frame(3 * index).image for index in range(10)]
    images += [flight.frame(3 * index, DISTRACTORS).image for index in range(10, 90)]
    assert State.TRACKING not in {each.state for each in play(images, box)[10:]}


def test_a_target_is_held_through_a_swing_of_the_camera() -> None:
    flight = GeneratedFlight(1280, 720)
    lefts = [0] * 5 + [100, 200, 300, 300]
    images = [flight.frame(n).image[:, left : left + 980] for n, left in enumerate(lefts)]
    for index, result in enumerate(play(images, flight.box(0))):
        assert is_on(result, flight.box(index).shifted(-lefts[index], 0))


def test_a_target_that_jumps_is_found_before_coasting_ends(frames: list[Frame], box: Box) -> None:
    last = frames[5].image
    images = [each.image for each in frames[:6]] + [last // 255] + [np.roll(last, 120, 1)] * 12
    results = play(images, box, rate_hz=30)
    assert State.LOST not in {each.state for each in results}
    assert is_on(results[-1], results[5].box.shifted(120, 0))


def away_and_back(frames: list[Frame], rate_hz: int) -> list[Image]:
    """Another scene is cut in for 1.4 times the coasting, and the target comes back far away."""
    other = np.ascontiguousarray(frames[0].image[::-1, :, [0, 2, 1]])
    away = [other] * int(1.4 * COAST_S * rate_hz)
    back = [np.roll(frames[9].image, 250, 1)] * max(10, rate_hz // 3)
    return [each.image for each in frames[:10]] + away + back


@pytest.mark.parametrize("rate_hz", [10, 30, 60])
def test_a_target_that_comes_back_far_away_is_found(
    rate_hz: int, frames: list[Frame], box: Box
) -> None:
    results = play(away_and_back(frames, rate_hz), box, rate_hz)
    earliest = 10 + int(1.4 * COAST_S * rate_hz) + CONFIRMATIONS - 1
    assert State.TRACKING not in {each.state for each in results[10:earliest]}
    assert is_on(results[-1], results[9].box.shifted(250, 0))


@pytest.mark.parametrize(
    ("settings", "state"),
    [
        ({"search_timeout": 5.0}, State.TRACKING),
        ({"search_timeout": 1.2}, State.LOST),
        ({"return_confidence": 0.6}, State.TRACKING),
        ({"return_confidence": 1.0}, State.LOST),
    ],
)
def test_a_user_can_end_the_search_or_ask_for_a_surer_return(
    frames: list[Frame], box: Box, settings: dict[str, float], state: State
) -> None:
    assert play(away_and_back(frames, 10), box, **settings)[-1].state is state


@pytest.mark.parametrize("lead", [6, 7, 8])
def test_after_a_gap_in_the_frames_the_last_known_place_comes_first(
    frames: list[Frame], box: Box, lead: int
) -> None:
    later = [each._replace(stamp_ns=each.stamp_ns + 3 * 10**9) for each in frames[lead:]]
    played = Tracker().follow(frames[:lead] + later[:CONFIRMATIONS], box)
    states = [result.state for _, result in played][lead:]
    assert states == [State.LOST] * (CONFIRMATIONS - 1) + [State.TRACKING]
