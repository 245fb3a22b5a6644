"""Gestures: clicks, rough boxes, a detector's boxes and pictures from a slow link."""

import cv2
import numpy as np
import pytest

from parallel_tracker import Box, State, TrackerError
from parallel_tracker.camera.frames import Frame
from parallel_tracker.errors import BoxError
from parallel_tracker.live.picking import MAX_SEEN_FRAMES
from parallel_tracker.live.sightings import Action
from parallel_tracker.tools.generated.flight import GeneratedFlight
from tests.core.live.rig import Rig


def click(x: float, y: float) -> Box:
    return Box(x, y, 0, 0)


def test_a_click_or_a_rough_box_takes_the_object_and_a_double_click_takes_it_once(
    rig: Rig, frames: list[Frame], box: Box
) -> None:
    x, y = box.centre
    rig.show(frames[0])
    first = rig.picker.pick(click(x, y))
    assert first.box.overlap(box) > 0.5
    rig.show(frames[1])
    assert rig.picker.pick(click(x + 3, y - 2)) == first
    rig.targets.clear()
    assert rig.picker.pick(click(x / 2, y / 2), drawn_on=(320, 180)).track_id == 2
    rough = rig.picker.pick(Box.from_centre(x + 2, y, *box.scaled(1.3)[2:]))
    assert (rough.track_id, rough.box.overlap(box) > 0.6) == (3, True)


@pytest.mark.parametrize(
    "gesture",
    [click(520, 80), Box(500, 60, 40, 40), click(-5, 9), click(np.nan, 9), Box(9, 9, -4, 4)],
)
def test_a_gesture_on_nothing_keeps_the_target(
    gesture: Box, rig: Rig, frames: list[Frame], box: Box
) -> None:
    image, rig.initial_box = frames[0].image.copy(), box
    image[:, 380:] = 128
    before = rig.show(image)
    with pytest.raises(TrackerError):
        rig.picker.pick(gesture)
    assert rig.targets.sightings == before


def test_a_click_takes_the_smallest_detected_box_on_the_detectors_frame(
    rig: Rig, frames: list[Frame], flight: GeneratedFlight
) -> None:
    for frame in frames[:8]:
        rig.show(frame)
    detected = flight.box(5)
    others = [Box(0, 0, 640, 360), Box(5, 5, 2, 2), Box(*[np.nan] * 4)]
    rig.picker.note_detections(frames[5].stamp_ns, [*others, detected])
    accepted = rig.picker.pick(click(*flight.box(7).centre))
    assert (accepted.box, accepted.stamp_ns) == (pytest.approx(detected), frames[5].stamp_ns)

    rig.targets.clear()
    rig.show(frames[23])
    assert rig.picker.pick(click(*flight.box(23).centre)).stamp_ns == frames[23].stamp_ns


def test_a_gesture_that_brings_its_pictures_can_be_older_than_the_history(
    rig: Rig, flight: GeneratedFlight
) -> None:
    seen = [flight.frame(index) for index in range(3, 27, 3)]
    seen[1:] = [each._replace(image=cv2.resize(each.image, (480, 270))) for each in seen[1:]]
    for index in range(24, 90, 3):
        rig.show(flight.frame(index))
    point = click(*flight.box(3).centre)
    for pictures, cause in (
        (seen[::-1], "oldest first"),
        (seen[:1] * (MAX_SEEN_FRAMES + 1), "at most 48"),
        ([Frame(seen[0].image[:, :300], 0)], "not a view of the 640x360 image"),
        ([Frame(seen[0].image, 10**11)], "after the newest image"),
    ):
        with pytest.raises(BoxError, match=cause):
            rig.picker.pick(point, seen=pictures)
    assert rig.picker.pick(point, seen=seen).stamp_ns == seen[0].stamp_ns
    result = rig.show(last := flight.frame(90)).primary
    assert (result.state, result.box.overlap(flight.box(90)) > 0.5) == (State.TRACKING, True)
    # The second announcement is one that a replay can act on.
    told = [(each.action, each.target.track_id, each.target.stamp_ns) for each in rig.events]
    assert told == [(Action.SET, 1, seen[0].stamp_ns), (Action.SET, 1, last.stamp_ns)]
