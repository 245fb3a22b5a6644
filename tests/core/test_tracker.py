import subprocess
import sys

import cv2
import numpy as np
import pytest

from parallel_tracker import Box, State, Tracker, TrackerError
from parallel_tracker.crops import SEARCH_CONTEXT, SEARCH_SIZE, Window, crop, crop_template
from parallel_tracker.evaluation.metrics import overlaps
from parallel_tracker.frames import Frame
from parallel_tracker.generated.flight import FRAME_COUNT, GeneratedFlight
from parallel_tracker.motion import Motion


def test_follows_the_generated_flight_under_the_bridge(flight: GeneratedFlight, box: Box) -> None:
    results = [result for _, result in Tracker().follow(flight.frames(), box)]
    truth = np.array([flight.box(index) for index in range(FRAME_COUNT)])
    overlap = overlaps(np.array([result.box for result in results]), truth)
    hidden = np.flatnonzero(np.isnan(truth[:, 0]))
    assert len(hidden) > 5
    assert all(results[index].state is not State.TRACKING for index in hidden)
    for clear in (slice(0, hidden[0] - 15), slice(hidden[-1] + 20, None)):
        assert overlap[clear].mean() > 0.65
        assert {result.state for result in results[clear]} == {State.TRACKING}


def test_the_default_gate_installs_the_most_confident_crop_at_frame_200(
    frames: list[Frame], box: Box
) -> None:
    there_and_back = [frame.image for frame in frames[1:] + frames[-2::-1]] * 5
    tracker = Tracker()
    tracker.init(frames[0].image, box)
    seen = []
    for image in there_and_back[:200]:
        assert tracker.templates.online is tracker.templates.first
        seen.append((image, tracker.update(image)))
    image, best = max(seen, key=lambda each: each[1].confidence)
    assert np.array_equal(tracker.templates.online, crop_template(image, best.box))


def test_the_reported_box_is_the_one_that_psh_scored(frames: list[Frame], box: Box) -> None:
    tracker = Tracker()
    tracker.init(frames[0].image, box)
    window = Window.around(box, SEARCH_CONTEXT, SEARCH_SIZE)
    prior = Motion(box, (640, 360), None).prior()
    corners, confidence = tracker.engine.locate(crop(frames[5].image, window), prior)
    result = tracker.update(frames[5].image)
    assert window.to_crop(result.box).corners == pytest.approx(corners, abs=0.01)
    assert result.confidence == pytest.approx(confidence, abs=1e-3)


def test_an_installed_template_reaches_the_network(frames: list[Frame], box: Box) -> None:
    gated, fixed = (
        [result for _, result in Tracker(template_update_interval=n).follow(frames[:8], box)]
        for n in (5, 0)
    )
    assert gated[:6] == fixed[:6]
    assert gated[6] != fixed[6]


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_covered_lens_changes_neither_size_nor_templates(
    frames: list[Frame], box: Box, level: int
) -> None:
    tracker = Tracker(template_update_interval=10)
    tracker.init(frames[0].image, box)
    results = [tracker.update(np.full_like(frames[0].image, level)) for _ in range(65)]
    assert (results[0].state, results[-1].state) == (State.COASTING, State.LOST)
    assert results[-1].box == pytest.approx(box)
    assert tracker.templates.online is tracker.templates.first
    assert State.TRACKING in [tracker.update(frames[0].image).state for _ in range(6)]


def test_a_lost_target_is_found_across_the_frame(frames: list[Frame], box: Box) -> None:
    tracker = Tracker()
    tracker.init(frames[0].image, box)
    for index in range(12):
        tracker.update(np.zeros_like(frames[0].image), stamp=index / 4)
    moved = np.roll(frames[0].image, (-100, 300), axis=(0, 1))
    results = [tracker.update(moved) for _ in range(70)]
    assert results[0] == (pytest.approx(box), 0, State.LOST)
    assert results[-1].state is State.TRACKING
    assert results[-1].box == pytest.approx(box.shifted(300, -100), abs=5)


def test_a_change_of_resolution_rescales_the_box(frames: list[Frame], box: Box) -> None:
    tracker = Tracker()
    tracker.init(frames[0].image, box)
    result = tracker.update(cv2.resize(frames[0].image, None, fx=2, fy=2))
    assert result.box == pytest.approx(box.scaled(2), abs=6)


def test_views_and_copies_of_a_frame_track_alike(frames: list[Frame], box: Box) -> None:
    views = [each._replace(image=each.image[..., ::-1].copy()[..., ::-1]) for each in frames[:3]]
    first, second = ([r for _, r in Tracker().follow(each, box)] for each in (views, frames[:3]))
    assert first == second


def test_a_refused_box_keeps_the_current_target(frames: list[Frame], box: Box) -> None:
    tracker = Tracker()
    *_, (_, expected) = tracker.follow(frames[:2], box)
    tracker.init(frames[0].image, box, frames[0].stamp)
    with pytest.raises(TrackerError, match="outside"):
        tracker.init(frames[0].image, (900, 0, 10, 10))
    assert tracker.update(frames[1].image, frames[1].stamp) == expected


@pytest.mark.parametrize(
    "image", [None, np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)]
)
def test_a_frame_must_be_bgr(image: np.ndarray) -> None:
    with pytest.raises(TrackerError, match="BGR uint8"):
        Tracker().init(image, (1, 1, 4, 4))


def test_update_needs_a_target(frames: list[Frame]) -> None:
    with pytest.raises(TrackerError, match=r"init\(\) before"):
        Tracker().update(frames[0].image)


def test_tracking_loads_no_ros_and_no_torch_and_reports_to_nobody() -> None:
    code = (
        "import os, sys, parallel_tracker.cli.main; parallel_tracker.Tracker();"
        "print(*{'torch', 'rclpy', 'rosbags'} & set(sys.modules), os.environ[sys.argv[1]])"
    )
    command = ["env", "-u", "ORT_DISABLE_TELEMETRY", sys.executable, "-c", code]
    assert subprocess.check_output([*command, "ORT_DISABLE_TELEMETRY"], text=True) == "1\n"
