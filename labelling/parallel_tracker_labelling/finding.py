"""Finding objects in one frame: the one under a click, or all that stand out."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image, image_size, shrunk
from parallel_tracker.model.crops import Window, crop
from parallel_tracker_labelling.masks import box_of_mask, touches_edge
from parallel_tracker_labelling.teacher import CROP_SIZE, Teacher

# An object's size is unknown, so a click is tried in crops from this side up to the whole frame.
LEAST_CLICK_SIDE_PX = 64
CLICK_ZOOM = 1.6
# Without a click, the frame is tiled at these shares of its shorter side.
TILE_SHARES = (1.0, 0.4)
TILE_OVERLAP = 0.2
POINTS_PER_SIDE = 7
MIN_QUALITY = 0.6
# The teacher labels smaller objects no better than the tracker does.
MIN_OBJECT_PX = 16
MAX_ASPECT = 5.0
# A box that shares more than this of the smaller of the two with a chosen one is part of it.
MAX_SHARED = 0.3
# What twice the size adds to a rank, so that a whole object comes before its parts.
SIZE_WEIGHT = 0.25
FLOW_WIDTH_PX = 960
# An object is compared with the place that its surroundings, this many times its size, moved to.
SURROUNDINGS = 2.5
COMPARED_PX = 12
# A mean change of this many grey levels is more than noise or the parallax of a tree gives.
MOVING_LEVELS = 30


class Found(NamedTuple):
    """An object's box in the frame, and the teacher's estimate of how good it is."""

    box: Box
    quality: float


def object_at(teacher: Teacher, image: Image, x: float, y: float) -> Box | None:
    """The box that crops of most sizes agree on."""
    longest = max(*image_size(image), LEAST_CLICK_SIDE_PX)
    middle = np.full((1, 2), CROP_SIZE / 2)
    by_size = []
    for step in range(1 + math.ceil(math.log(longest / LEAST_CLICK_SIDE_PX, CLICK_ZOOM))):
        side = LEAST_CLICK_SIDE_PX * CLICK_ZOOM**step
        window = Window(x - side / 2, y - side / 2, side, CROP_SIZE)
        by_size.append(list(_whole_objects(teacher, image, window, middle)))

    def support(box: Box) -> float:
        return sum(max((box.overlap(b) * q**2 for b, q in each), default=0) for each in by_size)

    return max((box for each in by_size for box, _ in each), key=support, default=None)


def objects_in(teacher: Teacher, image: Image, following: Image, most: int) -> list[Box]:
    """Separate objects, led by those that have moved in the `following` frame."""
    along = (np.arange(POINTS_PER_SIDE) + 0.5) * CROP_SIZE / POINTS_PER_SIDE
    points = np.array(list(product(along, along)))
    found = [
        each
        for window in tqdm(list(_tiles(*image_size(image))), "finding objects", disable=None)
        for each in _whole_objects(teacher, image, window, points)
        if each.quality >= MIN_QUALITY and _is_trackable(each.box, image)
    ]
    if not found:
        return []
    flow = _flow(image, following)

    def rank(each: Found) -> float:
        size = SIZE_WEIGHT * math.log2(each.box.scale)
        return each.quality + size + _movement(image, following, flow, each.box)

    found.sort(key=rank, reverse=True)
    chosen: list[Box] = []
    for box, _ in found:
        if len(chosen) < most and all(_shared(box, other) <= MAX_SHARED for other in chosen):
            chosen.append(box)
    return chosen


def _whole_objects(
    teacher: Teacher, image: Image, window: Window, points: NDArray[np.float64]
) -> Iterator[Found]:
    """The objects at the points that do not run out of the window, as ground and sky do."""
    for logits, quality in teacher.masks_at(crop(image, window), points):
        box = box_of_mask(logits, window, image)
        if box and not touches_edge(window.to_crop(box), CROP_SIZE, CROP_SIZE):
            yield Found(box, quality)


def _tiles(width: int, height: int) -> Iterator[Window]:
    for share in TILE_SHARES:
        side = share * min(width, height)
        lefts, tops = (
            np.linspace(0, room, 1 + math.ceil(room / side / (1 - TILE_OVERLAP))).tolist()
            for room in (width - side, height - side)
        )
        yield from (Window(left, top, side, CROP_SIZE) for left, top in product(lefts, tops))


def _is_trackable(box: Box, image: Image) -> bool:
    is_compact = max(box[2:]) <= MAX_ASPECT * min(box[2:])
    return is_compact and box.scale >= MIN_OBJECT_PX and not touches_edge(box, *image_size(image))


def _flow(image: Image, following: Image) -> NDArray[np.float32]:
    """[height, width, 2]: how far each pixel moves."""
    width, height = image_size(image)
    zoom = min(FLOW_WIDTH_PX / width, 1)
    size = round(width * zoom), round(height * zoom)
    greys = [cv2.cvtColor(shrunk(each, size), cv2.COLOR_BGR2GRAY) for each in (image, following)]
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow = estimator.calc(*greys, None)  # type: ignore[call-overload]
    return np.asarray(cv2.resize(flow, (width, height)) / zoom, np.float32)


def _movement(image: Image, following: Image, flow: NDArray[np.float32], box: Box) -> float:
    """From 0 for an object that moves with its surroundings, to 1 for one that clearly does not."""
    around = box.scaled(SURROUNDINGS).moved_to(box.centre).clipped(*image_size(image))
    left, top, right, bottom = map(round, around.corners)
    stride = max(round(around.scale / COMPARED_PX), 1)
    shift = np.median(flow[top:bottom:stride, left:right:stride], axis=(0, 1))
    before, after = (
        crop(each, Window.around(place, 1.0, COMPARED_PX)).astype(np.float32)
        for each, place in ((image, box), (following, box.shifted(*shift.tolist())))
    )
    return min(float(np.abs(after - before).mean()) / MOVING_LEVELS, 1.0)


def _shared(one: Box, other: Box) -> float:
    """The area that two boxes share, over that of the smaller."""
    overlap = one.overlap(other)
    shared = overlap * (one.scale**2 + other.scale**2) / (1 + overlap)
    return shared / min(one.scale, other.scale) ** 2
