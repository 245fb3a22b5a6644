"""Following one object through a clip, with a crop that moves with it."""

from collections.abc import Iterator, Sequence

import numpy as np

from parallel_tracker.box import Box
from parallel_tracker.camera.frames import Image
from parallel_tracker.model.crops import Window, crop
from parallel_tracker.tracking.scene import Scene
from parallel_tracker_labelling.masks import box_of_mask
from parallel_tracker_labelling.teacher import CROP_SIZE, Memory, Teacher

# A crop's side in multiples of the object's scale, and at least of its longer side.
CONTEXT, LEAST_CONTEXT = 4.0, 2.0
# How fast the crop takes on a new size and speed. Slowly, so that one bad mask does not lose it.
SIZE_RATE, SPEED_RATE = 0.3, 0.5
# While the object is unseen, the crop grows by this share of its side each frame, up to a limit.
GROWTH, MOST_GROWTH = 0.1, 1.0
# After this many frames unseen, whatever turns up in the crop is probably something else.
MAX_UNSEEN_FRAMES = 45


def window_about(box: Box) -> Window:
    context = max(CONTEXT, LEAST_CONTEXT * max(box.width, box.height) / box.scale)
    return Window.around(box, context, CROP_SIZE)


def follow(teacher: Teacher, images: Iterator[Image], start: Box) -> Iterator[Box | None]:
    """The object's box in each image, given `start` in the first. Ends early if it is lost."""
    memory = Memory(teacher, window_about(start).to_crop(start))
    expected, speed, unseen = start, np.zeros(2), 0
    earlier = None
    for index, image in enumerate(images):
        scene = Scene(image)
        if earlier and (shift := scene.shift_since(earlier.outline)) is not None:
            expected = expected.shifted(*shift.tolist())
        earlier = scene
        growth = 1 + min(GROWTH * unseen, MOST_GROWTH)
        box = _find(memory, image, expected.scaled(growth).moved_to(expected.centre))
        yield box
        if box is None:
            unseen += 1
            if unseen == MAX_UNSEEN_FRAMES or not index:
                return
            speed *= 1 - SPEED_RATE
        else:
            if index and not unseen:
                speed += SPEED_RATE * np.subtract(box.centre, expected.centre)
            size = np.add(expected[2:], SIZE_RATE * np.subtract(box[2:], expected[2:]))
            expected, unseen = Box.from_centre(*box.centre, *size.tolist()), 0
        expected = expected.shifted(*speed.tolist())


def retrace(teacher: Teacher, images: Iterator[Image], path: Sequence[Box]) -> Iterator[Box | None]:
    """Follow whatever is in the path's first box, through crops that lie along the path."""
    memory = Memory(teacher, window_about(path[0]).to_crop(path[0]))
    return (_find(memory, image, place) for image, place in zip(images, path, strict=True))


def _find(memory: Memory, image: Image, expected: Box) -> Box | None:
    window = window_about(expected)
    return box_of_mask(memory.find(crop(image, window)), window, image)
