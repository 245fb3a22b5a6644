"""A session never looks healthy when it is not, and is healthy on any working camera."""

import logging
from collections.abc import Callable

import cv2
import numpy as np
import pytest

from parallel_tracker import Box, State
from parallel_tracker.camera.decoding import decode_compressed
from parallel_tracker.camera.frames import Frame, Picture
from parallel_tracker.camera.pixel_formats import FORMATS, view_samples
from parallel_tracker.errors import BoxError
from parallel_tracker.live.watchdog import HEARTBEAT_S, MAX_HUNG_HEARTBEATS
from tests.core.live.rig import Rig

RNG = np.random.default_rng(0)


def noisy(image: np.ndarray) -> np.ndarray:
    return cv2.add(image, RNG.integers(0, 3, image.shape, np.uint8))


def with_clock(image: np.ndarray, index: int) -> np.ndarray:
    image = image.copy()
    image[:30, :400] = 0
    text = f"2024-05-01 12:00:{index * 7.31:06.3f}"
    return cv2.putText(image, text, (4, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 255, 255), 2)


def thermal_with_counter(image: np.ndarray, index: int) -> Picture:
    # In the green channel, no other car has the same shade as the target.
    samples = 8000 + 4 * image[..., 1:2].astype(np.uint16)
    samples[0] = 997 * index
    return view_samples(samples, FORMATS["mono16"])


HUNG_FEEDS: dict[str, Callable[[np.ndarray, int], Picture]] = {
    "identical": lambda image, _: image,
    "clock": with_clock,
    "clock in jpeg": lambda image, index: decode_compressed(
        cv2.imencode(".jpg", with_clock(image, index))[1], "the test's"
    ),
    "telemetry row": thermal_with_counter,
}


@pytest.mark.parametrize("has_moved", [False, True])
@pytest.mark.parametrize("feed", HUNG_FEEDS)
def test_a_hung_camera_is_lost_until_it_moves(
    feed: str, has_moved: bool, rig: Rig, frames: list[Frame], box: Box
) -> None:
    rig.initial_box, picture = box, HUNG_FEEDS[feed]
    if has_moved:
        rig.show(picture(frames[0].image, 0))
    states = [rig.state(picture(frames[1].image, index), 0.3) for index in range(8)]
    assert states == [State.TRACKING] * 4 + [State.LOST] * 4
    report = rig.health.report()
    assert (report.level, report.values["state"]) == (logging.ERROR, "LOST")
    assert "has hung, or the scene is still" in report.message
    with pytest.raises(BoxError, match="the feed is frozen"):
        rig.picker.take_box(box)
    states = [rig.state(picture(frame.image, 9)) for frame in frames[2:12]]
    assert states[:2] + states[-1:] == [State.LOST, State.LOST, State.TRACKING]


def test_a_still_scene_is_alive_if_it_has_noise_or_its_target_moves(
    rig: Rig, frames: list[Frame], box: Box
) -> None:
    image, (left, top, right, bottom) = frames[0].image, map(round, box.corners)

    def driven(index: int) -> np.ndarray:
        moved = image.copy()
        moved[top:bottom, left - 40 : right + 40] = image[top, left - 5]
        moved[top:bottom, left + index : right + index] = image[top:bottom, left:right]
        return moved

    for index in range(8):
        rig.show(driven(index), 0.3)
    rig.picker.take_box(box.shifted(7, 0))
    assert {rig.state(driven(index), 0.3) for index in range(8, 16)} == {State.TRACKING}
    assert {rig.state(noisy(driven(15)), 0.3) for _ in range(8)} == {State.TRACKING}


@pytest.mark.parametrize("periods_s", [[2.0, 2.1], [1.0], [0.6], [0.01, 0.99], [0.1]])
def test_the_defaults_suit_a_slow_camera_and_notice_when_it_stops(
    periods_s: list[float], rig: Rig, frames: list[Frame], box: Box
) -> None:
    rig.initial_box = box
    for index in range(14):
        period_s = periods_s[index % len(periods_s)]
        rig.wait(0.9 * period_s)
        if index > 3 and len(set(np.round(periods_s))) == 1:
            assert rig.health.report()[:2] == (logging.INFO, "TRACKING")
        assert rig.state(noisy(frames[0].image), 0.1 * period_s) is State.TRACKING
    assert not rig.beats
    rig.wait(max(periods_s) + 0.65)
    assert [each.primary[1:3] for each in rig.beats] == [(0, State.LOST)]
    assert rig.health.report()[:2] == (logging.WARNING, "no images")
    with pytest.raises(BoxError, match="the newest image is out of date"):
        rig.picker.take_box(box)


def test_a_camera_that_slows_down_is_reported(rig: Rig, frames: list[Frame]) -> None:
    def message_at(rate_hz: int) -> str:
        for _ in range(3 * rate_hz):
            rig.show(noisy(frames[0].image[:40, :40]), 1 / rate_hz)
        return rig.health.report().message

    assert [message_at(30), message_at(30)] == ["IDLE"] * 2
    assert message_at(5).startswith("low rate of 5.0 Hz")


@pytest.mark.parametrize(("is_stamped", "frames_before"), [(True, 8), (False, 8), (False, 2)])
@pytest.mark.parametrize(("gap_s", "state"), [(0.7, State.TRACKING), (1.3, State.LOST)])
def test_a_dropout_counts_once_whether_or_not_the_stamps_show_it(
    gap_s: float,
    state: State,
    is_stamped: bool,
    frames_before: int,
    rig: Rig,
    frames: list[Frame],
    box: Box,
) -> None:
    """A target is LOST after a second unseen, so twice the shorter gap would lose it."""

    def image() -> Frame | Picture:
        return noisy(frames[0].image) if is_stamped else Frame(noisy(frames[0].image), 0)

    rig.initial_box = box
    for _ in range(frames_before):
        rig.show(image())
    assert rig.state(image(), gap_s) is state
    assert rig.beats
    *_, last = (rig.show(image()).primary for _ in range(5))
    assert (last.state, last.recoveries) == (State.TRACKING, state is State.LOST)


@pytest.mark.parametrize("frames_before", [0, 6])
def test_a_hung_engine_gives_a_heartbeat_an_error_and_no_stale_box(
    frames_before: int, rig: Rig, frames: list[Frame], box: Box
) -> None:
    def hang() -> None:
        rig.wait(5)
        report = rig.health.report()
        assert (report.level, report.values["state"]) == (logging.ERROR, "LOST")
        assert report.message.startswith("the engine has hung")

    rig.initial_box = box
    for frame in frames[:frames_before]:
        rig.show(frame)
    with rig.during_run(0, hang):
        assert rig.state(frames[frames_before]) is State.LOST
    assert len(rig.beats) >= 4
    assert {each.primary.state for each in rig.beats} == {State.LOST}
    assert [rig.state(frame) for frame in frames[7:14]][-1] is State.TRACKING


def test_only_an_engine_that_never_returns_ends_the_process(
    rig: Rig, frames: list[Frame], box: Box
) -> None:
    rig.initial_box, long_s = box, (MAX_HUNG_HEARTBEATS + 10) * HEARTBEAT_S
    rig.show(frames[0])
    rig.wait(long_s)
    with (
        pytest.raises(RuntimeError, match="has hung, and needs a new process"),
        rig.during_run(0, lambda: rig.wait(long_s)),
    ):
        rig.show(frames[1])
