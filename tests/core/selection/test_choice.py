from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from parallel_tracker import Box, MultiTracker, Tracker
from parallel_tracker.camera.decoding import view_message
from parallel_tracker.camera.frames import Frame, Image, LazyImage, thumbnail
from parallel_tracker.errors import FrameError, ModelError, NoObjectError
from parallel_tracker.model.picker import Picker
from parallel_tracker.tools.generated.flight import GeneratedFlight
from parallel_tracker.tools.generated.pixels import encoded
from parallel_tracker.tools.generated.scenery import draw_car
from parallel_tracker.tools.trials.picking import gestures_at


@pytest.fixture(scope="module")
def tracker() -> Tracker:
    return Tracker()


def car_on_tarmac(size: tuple[int, int], box: Box) -> Image:
    grain = np.random.default_rng(0).integers(110, 130, (180, 320, 1), np.uint8).repeat(3, 2)
    image = cv2.resize(grain, size)
    left, top, right, bottom = map(int, box.corners)
    car = cv2.resize(
        draw_car((40, 40, 205)), (right - left, bottom - top), None, 0, 0, cv2.INTER_AREA
    )
    image[top:bottom, left:right] = car
    return image


@pytest.mark.parametrize("index", [0, 40, 90, 250])
def test_a_gesture_gives_the_car_among_its_neighbours(
    tracker: Tracker, flight: GeneratedFlight, index: int
) -> None:
    image, box = flight.frame(index).image, flight.box(index)
    for gesture in (box, *gestures_at(box).values()):
        assert tracker.select(image, gesture).overlap(box) > 0.7


@pytest.mark.parametrize(
    ("size", "box"),
    [
        ((1280, 720), Box(700, 300, 12, 7)),
        ((1280, 720), Box(700, 300, 128, 60)),
        ((1280, 720), Box(300, 200, 640, 300)),
        ((1280, 720), Box(0, 690, 64, 30)),
        ((3840, 2160), Box(3000, 1500, 26, 12)),
        ((3840, 2160), Box(900, 600, 1920, 900)),
        ((80, 60), Box(20, 20, 32, 15)),
    ],
    ids=str,
)
def test_objects_from_12_px_to_half_the_frame(
    tracker: Tracker, size: tuple[int, int], box: Box
) -> None:
    image = car_on_tarmac(size, box)
    for gesture in gestures_at(box).values():
        assert tracker.select(image, gesture).overlap(box) > 0.65


@pytest.mark.parametrize("looseness", [0.7, 2, 3])
def test_a_very_rough_box_still_gives_its_object(tracker: Tracker, looseness: float) -> None:
    box = Box(300, 200, 64, 30)
    drag = box.scaled(looseness).moved_to(box.centre)
    assert tracker.select(car_on_tarmac((640, 360), box), drag).overlap(box) > 0.65


def test_a_click_beside_an_object_is_refused(tracker: Tracker) -> None:
    with pytest.raises(NoObjectError):
        tracker.select(car_on_tarmac((640, 360), Box(300, 200, 64, 30)), (330, 255))


@pytest.mark.parametrize("encoding", ["rgb8", "mono16", "bayer_rggb16", "yuyv", "nv12"])
@pytest.mark.parametrize("box", [Box(400, 200, 64, 30), Box(200, 100, 400, 190)], ids=str)
def test_a_cameras_own_pixel_format(tracker: Tracker, encoding: str, box: Box) -> None:
    picture = view_message(SimpleNamespace(**encoded(car_on_tarmac((960, 540), box), encoding)))
    assert tracker.select(picture, box.centre).overlap(box) > 0.7


def test_few_of_a_4k_frames_pixels_are_converted(tracker: Tracker) -> None:
    box, read = Box(1900, 1000, 64, 30), []
    image = car_on_tarmac((3840, 2160), box)

    class Counted(LazyImage):
        shape = image.shape

        def __getitem__(self, part: tuple[slice, slice]) -> Image:
            read.append(image[part].size)
            return image[part]

        def thumbnail(self, size: tuple[int, int]) -> Image:
            read.append(3 * size[0] * size[1])
            return thumbnail(image, size)

    assert tracker.select(Counted(), box.centre).overlap(box) > 0.7
    assert sum(read) < image.size / 2


def views_of_nothing() -> dict[str, Image]:
    rng, size = np.random.default_rng(0), (640, 360)
    sky = np.array([[[235, 180, 120]], [[250, 230, 210]]], np.uint8)
    ripples = rng.integers(30, size=(120, 60, 1)) + np.array([110, 80, 30])
    return {
        **{f"flat {level}": np.full((360, 640, 3), level, np.uint8) for level in (0, 128, 255)},
        "sky": cv2.resize(sky, size),
        "water": cv2.resize(ripples.astype(np.uint8), size),
        "tarmac": car_on_tarmac(size, Box(600, 10, 32, 15)),
        "noise": rng.integers(256, size=(360, 640, 3), dtype=np.uint8),
    }


@pytest.mark.parametrize("name", views_of_nothing())
def test_a_gesture_on_nothing_is_refused(tracker: Tracker, name: str) -> None:
    image = views_of_nothing()[name]
    for gesture in [(320, 180), (3, 3), (150, 300), (200, 100, 40, 40), (0, 0, 640, 360)]:
        with pytest.raises(NoObjectError, match="there is no object at"):
            tracker.select(image, gesture)


def test_any_gesture_in_any_frame_gives_a_box_that_init_takes_or_a_refusal(
    tracker: Tracker, frames: list[Frame]
) -> None:
    rng, boxes = np.random.default_rng(0), 0
    for _ in range(40):
        size = np.exp(rng.uniform(0, 6.5, 2)).astype(int)
        image = cv2.resize(frames[0].image, size.tolist())[..., ::-1]
        gesture = (rng.random((2, 2)) * size).ravel()[: rng.choice([2, 4])]
        try:
            box = tracker.select(image, gesture)
        except NoObjectError:
            continue
        assert box == pytest.approx(box.clipped(*size))
        assert tracker.init(image, box).box == pytest.approx(box)
        boxes += 1
    assert boxes


def test_selecting_from_other_threads_changes_no_track(frames: list[Frame], box: Box) -> None:
    def follow(trackers: MultiTracker) -> list[object]:
        trackers.add(frames[0].image, box, 0.0)
        return [trackers.update(frame.image, frame.stamp) for frame in frames[1:8]]

    trackers = MultiTracker()
    with ThreadPoolExecutor(2) as pool:
        picks = pool.map(trackers.select, [frames[0].image] * 4, [box.centre] * 4)
        assert follow(trackers) == follow(MultiTracker())
    assert set(picks) == {trackers.select(frames[0].image, box.centre)}


def test_a_bad_frame_and_a_damaged_picker_are_named(tracker: Tracker, tmp_path: Path) -> None:
    with pytest.raises(FrameError, match="BGR uint8"):
        tracker.select(np.zeros((50, 50)), (20, 20))
    (tmp_path / "picker.onnx").write_text("cut short")
    with pytest.raises(ModelError, match=r"cannot load .*picker\.onnx"):
        Picker(tmp_path / "picker.onnx")
