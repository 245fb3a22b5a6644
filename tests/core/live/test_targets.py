"""Targets that come and go while a session runs."""

import cv2
import numpy as np
import pytest

from parallel_tracker import Box, State, Tracker, TrackerError
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError, EngineError
from parallel_tracker.live.sightings import Action
from parallel_tracker.live.targets import MAX_TARGETS
from parallel_tracker.tools.generated.flight import GeneratedFlight
from tests.core.live.rig import Rig


def field(index: int) -> Box:
    """A patch of ground that is far from the cars."""
    return Box(20 + 65 * index, 20, 40, 40)


def test_a_box_on_an_older_frame_catches_up(
    rig: Rig, frames: list[Frame], flight: GeneratedFlight
) -> None:
    assert [rig.show(frame) for frame in frames[:-1]] == [(0, {})] * 23
    assert rig.picker.take_box(flight.box(3), frames[3].stamp_ns).track_id == 1
    *_, (_, expected) = Tracker(engine="cpu").follow(frames[3:], flight.box(3))
    assert rig.show(frames[-1]) == (1, {1: expected})


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080), (3840, 2160)])
def test_a_stamped_box_starts_on_its_own_object_at_any_size(
    size: tuple[int, int], rig: Rig
) -> None:
    """The pan is so fast that ten frames later the box holds none of its car."""
    flight, zoom = GeneratedFlight(640, 360), size[0] / 640
    scene = np.tile(cv2.resize(flight.frame(0).image, size), (1, 2, 1))
    step = round(4 * zoom)

    def frame(index: int) -> Frame:
        left = size[0] - step * index
        return Frame(scene[:, left : left + size[0]], 10**9 + index * 10**9 // 30)

    def truth(index: int) -> Box:
        return flight.box(0).scaled(zoom).shifted(step * index, 0)

    for index in range(58):
        rig.show(frame(index))
    for index, age in enumerate((55, 31, 17, 8, 2), 58):
        drawn = frame(index - age)
        assert rig.picker.take_box(truth(index - age), drawn.stamp_ns).stamp_ns == drawn.stamp_ns
        result = rig.show(frame(index)).primary
        assert (result.state, result.box.overlap(truth(index)) > 0.6) == (State.TRACKING, True)


@pytest.mark.parametrize("failing_run", [0, 1, 2, 9, 14])
def test_an_engine_error_does_not_discard_a_catch_up(
    failing_run: int, rig: Rig, frames: list[Frame], flight: GeneratedFlight
) -> None:
    def fail() -> None:
        raise EngineError("a passing fault")

    for frame in frames[:-2]:
        rig.show(frame)
    rig.picker.take_box(flight.box(1), frames[1].stamp_ns)
    with rig.during_run(failing_run, fail):
        assert rig.state(frames[-2]) is State.LOST
    result = rig.show(frames[-1]).primary
    assert (result.state, result.box) == (State.TRACKING, pytest.approx(flight.box(23), abs=5))


@pytest.mark.parametrize("change", ["clear", "remove", "replace", "close"])
def test_a_target_that_goes_while_a_frame_is_tracked_gets_no_further_box(
    change: str, rig: Rig, frames: list[Frame], box: Box
) -> None:
    rig.initial_box = box
    rig.show(frames[0])
    changes = {
        "clear": rig.targets.clear,
        "remove": lambda: rig.targets.remove(1),
        "replace": lambda: rig.picker.take_box(field(0)),
        "close": rig.session.close,
    }
    with rig.during_run(0, changes[change]):
        sightings = rig.show(frames[1])
    assert (1 in sightings.results, sightings.seen) == (False, {})


def test_a_box_on_a_smaller_picture_is_scaled(rig: Rig, frames: list[Frame], box: Box) -> None:
    rig.show(frames[0])
    assert rig.picker.take_box(box.scaled(0.5), drawn_on=(320, 180)).box == pytest.approx(box)
    for drawn_on, cause in (((320, 0), "both"), ((32, 18), "outside")):
        with pytest.raises(BoxError, match=cause):
            rig.picker.take_box(box, drawn_on=drawn_on)
    assert list(rig.show(frames[1]).seen) == [1]


def test_one_object_has_one_track(rig: Rig, frames: list[Frame], flight: GeneratedFlight) -> None:
    rig.initial_box = field(0)
    rig.show(frames[0])
    rig.picker.take_box(flight.box(0), add=True)
    for frame in frames[1:20]:
        rig.show(frame)
    for index in (2, 19):
        with pytest.raises(BoxError, match="track 2 already follows"):
            rig.picker.take_box(flight.box(index), frames[index].stamp_ns, add=True)
    rig.picker.take_box(flight.box(19))
    assert [(each.action, each.target.track_id) for each in rig.events[2:]] == [
        (Action.REMOVE, 2),
        (Action.SET, 3),
    ]
    sightings = rig.show(frames[20])
    assert (sightings.primary_id, list(sightings.results)) == (3, [3])


def test_random_requests_keep_the_limit_and_the_events_tell_every_change(
    rig: Rig, frames: list[Frame]
) -> None:
    rng, told, primary_id, most = np.random.default_rng(0), set(), 0, 0
    rig.settings["frozen_timeout"] = 0
    rig.show(frames[0].image)
    for step in range(150):
        before, place = rig.targets.sightings, field(rng.integers(9))
        rig.events.clear()
        try:
            if (chance := rng.random()) < 0.85:
                rig.picker.take_box(place, add=chance < 0.75)
            elif chance < 0.98:
                rig.targets.remove(int(rng.choice([99, *before.results])))
            else:
                rig.targets.clear()
        except TrackerError:
            assert (rig.targets.sightings, rig.events) == (before, [])
        for action, target, _ in rig.events:
            if action is Action.SET:
                told, primary_id = told - {primary_id}, target.track_id
            if action in (Action.SET, Action.ADD):
                assert target.track_id > max(before.results, default=0)
                told.add(target.track_id)
            else:
                told = told - {target.track_id} if target else set()
        primary_id *= primary_id in told
        sightings = rig.targets.sightings if step % 25 else rig.show(frames[0].image)
        assert (sightings.primary_id, set(sightings.results)) == (primary_id, told)
        assert step % 25 or len(rig.session.keeper.tracker.results) == len(told)
        most = max(most, len(told))
    assert most == MAX_TARGETS
