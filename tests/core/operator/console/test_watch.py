import numpy as np
import pytest

from parallel_tracker import Box, Result, State
from parallel_tracker.operator.console.desk import View
from parallel_tracker.operator.console.watch import Arrival, Boxes, Report, Watch


class Scene:
    """A watch, and what it has shown. Each box's x is the stamp of its own image."""

    def __init__(self) -> None:
        self.shown: list[View | None] = []
        self.watch = Watch("The node", self.shown.append)
        self.watch.listen(0)

    def image(self, stamp: int, time: float) -> None:
        self.watch.on_image(Arrival(lambda: np.zeros((2, 2, 3), np.uint8), stamp, 12, time))

    def boxes(self, stamp: int, time: float, state: State = State.TRACKING) -> None:
        self.watch.on_boxes(Boxes({1: Result(Box(stamp, 0, 5, 5), 0.9, state)}, 1, stamp, time))

    def report(self, time: float, problem: str = "", is_error: bool = False) -> None:
        self.watch.on_report(
            "tracking", Report(problem, is_error, {"input_rate_hz": "29.80"}, time)
        )

    def alarm(self, time: float) -> str | None:
        alarm = self.watch.status(time).alarm
        return alarm and alarm.title


@pytest.fixture
def scene() -> Scene:
    return Scene()


@pytest.mark.parametrize("seed", range(5))
def test_each_picture_has_its_own_boxes_whichever_comes_first(seed: int, scene: Scene) -> None:
    rng = np.random.default_rng(seed)
    tracked = [n for n in range(200) if rng.random() < 0.7]
    events = [(n / 30, scene.image, n) for n in range(200)]
    events += [(n / 30 + rng.uniform(-0.01, 0.02) + 0.1 * seed, scene.boxes, n) for n in tracked]
    for time, arrive, stamp in sorted(events, key=lambda event: event[0]):
        arrive(stamp, time)
    assert [view.stamp_ns for view in scene.shown] == tracked
    assert all(view.results[1].box.x == view.stamp_ns for view in scene.shown)


@pytest.mark.parametrize("seed", range(10))
def test_the_video_never_goes_back_however_the_tracker_stalls(seed: int, scene: Scene) -> None:
    rng = np.random.default_rng(seed)
    events, taken = [(n / 30, scene.image, n) for n in range(900)], 0
    while taken < 900:
        done = taken + int(rng.choice([1, 3, 25, 40, 70]))
        events.append(((done + 0.5) / 30, scene.boxes, taken))
        taken = done
    for time, arrive, stamp in sorted(events, key=lambda event: event[0]):
        arrive(stamp, time)
    stamps = [view.stamp_ns for view in scene.shown]
    assert stamps == sorted(stamps)
    assert any(view.results for view in scene.shown)


def test_video_goes_on_without_boxes_when_the_tracker_stops(scene: Scene) -> None:
    assert scene.alarm(0) == "No tracker"
    scene.report(0)
    scene.boxes(0, 0)
    for stamp in range(50):
        scene.image(stamp, stamp / 10)
        if stamp == 20:
            assert scene.alarm(2) == "Tracker is not answering"
    assert (scene.shown[-1].stamp_ns, scene.shown[-1].results) == (49, {})
    assert scene.alarm(5) == "Tracker has stopped"


def test_a_camera_that_stops_and_returns(scene: Scene) -> None:
    scene.report(3)
    assert (scene.alarm(3), scene.alarm(4)) == (None, "No video")
    scene.image(1, 4)
    scene.boxes(1, 4)
    assert scene.watch.status(4).figures == {"Camera": "30 frames/s"}
    scene.report(6, "no images")
    assert (scene.alarm(5), scene.alarm(6)) == (None, "Camera has stopped")
    assert scene.watch.status(6).warnings == ["no images"]
    scene.image(2, 7)
    assert scene.alarm(7) is None


def test_an_error_is_an_alarm_only_while_nothing_is_tracked(scene: Scene) -> None:
    scene.image(1, 1)
    scene.boxes(1, 1)
    scene.report(1, "the feed is frozen", is_error=True)
    assert scene.alarm(1) is None
    scene.boxes(1, 1, State.LOST)
    assert scene.watch.status(1).alarm == ("Tracking has stopped", "the feed is frozen")


def test_a_bridge_can_warn_but_does_not_speak_for_the_tracker(scene: Scene) -> None:
    scene.report(0)
    scene.watch.on_report("mavlink", Report("no link", True, {}, 2))
    assert (scene.alarm(2), scene.watch.status(2).warnings) == (None, ["mavlink: no link"])
    assert scene.alarm(4) == "Tracker has stopped"


def test_the_next_viewer_gets_no_old_picture(scene: Scene) -> None:
    scene.image(1, 1)
    scene.boxes(1, 1)
    scene.watch.rest()
    scene.report(100)
    assert (scene.shown[-1], scene.watch.status(100).results, scene.alarm(100)) == (None, {}, None)
